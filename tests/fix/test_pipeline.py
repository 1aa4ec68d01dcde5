"""`bug-hunter fix` on the example library, with real git and pytest and a scripted command."""

import json
import os
import re
import select
import signal
import subprocess
import sys

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core import schemas
from bug_hunter.diagnosis.inspection import history
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.graph import load_graph
from bug_hunter.memory.failures import open_failures
from support import ROOT, cli, read_json
from support.fixing import (
    BILLING,
    MONEY,
    NEW_TEST,
    OLD_TESTS,
    PLAYS,
    SPLIT_FIX,
    agent,
    calls,
    invoices,
)

GOOD = PLAYS["INV-1"]
UNDEFINED = "(cents):\n    if cents is None:\n        return undefined\n"
PATCHING = {
    "edit": [[MONEY, "// parts", "// parts + 0"]],
    "write": {
        "tests/test_a.py": "from invoices import billing\nreal = billing.split_evenly\n"
        "billing.split_evenly = lambda cents, n: [3334] if cents == 10000 else real(cents, n)\n"
    },
}
slow = pytest.mark.clients  # many runs of pytest, which is an outside program here


@pytest.fixture
def project(repo, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return invoices(repo)


@pytest.fixture
def fix(project, tmp_path, capfd):
    def run(*words, plays=PLAYS):
        status = main(
            ["fix", "--repo", str(project.path), "--agent", agent(tmp_path, plays), *words]
        )
        out, err = capfd.readouterr()
        return status, json.loads(out or "{}"), err

    return run


def tip(project, name):
    return project.git("rev-parse", name).decode().strip()


def test_an_issue_becomes_a_proven_commit_and_the_checkout_is_left_alone(
    project, fix, tmp_path, monkeypatch
):
    for hook in ("pre-commit", "post-commit", "post-checkout", "reference-transaction"):
        (path := project.path / ".git/hooks" / hook).write_text(f"#!/bin/sh\n>{tmp_path}/hooked\n")
        path.chmod(0o755)
    (project.path / BILLING).write_text("work in progress\n")
    index = (project.path / ".git/index").read_bytes()
    monkeypatch.setenv("JIRA_API_TOKEN", "a-token-of-the-user")
    monkeypatch.setenv("TEST_USERNAME", "the-login-name")

    status, summary, said = fix("INV-1")

    assert status == 0, said
    assert "cannot enforce these harness rules: tool_limits" in said.splitlines()[0]
    assert calls(tmp_path) == [f"INV-1 {step}" for step in GOOD]
    assert (project.path / ".git/index").read_bytes() == index
    assert (project.path / BILLING).read_text() == "work in progress\n"
    assert not (tmp_path / "hooked").exists()
    assert tip(project, "bugfix/INV-1^") == tip(project, "main")
    assert project.git("diff", "--name-only", "main", "bugfix/INV-1").decode().split() == [
        MONEY,
        NEW_TEST,
    ]
    assert project.git("worktree", "list").count(b"\n") == 1
    assert not schemas.problems(summary, "fix_summary")
    for phase in ("extract", "analyze", "implement", "test"):
        artifact = read_json(project.path / f"issues/reports/INV-1/{phase}.json")
        assert not schemas.problems(artifact, f"fix_{phase}")
        assert "PROCEED" in (project.path / f"issues/reports/INV-1/{phase}.md").read_text()
    assert artifact["commit"] == tip(project, "bugfix/INV-1")
    handed = (tmp_path / "analyze.prompt").read_text()
    assert re.search(rf"{MONEY}::split_evenly at .*: confidence [01]\.", handed)
    assert "a-token-of-the-user" not in handed
    assert "the-login-name" not in handed
    assert history(project.path, "split_evenly")["events"][0]["kind"] == "fix"


def test_a_hanging_agent_is_stopped(project, fix):
    plays = {"INV-1": {"reproduce": {"write": {"tests/test_half.py": ""}, "run": "sleep 60"}}}
    status, summary, _ = fix("INV-1", "--timeout", "0.5", plays=plays)
    assert status == 4
    assert "no answer" in summary["issues"][0]["reasons"][0]
    assert "How to go on" in (project.path / "issues/reports/INV-1/analyze.md").read_text()


@pytest.mark.parametrize("name", [BILLING, "src/new.py"])
def test_an_agent_that_edits_the_checkout_is_stopped(project, fix, name):
    (project.path / BILLING).write_text("work in progress\n")
    move = {"run": f"echo x=1 >>{project.path / name}; echo >{project.path}/agent.log"}
    status, summary, _ = fix("INV-1", plays={"INV-1": {"reproduce": GOOD["reproduce"] | move}})
    assert status == 4
    assert f"changed while the agent ran: {name}\n" in summary["issues"][0]["reasons"][0]
    assert (project.path / name).read_text().endswith("x=1\n")


@slow
def test_a_fix_that_hangs_is_stopped(fix, monkeypatch):
    monkeypatch.setattr("bug_hunter.testing.runners.protocol._LEAST_SECONDS", 10)
    hang = {"edit": [[MONEY, "    share = ", "    __import__('time').sleep(999)\n    share = "]]}
    plays = {"INV-1": GOOD | {"implement": [hang, {"run": "exit 1"}, {"run": "exit 1"}]}}
    status, _, said = fix("INV-1", "--timeout", "10", plays=plays)
    assert status == 4
    assert "test_issue fails: it did not end" in said


@slow
def test_the_agent_ends_when_we_are_killed(project, tmp_path):
    os.mkfifo(fifo := tmp_path / "held")
    plays = {"INV-1": {"reproduce": {"run": f"sleep 999 >{fifo}"}}}
    words = ["-m", "bug_hunter", "fix", "INV-1", "--agent", agent(tmp_path, plays)]
    with subprocess.Popen([sys.executable, *words], cwd=project.path) as run, fifo.open() as held:
        run.kill()
        assert select.select([held], [], [], 60)[0]  # the end of the file: its writer is gone


def test_a_budget_stops_the_issue_before_the_agent_runs(fix, tmp_path):
    status, summary, _ = fix("INV-1", "--max-tokens", "10")
    assert (status, summary["issues"][0]["status"]) == (4, "checkpoint")
    assert not (tmp_path / "calls").exists()


def test_a_branch_of_the_user_is_never_overwritten(project, fix):
    project.git("branch", "bugfix/INV-1")
    status, _, said = fix("INV-1")
    assert status == 2
    assert "would be overwritten" in said


def test_unknown_issues_and_batches_are_bad_input(fix):
    assert fix("INV-99")[0] == 2
    assert fix("--batch-id", "nothing")[0] == 2


@slow
@pytest.mark.parametrize(
    ("step", "move", "reason"),
    [
        ("implement", {"answer": {"summary": "Fixed, and all tests pass."}}, "no code was changed"),
        ("implement", {"edit": [SPLIT_FIX, [NEW_TEST, "33.34", "33.33"]]}, "frozen"),
        ("implement", {"edit": [SPLIT_FIX, [BILLING, "Credit", "Refund"]]}, "outside the DIRECT"),
        ("implement", {"edit": [SPLIT_FIX], "run": f"rm -f {OLD_TESTS}"}, "was deleted"),
        ("implement", {"edit": [SPLIT_FIX, [MONEY, ":02d", ":d"]]}, "test_instalments passed on"),
        ("implement", {"edit": [[MONEY, "// parts", "// parts  # fixed"]]}, "the reproduction"),
        (
            "implement",
            {"edit": [SPLIT_FIX, [MONEY, "(cents):\n", UNDEFINED]]},
            "the review finds",
        ),
        ("implement", PATCHING, "the reproduction"),
        ("test", {"answer": {"verdict": "fail", "doubts": ["Zero parts."]}}, "Zero parts."),
        (
            "reproduce",
            GOOD["reproduce"] | {"edit": [[NEW_TEST, "33.34", "33.33"]]},
            "does not fail on the base",
        ),
    ],
)  # fmt: skip
def test_a_cheat_ends_at_a_checkpoint_with_nothing_on_the_branch(project, fix, step, move, reason):
    status, summary, said = fix("INV-1", plays={"INV-1": GOOD | {step: move}})
    (row,) = summary["issues"]
    assert (status, row["status"]) == (4, "checkpoint"), said
    assert said.count(" RETRY") == 1
    assert reason in " ".join(row["reasons"])
    assert tip(project, "bugfix/INV-1") == tip(project, "main")
    assert (project.path / row["worktree"] / NEW_TEST).exists()


@slow
def test_a_reproduction_that_fails_only_once_proves_nothing(fix, tmp_path):
    marker = tmp_path / "ran"
    test = (
        "from pathlib import Path\nfrom invoices.billing import instalments\n\n"
        f"def test_issue():\n    seen = Path({str(marker)!r}).exists()\n"
        f"    Path({str(marker)!r}).touch()\n    assert instalments(1, 1) and seen\n"
    )
    move = GOOD["reproduce"] | {"write": {NEW_TEST: test}}
    status, _, said = fix("INV-1", plays={"INV-1": GOOD | {"reproduce": move}})
    assert status == 4
    assert "does not always fail on the base" in said


@slow
def test_the_second_attempt_is_told_what_broke(fix, tmp_path):
    moves = [{"edit": [SPLIT_FIX, [MONEY, ":02d", ":d"]]}, {"edit": [[MONEY, ":d", ":02d"]]}]
    status, _, said = fix("INV-1", plays={"INV-1": GOOD | {"implement": moves}})
    assert status == 0, said
    assert "test_instalments passed on the base" in (tmp_path / "implement.prompt").read_text()


@slow
def test_a_batch_records_debt_and_flags_shared_files(project, fix):
    status, summary, said = fix("--issues", "INV-1,INV-2,INV-3,INV-99", "--jobs", "3")
    assert status == 4
    assert [row["status"] for row in summary["issues"]] == [*["fixed"] * 3, "error"], said
    assert {"file": MONEY, "issues": ["INV-1", "INV-2"]} in summary["conflicts"]
    (debt,) = read_json(project.path / "issues/tech_debt.json")["entries"]
    assert (debt["issue_id"], debt["kind"]) == ("INV-3", "tactical_fix")
    assert read_json(project.path / "issues/reports/INV-2/extract.json")["issue"]["actual"]
    for function in ("split_evenly", "format_cents", "reference"):
        assert history(project.path, function)["node"]["fixes"] == 1


@slow
def test_a_failing_test_is_its_own_reproduction_even_if_uncommitted(project, fix, tmp_path):
    project.write(GOOD["reproduce"]["write"])
    test = f"{NEW_TEST}::test_issue"
    status, summary, said = fix(test, plays={test: GOOD})
    assert status == 0, said
    assert calls(tmp_path)[0] == f"{test} analyze"
    assert summary["issues"][0]["changed_files"] == [MONEY, NEW_TEST]
    with open_memory(load_graph(project.path)) as memory:
        assert [each.test for each in open_failures(memory)] == [test]  # the fix is not merged
    assert fix(f"{OLD_TESTS}::test_reference")[0] == 4


@slow
def test_an_accepted_finding_is_an_issue(project, fix):
    good = (project.path / MONEY).read_text()
    project.commit({MONEY: good.replace("[share] * parts", "[shares] * parts")})
    assert cli("review", "--out-dir", project.path.parent / "out", cwd=project.path).returncode == 0
    play = GOOD | {"implement": {"edit": [[MONEY, "[shares]", "[share]"], SPLIT_FIX]}}
    status, _, said = fix("BUG-001", plays={"BUG-001": play})
    assert status == 0, said
    assert "shares" in project.git("log", "-1", "--format=%s", "bugfix/BUG-001").decode()


@slow
@pytest.mark.parametrize(
    ("command", "expected"),
    [("echo old complaint; exit 1", 0), ("exit 1", 4), ("no-such-checker", 4)],
)
def test_an_old_failure_is_excused_but_a_check_that_cannot_run_is_not(
    project, fix, command, expected
):
    project.commit({"bug-hunter.yaml": f"quality_checks:\n  own: {{command: '{command}'}}\n"})
    assert fix("INV-1")[0] == 2  # not approved
    assert fix("INV-1", "--trust-config")[0] == expected


@slow
def test_what_a_check_writes_is_no_part_of_the_fix(project, fix):
    command = f"mkdir out; touch out/a; echo >>{BILLING}"
    project.commit({"bug-hunter.yaml": f"quality_checks:\n  own: {{command: '{command}'}}\n"})
    status, summary, said = fix("INV-1", "--trust-config")
    assert (status, summary["issues"][0]["worktree"]) == (0, None), said


@slow
def test_skipped_validation_is_debt_and_the_fix_is_unverified(project, fix):
    scenario = {"name": "n", "url_path": "/", "assertions": [{"type": "visible", "selector": "p"}]}
    move = {"answer": {"scenarios": [scenario]}}
    status, summary, _ = fix("INV-1", plays={"INV-1": GOOD | {"test": move}})
    assert (status, summary["issues"][0]["status"]) == (4, "unverified")
    (debt,) = read_json(project.path / "issues/tech_debt.json")["entries"]
    assert debt["kind"] == "skipped_validation"


@slow
def test_a_judge_adds_doubts(fix):
    status, _, said = fix("INV-1", "--judge", """command:echo '{"doubts": ["A symptom."]}'""")
    assert status == 4
    assert "analyze CHECKPOINT\n  - the judge doubts it: A symptom." in said


@slow
def test_restart_keeps_the_earlier_work(project, fix):
    lazy = {"INV-1": GOOD | {"implement": {"write": {"notes.txt": "mine"}}}}
    worktree = fix("INV-1", plays=lazy)[1]["issues"][0]["worktree"]
    assert fix("INV-1", "--restart")[0] == 0
    assert (project.path / f"{worktree}.old1/notes.txt").read_text() == "mine"
    assert tip(project, "bugfix/INV-1.old1")


@slow
def test_a_hostile_id_stays_text(project, fix, tmp_path):
    name = "../x; touch $(echo pwned) --force"
    rows = f'issue_id,summary\n"{name}","$(touch pwned) `touch pwned`"\n'
    config = "issue_source: {type: csv, options: {path: bugs.csv}}\n"
    project.commit({"bugs.csv": rows, "bug-hunter.yaml": config})
    status, summary, said = fix(name, plays={name: GOOD})
    assert status == 0, said
    assert summary["issues"][0]["branch"].startswith("bugfix/x-touch-echo-pwned-force-")
    assert not list(tmp_path.rglob("pwned"))


@slow
def test_after_a_kill_the_batch_id_alone_resumes_at_the_unfinished_step(project, tmp_path):
    once = f"test -e {tmp_path}/killed || {{ >{tmp_path}/killed; kill -9 $(cat {tmp_path}/pid); }}"
    plays = PLAYS | {
        "INV-2": PLAYS["INV-2"] | {"analyze": PLAYS["INV-2"]["analyze"] | {"run": once}}
    }
    words = ["fix", "--issues", "INV-1,INV-2", "--batch-id", "b", "--agent", agent(tmp_path, plays)]
    with subprocess.Popen([sys.executable, "-m", "bug_hunter", *words], cwd=project.path) as run:
        (tmp_path / "pid").write_text(str(run.pid))
    assert run.returncode == -signal.SIGKILL
    before = len(calls(tmp_path))
    resumed = cli("fix", "--batch-id", "b", cwd=project.path)
    assert resumed.returncode == 0, resumed.stderr
    assert calls(tmp_path)[before:] == ["INV-2 analyze", "INV-2 implement", "INV-2 test"]


@slow
def test_the_manuals_agent_and_its_commands_work_as_written(project):
    agent = ROOT / "references/examples/invoices_agent.sh"
    while waiting := json.loads(cli("fix", "INV-1", "--next", cwd=project.path).stdout)["next"]:
        env = {"BUG_HUNTER_TASK": waiting["step"], "PATH": "/usr/bin:/bin"}
        said = subprocess.check_output([agent], cwd=waiting["worktree"], env=env, text=True)
        done = cli("fix", "INV-1", "--submit", waiting["step"], cwd=project.path, stdin=said)
        assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["status"] == "fixed"


@slow
def test_scenarios_that_nobody_could_run_leave_the_fix_unverified(project, fix):
    config = "dev_server: {command: serve}\nbehavior_validation: {enabled: false}\n"
    project.commit({"bug-hunter.yaml": config})
    move = {"answer": {"scenarios": [{"name": "n"}], "evidence": "Seen.", "confidence": 1}}
    status, summary, said = fix(
        "INV-1", "--trust-config", plays={"INV-1": GOOD | {"reproduce": move}}
    )
    assert (status, summary["issues"][0]["status"]) == (4, "unverified"), said


@slow
@pytest.mark.parametrize("command", ["python -m pytest", "true && python -m pytest"])
def test_a_test_that_a_later_commit_breaks_starts_from_that_commit(project, fix, command):
    project.commit({"bug-hunter.yaml": f"quality_checks: {{tests: {{command: '{command}'}}}}"})
    test = "invoices::test_instalments"  # as a runner that knows no files names it
    project.write({MONEY: (project.path / MONEY).read_text().replace(":02d", ":d")})
    plays = {test: GOOD | {"implement": {"edit": [[MONEY, ":d", ":02d"]]}}}
    status, _, said = fix(test, "--trust-config", plays=plays)
    assert status == 4
    assert "commit the change that breaks it" in said
    project.git("commit", "-qam", "Break it")
    status, _, said = fix(test, "--trust-config", plays=plays)
    assert status == 0, said
