from bug_hunter.cli.main import main
from bug_hunter.core import schemas
from bug_hunter.stages.debate_picker import candidates_of
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.weighted_vote import weighted_vote
from support import finding, write_json

BUCKETS = semantic_bucket(
    {
        "findings": [
            finding(file="accepted.py"),
            finding(file="borderline.py", confidence=0.6),
            finding(file="conflict.py"),
            finding(file="conflict.py", type="security", agent="b"),
            finding(file="outvoted.py", severity="critical"),
            finding(file="style.py", confidence=0.6, style=True),
            finding(file="unlocated.py", unlocated=True),
            finding(file="weak.py", confidence=0.2),
        ],
        "reviewers": [{"name": n, "files": ["outvoted.py"], "remit": ["logic"]} for n in "xyz"],
    }
)


def reasons(candidates):
    return {each["file"]: each["reason"] for each in candidates["candidates"]}


def test_who_is_a_candidate_and_why():
    candidates = candidates_of(weighted_vote(BUCKETS))
    assert not schemas.problems(candidates, "debate_candidates")
    assert reasons(candidates) == {
        "borderline.py": "borderline_score",
        "conflict.py": "type_conflict",
        "outvoted.py": "outvoted",
        "unlocated.py": "unlocated",
    }
    assert "weak.py" in reasons(candidates_of(weighted_vote(BUCKETS), low=0.1))


def test_the_band_follows_the_threshold_of_a_verdict():
    picked = reasons(candidates_of(weighted_vote(BUCKETS, threshold=0.85)))
    assert "accepted.py" in picked
    assert "borderline.py" not in picked


def test_an_empty_band_is_refused(tmp_path, capsys):
    write_json(tmp_path / "in.json", BUCKETS)
    assert main(["stage", "debate_picker", "in.json", "--low", "0.7"]) == 2
    assert "--low (0.7) must be smaller" in capsys.readouterr().err
