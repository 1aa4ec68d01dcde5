from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.core import schemas
from bug_hunter.core.contracts import SECURITY
from bug_hunter.core.errors import InputError
from bug_hunter.feedback.history import History, learn, load_decisions
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.weighted_vote import weighted_vote
from support import finding, read_json, write_json

HISTORY, WEIGHTS = Path("history.json"), Path("weights.json")


def yes(**fields):
    return {"agent": "a", "status": "accepted", **fields}


def no(**fields):
    return yes(status="rejected", **fields)


def totals_after(*files, once=True):
    for decisions in files:
        learn(decisions, HISTORY, WEIGHTS, once=once)
    history = read_json(HISTORY)
    assert not schemas.problems(history, "review_history")
    totals = history["persona"]["a"]
    assert totals["total"] == totals["accepted"] + totals["rejected"]
    return totals["accepted"], totals["rejected"]


ONE = {"review_id": "r1", "bucket_id": "BUG-001"}
FIXED = {"bucket_id": "BUG-001", "reason": "fixed"}
MONDAY, TUESDAY = "2025-03-03T10:00:00Z", "2025-03-04T10:00:00"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param([[yes(), yes(), no()]] * 2, (2, 1), id="equal rows count, an equal file not"),
        pytest.param([[yes()], [yes(), no()]], (2, 1), id="another file without identities"),
        pytest.param([[yes(**FIXED)], [yes(**FIXED), no()]], (1, 1), id="a file that grew"),
        pytest.param([[yes(**ONE)], [no(), yes(**ONE)]], (1, 1), id="overlapping files"),
        pytest.param([[yes(**ONE), yes(**ONE | {"review_id": "r2"})]], (2, 0), id="two reviews"),
        pytest.param(
            [[yes(**FIXED, timestamp=MONDAY)], [yes(**FIXED, timestamp=TUESDAY)]],
            (2, 0),
            id="two reviews told apart by time",
        ),
        pytest.param([[yes(**ONE)], [no(**ONE)], [yes(**ONE)]], (0, 1), id="an old file again"),
        pytest.param(
            [[no(**ONE, timestamp=TUESDAY)], [yes(**ONE, timestamp=MONDAY)]],
            (0, 1),
            id="the later decision stands, whichever came in first",
        ),
        pytest.param(
            [[yes(**ONE, fingerprint="f")], [no(review_id="r1", fingerprint="f")], [no(**ONE)]],
            (0, 1),
            id="by number or by fingerprint",
        ),
    ],
)
def test_each_decision_counts_once(files, expected):
    assert totals_after(*files) == expected


def test_a_person_may_change_their_mind_twice():
    assert totals_after([yes(**ONE)], [no(**ONE)], [yes(**ONE)], once=False) == (1, 0)


def test_a_history_written_by_bug_hunter_keeps_its_totals():
    persona = {"a": {"accepted": 7, "rejected": 3, "total": 10}}
    write_json(HISTORY, {"updated_at": None, "persona": persona, "team": "core"})
    assert totals_after([no()]) == (7, 4)
    assert (read_json(HISTORY)["team"], read_json(HISTORY)["resolution_rate"]) == ("core", 0.6364)


@pytest.mark.parametrize("text", ["", '{"persona": {', "[]", '{"persona": {"a": {"total": 1}}}'])
def test_a_damaged_history_is_left_as_it_is(text):
    HISTORY.write_text(text)
    with pytest.raises(InputError, match="left as it is"):
        learn([yes()], HISTORY, WEIGHTS)
    assert (HISTORY.read_text(), WEIGHTS.exists()) == (text, False)


def test_runs_at_the_same_time_lose_nothing():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: learn([yes()], HISTORY, WEIGHTS), range(12)))
    assert totals_after([]) == (12, 0)


def test_reasons_are_not_stored():
    learn([no(**ONE, reason="the key is only hunter2")], HISTORY, WEIGHTS)
    assert "hunter2" not in HISTORY.read_text()


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.sampled_from(["a", SECURITY.name]))
def test_weights_move_gradually_and_the_right_way(answers, agent):
    history, weight = History({}), 3.0 if agent == "a" else SECURITY.weight
    for accepted in answers:
        history.add(yes(agent=agent) if accepted else no(agent=agent))
        before, weight = weight, history.weights()[agent]
        assert 0 < (weight - before if accepted else before - weight) <= 0.5
        assert 1 <= weight <= 5


def test_a_noisy_rule_falls_silent_and_its_neighbours_do_not():
    weights = learn([no(rule="noisy")] * 20, HISTORY, WEIGHTS).weights
    found = [finding(agent="a", rule=rule, fix_code="x") for rule in ("noisy", "sound")]
    verdict = weighted_vote(semantic_bucket({"findings": found}), weights=weights)
    assert [item["findings"][0]["rule"] for item in verdict["accepted"]] == ["sound"]


def test_a_noisy_reviewer_stops_carrying_false_alarms_through():
    panel = [{"name": name, "files": ["app.py"], "remit": ["logic"]} for name in "abcd"]
    found = [finding(agent="a", confidence=1, fix_code="x"), finding(agent="b", confidence=0.8)]
    buckets = semantic_bucket({"findings": found, "reviewers": panel})
    assert weighted_vote(buckets)["accepted"]
    weights = learn([no()] * 30, HISTORY, WEIGHTS).weights
    assert not weighted_vote(buckets, weights=weights)["accepted"]


def test_decisions_as_people_type_them():
    path = Path("decisions.json")
    path.write_text('[{"Agent": " a", "status": "Accepted ", "reason": ""}, {}]', "utf-8-sig")
    assert load_decisions(path) == [yes()]
    with pytest.raises(InputError, match=r"\[1\]\.status: 'maybe'"):
        load_decisions(write_json(path, [yes(), yes(status="maybe")]))
