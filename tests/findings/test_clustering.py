from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.findings import clustering
from bug_hunter.stages.semantic_bucket import semantic_bucket
from support import finding

INJECTION = "SQL injection: the name is concatenated into the query"
PARAPHRASE = "The query is built from user input, so an attacker can inject SQL"
DEFAULT_LIMITS = {"sim_threshold": 0.88, "same_type_threshold": 0.35, "line_window": 3}


def groups(*findings, **options):
    numbered = [{**each, "id": number} for number, each in enumerate(findings)]
    limits = clustering.Limits.of(**DEFAULT_LIMITS | options) if options else None
    buckets = semantic_bucket({"findings": numbered}, limits)["buckets"]
    return sorted(sorted(each["id"] for each in bucket["findings"]) for bucket in buckets)


def labelled_pairs():
    for line in Path(__file__).with_name("pairs.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            marks = [pytest.mark.xfail(strict=True)] if line.startswith("missed") else []
            yield pytest.param(*line.removeprefix("missed ").split(" | "), marks=marks)


@pytest.mark.parametrize(("label", "kind", "gap", "first", "second"), list(labelled_pairs()))
def test_two_reviewers_at_one_place(label, kind, gap, first, second):
    found = groups(
        finding(type=kind, line=10, description=first, agent="a"),
        finding(type=kind, line=10 + int(gap), description=second, agent="b"),
    )
    assert len(found) == (1 if label == "same" else 2)


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        (
            "wait4 path forgets to propagate rusage related errno",
            "missing errno propagation in wait4 rusage branch",
            1,
        ),
        (INJECTION, INJECTION.upper() + ".", 1),
        (INJECTION, "The name is concatenated into the query, which allows SQL injection", 1),
        ("`user_id` is not validated", "`order_id` is not validated", 2),
        ("Missing null check on the returned user", "Missing null check on the returned order", 2),
        ("Silence is broken in the list view", "Pause is broken in the list view", 2),
        ("The limit changed from 30 to 70", "The limit changed from 70 to 30", 2),
    ],
)
def test_one_reviewer_lists_distinct_bugs_unless_it_plainly_repeats(first, second, count):
    assert len(groups(finding(description=first), finding(description=second, line=2))) == count


def test_passes_of_one_reviewer_merge_like_reviewers():
    first, second = finding(description=INJECTION), finding(description=PARAPHRASE)
    assert len(groups(first, second)) == 2
    assert len(groups({**first, "pass_id": 1}, {**second, "pass_id": 2})) == 1


def test_each_hit_of_a_rule_pairs_with_the_nearest_report():
    hits = [finding(agent="ruff", rule="S608", line=n, description=INJECTION) for n in (10, 12)]
    reports = [finding(agent=f"model {n}", line=12, description=INJECTION) for n in range(4)]
    assert groups(*hits, *reports) == [[0], [1, 2, 3, 4, 5]]


@pytest.mark.parametrize(
    ("other", "count"),
    [
        ({"line": 13}, 1),
        ({"line": 14}, 2),
        ({"line": 2, "end_line": 8}, 1),
        ({"line": 10, "file": "other.py"}, 2),
    ],
)
def test_the_place_must_be_near(other, count):
    assert len(groups(finding(line=10), finding(agent="b", **other))) == count


def test_near_findings_do_not_chain_down_a_file():
    chain = [finding(line=1 + 3 * n, agent=f"r{n}") for n in range(20)]
    assert max(map(len, groups(*chain))) <= 3


def test_another_type_takes_more_similarity_and_is_flagged():
    first = finding(type="concurrency", description="The counter is incremented without the lock")
    loose = finding(agent="b", description="Data race on counter: requests lose increments")
    assert len(groups(first, loose)) == 2
    assert len(groups(first, loose, sim_threshold=0.35)) == 1
    close = finding(agent="b", description="Counter incremented with no lock held")
    (bucket,) = semantic_bucket({"findings": [first, close]})["buckets"]
    assert (bucket["type_conflict"], bucket["types"]) == (True, ["concurrency", "logic"])


def test_the_ends_of_the_scale():
    first, copy = finding(), finding(agent="b")
    assert len(groups(first, copy, sim_threshold=1, same_type_threshold=1)) == 1
    assert len(groups(first, {**copy, "description": INJECTION}, same_type_threshold=0)) == 1


@pytest.mark.parametrize("newcomer", [{"confidence": 0.1}, {"type": "security"}])
def test_a_faint_or_differently_typed_newcomer_pulls_no_bucket_apart(newcomer):
    first = finding(agent="a", description="The loop skips the last order of the nightly export")
    second = finding(agent="b", description="The final order is never visited")
    third = finding(agent="c", description="The nightly export loop skips something", **newcomer)
    assert groups(first, second) == [[0, 1]]
    assert groups(first, second, third)[0][:2] == [0, 1]


def test_the_most_convincing_finding_leads():
    faint = finding(agent="a", severity="critical", confidence=0.1, line=2)
    (bucket,) = semantic_bucket({"findings": [faint, finding()]})["buckets"]
    assert (bucket["line"], bucket["findings"][0]) == (1, finding())


def test_a_crowd_on_one_line_is_still_paired_up():
    count = 3 * clustering.ALL_PAIRS_UP_TO
    first = [finding(agent="a", description=f"`item_{n}` may be None") for n in range(count)]
    second = [finding(agent="b", description=f"Null check of item_{n}") for n in range(count)]
    assert groups(*first, *second) == [[n, n + count] for n in range(count)]


def test_a_crowd_of_reviewers_agrees():
    crowd = [finding(agent=f"r{n}") for n in range(3 * clustering.ALL_PAIRS_UP_TO)]
    assert len(groups(*crowd)) == 1


def test_the_pairs_compared_grow_in_step_with_the_findings():
    items = [{"shared", "common", f"own{n}"} for n in range(2000)]
    assert len(list(clustering.promising_pairs(items))) < 20 * len(items)


@given(st.text(min_size=1))
def test_any_text_merges_with_itself(text):
    assert groups(finding(description=text), finding(description=text, agent="b")) == [[0, 1]]


def test_rules_of_different_types_are_different_bugs_though_they_quote_one_line():
    quoted = "`run_query(sql + name)`"
    undefined = finding(agent="ruff", rule="F821", description=f"{quoted} is undefined")
    injection = finding(
        agent="ast-grep", rule="sql", type="security", description=f"{quoted} leaks"
    )
    assert groups(undefined, injection) == [[0], [1]]


@pytest.mark.parametrize(("line", "expected"), [(10, [[0, 1]]), (12, [[0], [1]])])
def test_rules_of_two_analyzers_meet_only_on_one_line(line, expected):
    first = finding(line=10, description=INJECTION, agent="a", rule="one")
    assert groups(first, {**first, "line": line, "agent": "b", "rule": "other"}) == expected


def test_one_rule_in_two_wordings_is_one_finding_for_each_name():
    texts = ("Undefined name `a`", "`a` is undefined here", "Undefined name `b`")
    assert groups(*(finding(rule="F821", description=text) for text in texts)) == [[0, 1], [2]]
