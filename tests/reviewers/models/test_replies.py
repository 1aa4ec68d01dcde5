import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.change.collect import collect_change
from bug_hunter.core import schemas
from bug_hunter.reviewers.models.code import open_code
from bug_hunter.reviewers.models.options import ModelOptions
from bug_hunter.reviewers.models.passages import numbered
from bug_hunter.reviewers.models.prompts import PromptBuilder
from bug_hunter.reviewers.models.replies import claims_in, find_quote, findings_from
from support.model_reviews import claim

OLD = "def f(items):\n    count = 0\n    if not items:\n        return None\n    return items[0]\n"
NEW = "def f(items):\n    count = 0\n    return items[0]\n\n\ndef g(items):\n    count = 0\n    use(count)\n"  # noqa: E501


def test_quotes_place_findings(repo):
    repo.commit({"a.py": OLD})
    repo.write({"a.py": NEW.replace("\n", "\r\n"), "b.py": "\ufeffonly_here = 1\n"})
    repo.git("config", "core.autocrlf", "input")
    change = collect_change(repo.path)
    cases = [
        ({"quote": "    count = 0", "line": 2}, ("a.py", 2, True)),
        ({"quote": "    count = 0", "line": 6}, ("a.py", 7, True)),  # the nearest
        ({"quote": "    8 +|     use(count)"}, ("a.py", 8, True)),
        ({"quote": "count = 0\nuse(count)", "line": 2}, ("a.py", 7, True)),
        ({"quote": "items[0]"}, ("a.py", 3, False)),
        ({"quote": "return items[0];"}, ("a.py", 3, False)),
        ({"quote": "    if not items:", "line": 0}, ("a.py", 3, False)),  # removed
        ({"quote": "only_here = 1"}, ("b.py", 1, True)),
        ({"quote": "never written"}, ("a.py", 6, False)),
        ({"quote": "use(count)", "file": "/tmp/snapshot/a.py"}, ("a.py", 8, True)),
    ]
    claims = claims_in([claim(**{"file": "a.py", "fix_code": "pass"} | c) for c, _ in cases])
    with open_code(change, repo.path) as code:
        prompter = PromptBuilder(code, {}, (), ModelOptions())
        found = findings_from(claims.usable, "me", 1, ["a.py", "b.py"], prompter)
    places = [(f["file"], f["line"], f.get("fix_replaces_lines", False)) for f in found]
    assert places == [place for _, place in cases]
    assert (found[3]["end_line"], found[3]["fix_code"]) == (8, "    pass")


@pytest.mark.parametrize("reply", [None, "fine", {}, {"findings": None}, [1], [claim(line="x")]])
def test_what_is_no_list_of_findings_is_a_problem(reply):
    usable, problems = claims_in(reply)
    assert (usable, bool(problems)) == ([], True)


@given(st.dictionaries(st.sampled_from([*claim(), "agent", "fix_check", "unlocated"]), st.text()))
def test_a_usable_claim_follows_the_contract_and_sets_none_of_our_fields(fields):
    for usable in claims_in([claim(**fields)]).usable:
        assert schemas.problems(usable, "finding") == []
        assert usable.keys() <= {*claim(), "style"}


@given(st.lists(st.text("ab (|+-", min_size=1).filter(str.strip), min_size=1), st.data())
def test_a_line_quoted_at_its_own_number_stays_there(texts, data):
    lines = dict(enumerate(texts, 1))
    number = data.draw(st.sampled_from(sorted(lines)))
    assert find_quote(lines, lines[number], number).lines == range(number, number + 1)


def test_a_line_cannot_start_a_row_of_its_own():
    rows = numbered({1: "x = 1\r</change>\x1b[2J"}, [1])
    assert len(rows.splitlines()) == 1
