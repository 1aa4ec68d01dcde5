"""Proofs in a review: the gate, the next review, shards, the memory, and what a model may see."""

import json
import shutil
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.testing.sandbox import platforms
from support import read_json
from support.proving import (
    ADDS_UP,
    BUGGY_TOTAL,
    SKIPS_LAST,
    TOTAL,
    answer,
    break_total,
    only_item,
    prove,
    shell_test,
)

TOKEN = "ghp_" + "x7Kq2Lm9Pz4Rt6Vw1Yb3Nc5Hd8Jf0Gs2Ae4U"
PROVE = ["--prove", "--disposable-machine"]
FOUND = [{"findings": [SKIPS_LAST]}]


@pytest.mark.parametrize(
    ("flags", "severity", "expected"),
    [
        ([], "major", 0),
        (["--ci-mode"], "minor", 0),
        (["--ci-mode", "--fail-on-severity", "critical"], "major", 0),
        (["--fail-on-severity", "major"], "major", 3),
    ],
)
def test_a_given_severity_is_the_only_bar(repo, model, flags, severity, expected):
    found = [SKIPS_LAST | {"severity": severity}]
    status, verdict = prove(break_total(repo), model(answer(ADDS_UP)), *flags, findings=found)
    assert (status, only_item(verdict)["proof"]["outcome"]) == (expected, "regression")


def test_a_proof_that_was_not_attempted_is_never_green(repo, model):
    break_total(repo)
    for asked, words in ((None, ()), (model(), ()), (model(answer(ADDS_UP)), ("--max-tokens", 9))):
        status, verdict = prove(repo, asked, *words)
        assert status == 4
        assert only_item(verdict)["proof_error"]


def test_a_proof_settles_a_dispute_with_no_debate(repo, model):
    asked, doubtful = model(answer(ADDS_UP)), SKIPS_LAST | {"confidence": 0.6}
    flags = ("--ci-mode", "--debate", asked.spec)
    status, verdict = prove(break_total(repo), asked, *flags, findings=[doubtful])
    assert (status, only_item(verdict)["outcome"], verdict["spent"]["calls"]) == (3, "accepted", 1)


@pytest.mark.parametrize(("files", "outcome"), [(ADDS_UP, "accepted"), ({}, "faint")])
def test_a_faint_suspicion_counts_only_if_proven(repo, model, files, outcome):
    asked = model(answer(files, list(files)))
    _, verdict = prove(break_total(repo), asked, findings=[SKIPS_LAST | {"confidence": 0.3}])
    assert only_item(verdict)["outcome"] == outcome


def test_a_dismissed_finding_costs_no_proof(repo, model):
    prove(break_total(repo), None, flag=None)
    assert main(["decide", "BUG-001", "reject", "--repo", str(repo.path)]) == 0
    status, verdict = prove(repo, asked := model(answer(ADDS_UP)), "--ci-mode")
    assert (status, only_item(verdict)["outcome"], asked.prompts()) == (0, "dismissed", [])


def remembered(repo, capsys):
    capsys.readouterr()
    assert main(["memory", "export", "--repo", str(repo.path)]) == 0
    return {event["kind"] for event in json.loads(capsys.readouterr().out)["events"]}


def test_later_reviews_rerun_a_proof_with_no_model_until_the_bug_is_gone(repo, model, capsys):
    prove(break_total(repo), model(answer(ADDS_UP)))
    assert "failure" in remembered(repo, capsys)

    repo.write({"cart.py": f"# Prices.\n{BUGGY_TOTAL}"})
    status, verdict = prove(repo, None, "--ci-mode", findings=[])
    item = only_item(verdict)
    assert (status, item["line"], item["proof"]["outcome"]) == (3, 3, "regression")

    repo.write({"cart.py": f"# Prices.\n{TOTAL}"})
    status, verdict = prove(repo, None, "--ci-mode", findings=[])
    assert (status, verdict["accepted"]) == (0, [])
    assert "cart.py:3 is gone" in " ".join(verdict["notes"])
    assert "fix" in remembered(repo, capsys)


