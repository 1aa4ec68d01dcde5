import pytest

from bug_hunter.findings.identity import fingerprints
from bug_hunter.stages.semantic_bucket import semantic_bucket
from support import finding

CODE = ["def total(orders):", "    for i in range(len(orders) - 1):", "        add(orders[i])"]


def at(line, lines=CODE, offset=1, **fields):
    return finding(line=line, snippet={"start": line - offset, "lines": lines}, **fields)


def names(*found):
    return fingerprints(semantic_bucket({"findings": list(found)})["buckets"])


def test_it_survives_moving_reindenting_new_neighbours_and_rewording():
    moved = ["# sum", "\tfor i in range(len(orders)-1):", "pass"]
    later = at(90, moved, description="Off by one", agent="b", severity="minor", end_line=91)
    assert names(at(10)) == names(later)


@pytest.mark.parametrize(
    "other",
    [
        at(10, [CODE[0], "    for i in range(len(orders)):", CODE[2]]),
        at(10, file="other.py"),
        at(10, type="security"),
        at(10, rule="B007"),
    ],
)
def test_it_changes_with_the_code_the_file_or_the_bug(other):
    assert names(at(10)) != names(other)


def test_a_model_that_joins_a_rule_leaves_it_alone():
    rule = at(10, rule="B007", agent="ruff", confidence=0.7)
    assert names(rule) == names(rule, at(11, offset=2))


def test_a_line_that_says_little_is_known_by_its_neighbours():
    assert names(at(10, ["save()", "}", ""])) != names(at(10, ["load()", "}", ""]))


def test_equal_lines_keep_their_own_when_they_swap_places():
    other = ["def count(orders):", *CODE[1:]]
    assert names(at(10), at(50, other)) == names(at(10, other), at(50))[::-1]


def test_no_bucket_inherits_that_of_another():
    first, second = at(10), at(10, description="The mutex is never released")
    assert len({*names(first, second), *names(first)}) == 3


def test_copies_that_nothing_tells_apart_still_differ():
    assert len(set(names(at(10), at(50), at(90)))) == 3


def test_without_code_the_kind_of_bug_and_the_names_decide():
    first = finding(description="`find_user` may return None on line 12")
    reworded = finding(line=40, description="Null dereference of what find_user gives back")
    assert names(first) == names(reworded)
    assert names(first) != names(finding(description="`find_user` divides by zero"))
