from pathlib import Path

from bug_hunter.findings.loading import load_verdict
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.weighted_vote import weighted_vote
from support import finding, write_json

ADDED = ("types", "severities", "severity", "outcome", "disputed", "fingerprint", "rank_reasons")


def test_a_verdict_of_bug_hunter_gains_our_fields():
    found = [finding(file=f"{n}.py", confidence=c) for n, c in enumerate((0.9, 0.6, 0.2))]
    ours = weighted_vote(semantic_bucket({"findings": found}))
    assert load_verdict(write_json(Path("verdict.json"), ours)) == ours
    theirs = {"threshold": 0.6}
    for side in ("accepted", "rejected"):
        theirs[side] = [
            {key: value for key, value in item.items() if key not in (*ADDED, "score_reasons")}
            for item in ours[side]
        ]
    loaded = load_verdict(write_json(Path("verdict.json"), theirs))
    for side in ("accepted", "rejected"):
        assert loaded[side] == [{**i, "score_reasons": i["score_reasons"][-1:]} for i in ours[side]]
