"""One bug, reported at its cause and at its symptom, or under two types."""

from itertools import permutations

import pytest

from bug_hunter.findings.duplicates import calls_it_a_duplicate
from bug_hunter.reports.entry import Entry
from bug_hunter.stages.semantic_bucket import semantic_bucket
from support import finding
from support.reports import verdict_of

CAUSE = finding(
    agent="a",
    file="cache.py",
    line=40,
    description="`evict_stale` now deletes the entry from `self._sessions` but leaves its token in "
    "`self._by_token`. After an idle session expires, `lookup` finds the token, indexes the "
    "missing session and raises KeyError, so the next request of that user gets a 500.",
)
SYMPTOM = finding(
    agent="b",
    file="views.py",
    line=7,
    type="performance",
    confidence=0.7,
    fix_code="return sessions.get(token)",
    description="A request with the token of an expired idle session makes `lookup` raise KeyError "
    "and return a 500 to the user, because `evict_stale` removes it from `self._sessions` and "
    "the stale token stays in `self._by_token`, which also grows without limit.",
)
ANOTHER = finding(
    agent="b",
    file="cache.py",
    line=90,
    description="`evict_stale` iterates over `self._sessions` while a request thread may insert "
    "into it without the lock, so the dictionary changes size during iteration, the cleaner "
    "thread dies with RuntimeError, and from then on nothing is ever expired.",
)


def buckets(*findings):
    return semantic_bucket({"findings": list(findings)})["buckets"]


def test_cause_and_symptom_are_one_bug_in_any_order():
    first, *others = (buckets(*order) for order in permutations([CAUSE, SYMPTOM, ANOTHER]))
    assert all(each == first for each in others)
    assert [each["findings"] for each in first] == [[CAUSE, SYMPTOM], [ANOTHER]]
    assert first[0]["also_at"] == [{"file": "views.py", "line": 7}]


def test_a_fix_for_the_other_place_is_not_offered_for_this_one():
    entry = Entry(verdict_of(CAUSE, SYMPTOM)["accepted"][0])
    assert (entry.fix, entry.also_at_line) == (None, "Also reported at views.py:7.")


def test_a_reviewer_may_repeat_elsewhere_what_stands_from_its_last_review():
    assert len(buckets(CAUSE | {"standing": True}, SYMPTOM | {"agent": "a"})) == 1


def at(line):
    return {"snippet": {"start": 1, "lines": [line] * 50}}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (CAUSE, SYMPTOM | {"agent": "a"}),
        (CAUSE, SYMPTOM | {"rule": "KEY1"}),
        (CAUSE, CAUSE | {"agent": "b", "line": 400}),
        (CAUSE | at("del self._sessions[key]"), SYMPTOM | at("del self._sessions[key]")),
        (finding(agent="a"), finding(agent="b", line=90)),
    ],
)
def test_what_may_be_two_bugs_stays_two(first, second):
    assert len(buckets(first, second)) == 2


@pytest.mark.parametrize(
    ("fix", "count"), [("db.run('SELECT ?', [name])", 1), ("see the documentation", 2), ("", 2)]
)
def test_one_line_with_one_fix_is_one_bug(fix, count):
    hole = finding(agent="a", type="security", description="SQL injection by name", fix_code=fix)
    crash = finding(agent="b", description="O'Brien as a name raises an error", fix_code=fix)
    assert len(buckets(hole, crash)) == count


@pytest.mark.parametrize(
    ("reason", "is_duplicate"),
    [
        ("Duplicate", True),
        ("dup of BUG-002", True),
        ("a reply by @kim: duplicate of the first", True),
        ("same as BUG-1", True),
        ("duplicate keys are fine here", False),
        ("not a duplicate, just wrong", False),
        ("", False),
    ],
)
def test_a_reason_may_call_a_finding_a_duplicate(reason, is_duplicate):
    assert calls_it_a_duplicate({"status": "rejected", "reason": reason}) == is_duplicate