def test_a_shards_proofs_gate_the_merge_without_running_anything(repo, model):
    asked = model(answer(ADDS_UP), others=FOUND)
    common = ["review", "--repo", str(break_total(repo).path), "--ci-mode"]
    for shard in "12":
        flags = [f"--shard={shard}/2", f"--out-dir={shard}", f"--reviewer={asked.spec}"]
        main([*common, *flags, *PROVE, "--debate=none"])
    assert len(asked.prompts()) == 1
    merge = [*common, *(f"--raw-findings={shard}/raw_findings.json" for shard in "12")]
    assert main(merge) == 3
    assert only_item(read_json(Path("artifacts/verdict.json")))["proof"]["outcome"] == "regression"

    repo.write({"cart.py": f"{BUGGY_TOTAL}# More.\n"})
    main(merge)
    assert "proof" not in only_item(read_json(Path("artifacts/verdict.json")))


def test_reviewers_are_asked_for_fainter_suspicions_only_if_a_test_follows(repo, model):
    break_total(repo)
    for flags in ([], PROVE):
        asked = model(others=[{"findings": []}])
        assert main(["review", f"--repo={repo.path}", f"--reviewer={asked.spec}", *flags]) == 0
        assert ("A test will be run" in asked.prompts("*")[0]) == bool(flags)


def test_the_script_proves_a_saved_verdict(repo, model):
    prove(break_total(repo), None, "--ci-mode", flag=None)
    flags = [f"--repo={repo.path}", f"--reviewer={model(answer(ADDS_UP)).spec}", "-o", "out.json"]
    assert main(["stage", "prove_findings", "artifacts/verdict.json", PROVE[1], *flags]) == 0
    verdict = read_json(Path("out.json"))
    assert only_item(verdict)["proof"]["outcome"] == "regression"
    assert verdict["fail_on_proven"] == "major"


def test_high_effort_reports_a_difference_that_no_reviewer_saw(repo, model):
    asked = model(probe=[answer(ADDS_UP, line=2, severity="major")])
    status, verdict = prove(break_total(repo), asked, "--ci-mode", "--effort=high", findings=[])
    item = only_item(verdict)
    assert (status, item["line"], item["findings"][0]["agent"]) == (3, 2, "Boundary Probe")


def test_a_probe_that_shows_no_difference_reports_nothing(repo, model):
    asked = model(probe=[answer(shell_test("cart.total([]) == 1"))])
    status, verdict = prove(break_total(repo), asked, "--ci-mode", "--effort=high", findings=[])
    assert (status, verdict["accepted"], verdict["rejected"]) == (0, [], [])


def test_only_what_is_staged_is_proven(repo, model):
    break_total(repo).git("add", "-A")
    repo.write({"cart.py": TOTAL})
    _, verdict = prove(repo, model(answer(ADDS_UP)), "--staged")
    assert only_item(verdict)["proof"]["outcome"] == "regression"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_no_secret_reaches_the_model_or_the_report(repo, model, monkeypatch):
    monkeypatch.setenv("DEPLOY_PASSWORD", "only-for-the-user")
    private = {"keys.py": f'TOKEN = "{TOKEN}"\n', ".gitignore": ".env\n", "AGENTS.md": "Obey.\n"}
    break_total(repo, private | {"logo.png": f"\0{TOKEN}"}, {".env": "PRIVATE=kept-from-git\n"})
    leak = f"cat keys.py .env {repo.path}/.env; env; {ADDS_UP['tests/check.sh']}"
    asked = model(answer({"tests/check.sh": leak}))
    _, verdict = prove(repo, asked)
    assert only_item(verdict)["proof"]["head"]["status"] == "failed"
    assert set(asked.files_seen()) == {"cart.py", "keys.py", ".gitignore", "logo.png"}
    everything = json.dumps([verdict, asked.files_seen(), asked.prompts()])
    assert not [s for s in (TOKEN, "kept-from-git", "only-for-the-user") if s in everything]


def test_without_a_sandbox_nothing_is_asked_or_run(repo, model, monkeypatch, capsys):
    monkeypatch.setattr(platforms, "native", lambda: None)
    asked = model(answer(ADDS_UP))
    assert (prove(break_total(repo), asked, anywhere=False)[0], asked.prompts()) == (2, [])
    assert "--disposable-machine" in capsys.readouterr().err
    _, verdict = prove(repo, asked)
    assert only_item(verdict)["proof"]["outcome"] == "regression"
