import json
from pathlib import Path

from bug_hunter.cli.main import main
from bug_hunter.core import schemas
from bug_hunter.feedback.metrics import advise
from bug_hunter.memory.store import open_store
from support import read_json, write_json
from support.reviews import AGENT, BUGGY, FIXED, LINE, off_by_one


def test_a_rejection_holds_counts_once_and_can_be_taken_back(branch):
    assert branch.review([off_by_one()], "--ci-mode") == 3
    for _ in range(2):
        assert main(["decide", "bug-1", "Reject", "--reason", "pages overlap"]) == 0
    with open_store(branch.repo.path) as store:
        assert store.total("decision") == 1

    branch.repo.commit({"app.py": f"import os\n{BUGGY}"})
    assert branch.review([off_by_one(line=LINE + 1)], "--ci-mode") == 0
    assert (branch.outcomes, branch.totals) == (["dismissed"], (0, 1))
    assert branch.verdict["weights"][AGENT] < 3

    assert main(["decide", "BUG-001", "accept"]) == 0
    assert branch.totals == (1, 0)
    assert branch.review([off_by_one(line=LINE + 1)], "--ci-mode") == 3


def test_the_repository_finds_artifacts_and_weights_that_are_elsewhere(branch, monkeypatch):
    branch.review([off_by_one(rule="slices")])
    monkeypatch.chdir(branch.repo.path)
    assert main(["decide", "BUG-001", "reject"]) == 0
    assert not Path("artifacts").exists()
    branch.review([off_by_one(rule="slices")])
    assert branch.outcomes == ["dismissed"]
    assert branch.verdict["weights"][f"{AGENT}/slices"] < 3


def test_an_imported_decision_reaches_its_rule_and_the_world_line(branch):
    branch.review([off_by_one(rule="slices")])
    write_json(Path("d.json"), [{"agent": AGENT, "status": "rejected", "bucket_id": "BUG-001"}])
    for _ in range(2):
        assert main(["stage", "update_resolution_history", "d.json"]) == 0
    rules = read_json(Path("artifacts/review_history.json"))["rules"]
    assert rules[AGENT]["slices"]["rejected"] == 1
    branch.review([off_by_one(rule="slices")])
    assert branch.outcomes == ["dismissed"]


def test_a_number_from_a_review_without_a_repository_dismisses_nothing_in_one(branch):
    branch.review([off_by_one()])
    other = write_json(Path("other.json"), [off_by_one(file="elsewhere.py")])
    main(["review", "--raw-findings", str(other)])
    write_json(Path("d.json"), [{"agent": AGENT, "status": "rejected", "bucket_id": "BUG-001"}])
    assert main(["stage", "update_resolution_history", "d.json"]) == 0
    branch.review([off_by_one()])
    assert branch.outcomes == ["accepted"]


def test_an_unknown_finding_or_review_is_named(branch, capsys):
    assert main(["decide", "BUG-001", "accept"]) == 2
    assert "there is no review" in capsys.readouterr().err
    branch.review([off_by_one()])
    assert main(["decide", "BUG-001", "BUG-009", "accept"]) == 2
    assert "no BUG-009" in capsys.readouterr().err
    assert branch.totals == (0, 0)


def test_metrics_tell_every_figure(branch, capsys):
    noise = off_by_one(file="old.py", line=2, rule="zero", description="Division by zero")
    branch.review([off_by_one(), noise], "--ci-mode")
    main(["decide", "BUG-002", "reject"])
    branch.repo.commit({"app.py": FIXED})
    branch.review([noise], "--ci-mode")
    capsys.readouterr()

    assert main(["metrics", "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert not schemas.problems(figures, "metrics")
    expected = {"reviews": 2, "block_rate": 0.5, "reported": 2, "fixed": 1, "cost": 0}
    assert expected.items() <= figures["total"].items()
    [reviewer], [rule] = figures["reviewers"], figures["rules"]
    assert (reviewer["resolution_rate"], reviewer["false_positive_rate"]) == (0.5, 0.5)
    assert (rule["name"], rule["false_positive_rate"]) == (f"{AGENT}/zero", 1)
    assert sum(week["reported"] for week in figures["weeks"]) == 2
    assert main(["metrics"]) == 0
    assert "blocked 1 of 2 gated reviews (50%)" in capsys.readouterr().out


def test_the_best_threshold_separates_the_record_and_stays_near_the_current_one():
    record = [(0.9, True)] * 5 + [(0.7, False)] * 5
    advice = advise(record, 0.6)
    assert (advice["best"]["threshold"], advice["best"]["f1"]) == (0.71, 1)
    assert advice["current"]["precision"] == 0.5
    assert advise(record, 0.8)["best"]["threshold"] == 0.8
    assert advise(record[1:], 0.6) is None


def test_weights_that_came_with_the_repository_are_not_written_from_elsewhere(branch, monkeypatch):
    branch.repo.commit({"artifacts/weight_suggestion.json": "{}"})
    out = Path("out").resolve()
    monkeypatch.chdir(branch.repo.path)
    branch.review([off_by_one()], "--out-dir", str(out))
    assert main(["decide", "BUG-001", "reject"]) == 0
    assert Path("artifacts/weight_suggestion.json").read_text() == "{}"
    assert read_json(out / "weight_suggestion.json")["suggested_weights"][AGENT] < 3


def test_an_import_joins_the_history_that_the_last_review_uses(branch, monkeypatch):
    monkeypatch.chdir(branch.repo.path)
    branch.review([off_by_one()], "--out-dir", "out")
    assert main(["decide", "BUG-001", "accept"]) == 0
    write_json(Path("d.json"), [{"agent": "noisy", "status": "rejected"}])
    assert main(["stage", "update_resolution_history", "d.json"]) == 0
    branch.review([off_by_one()], "--out-dir", "out")
    weights = read_json(Path("out/verdict.json"))["weights"]
    assert weights["noisy"] < 3 < weights[AGENT]


def test_a_duplicate_counts_against_nobody_and_hides_no_bug_that_is_left_alone(branch):
    twin = off_by_one(line=2, description="A short page follows from this", fix_code="")
    decide = ["decide", "--repo", str(branch.repo.path), "BUG-001"]
    branch.review([off_by_one(), twin])
    assert (main([*decide, "reject"]), branch.totals) == (0, (0, 1))
    assert (main([*decide, "duplicate"]), branch.totals) == (0, (0, 0))
    branch.review([off_by_one(), twin])
    assert branch.outcomes == ["accepted", "dismissed"]
    assert branch.review([twin], "--ci-mode") == 3
