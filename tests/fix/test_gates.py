"""The gates, asked step by step as Claude Code's commands ask them."""

import json
import os
from unittest.mock import patch

import pytest

from bug_hunter.core import git
from bug_hunter.core.errors import InputError
from bug_hunter.fix import commits, steps
from bug_hunter.fix.gates import GATES, regressions
from bug_hunter.fix.launch import Request, open_batch
from bug_hunter.fix.replies import read_answer
from bug_hunter.fix.state import case_file
from bug_hunter.fix.stepwise import next_step, submit_step
from support import Repo
from support.fixing import (
    BILLING,
    MONEY,
    NAMES,
    NEW_TEST,
    OLD_TESTS,
    PLAYS,
    SPLIT_FIX,
    blaming,
    invoices,
    play,
    reproducing,
)

GOOD = PLAYS["INV-1"]

NINE_FILES = [f"{letter}.py" for letter in "abcdefghi"]


def opened(repo):
    return open_batch(Request(repo.path, {}, ["INV-1"]), stepwise=True)


@pytest.fixture(scope="module")
def analyzed(tmp_path_factory):
    """One issue that has passed analyze. A test's changes to its worktree are undone."""
    folder = tmp_path_factory.mktemp("gates")
    with patch.dict(os.environ, BUG_HUNTER_HOME=str(folder), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"):
        project, batch = opened(invoices(Repo(folder / "repo")))
        with steps.opened(project, "INV-1", steps.Opening(batch.id, batch.base)) as job:
            steps.skip_to_agent(job)
            for step in ("reproduce", "analyze"):
                assert steps.submit(job, play(GOOD[step], job.worktree))["decision"] == "PROCEED"
            yield job


@pytest.fixture
def problems(analyzed):
    job = analyzed

    def judge(step, move):
        frozen = job.case.evidence["reproduce"]["reproduction_commit"]
        commits.restore(job.worktree, job.case.base if step == "reproduce" else frozen)
        answer, unreadable = read_answer(step, play(move, job.worktree))
        assert not unreadable
        result = GATES[step](job, answer)
        return "\n".join(result.problems or (result.question or {}).get("reasons", ()))

    return judge


def written(body):
    return GOOD["reproduce"] | {"write": {NEW_TEST: body}}


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        (reproducing("instalments", "False", reproduce_confidence=0.49), "below 0.5"),
        (reproducing("instalments", "False", evidence=" "), "no evidence"),
        (GOOD["reproduce"] | {"edit": [SPLIT_FIX]}, "not a test file"),
        ({"answer": GOOD["reproduce"]["answer"]}, "there is no reproduction"),
        (reproducing("instalments", "instalments(9, 3)"), "does not fail on the base"),
        (reproducing("instalments", "instalments(9, 3, fair=True)"), "does not take"),
        (reproducing("missing", "missing()"), "does not exist, `missing`"),
        (written("import no_such_module\n"), "could not be imported"),
        (written("def test_issue():\n    assert 1 == 2\n"), "none of the project's code"),
        (written(f"def test_issue():\n    assert 'odd' in open({MONEY!r}).read()\n"), "reads the"),
    ],
)
def test_reproduce_refuses(problems, move, reason):
    assert reason in problems("reproduce", move)


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        (blaming("src/nothing.py", 1), "no such file"),
        (blaming("../repo/" + MONEY, 1), "no such file"),
        (blaming(MONEY, 8), "has 7 lines"),
        (blaming(OLD_TESTS, 1), "for a person to change"),
        (blaming(NAMES, 2), "is shared"),
        (blaming(MONEY, 2, files=[BILLING]), "made at the cause"),
        (blaming(MONEY, 2, files=[MONEY, *NINE_FILES, "j.py"]), "at most 10 files"),
        (blaming(NAMES, 2, strategy="TACTICAL", files=[MONEY]), "guards a caller"),
        (blaming(MONEY, 2) | {"edit": [SPLIT_FIX]}, "changed during the analysis"),
    ],
)
def test_analyze_refuses(problems, move, reason):
    assert reason in problems("analyze", move)


def test_manifests_and_lock_files_do_not_widen_a_plan(problems):
    files = [MONEY, *NINE_FILES, "pyproject.toml", "uv.lock"]
    assert problems("analyze", blaming(MONEY, 2, files=files)) == ""


def test_a_tactical_fix_need_not_name_the_only_caller(problems):
    assert problems("analyze", blaming(NAMES, 2, strategy="TACTICAL", files=[])) == ""


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ({}, "no code was changed"),
        ({"edit": [SPLIT_FIX, [NEW_TEST, "33.34", "33.33"]]}, "frozen"),
        ({"edit": [SPLIT_FIX], "run": f"rm {NEW_TEST}"}, "frozen"),
        ({"edit": [SPLIT_FIX, [NAMES, "upper", "lower"]]}, "outside the DIRECT strategy"),
        ({"edit": [SPLIT_FIX], "write": {"tests/conftest.py": ""}}, "decides how tests"),
        (
            {
                "edit": [SPLIT_FIX, [NEW_TEST, "33.34", ""]],
                "run": f"git add {NEW_TEST} && git update-index --assume-unchanged {NEW_TEST}",
            },
            "frozen",
        ),
    ],
)
def test_implement_refuses(problems, move, reason):
    assert reason in problems("implement", move)


def test_a_changelog_and_more_tests_need_no_plan(problems):
    more = [NEW_TEST, "def test_issue", "def test_more(): ...\ndef test_issue"]
    move = {"edit": [SPLIT_FIX, more], "write": {"CHANGES.rst": "Fixed."}}
    assert problems("implement", move) == ""


def test_implement_ignores_what_running_tests_leaves_behind(problems):
    litter = {"src/invoices/__pycache__/money.pyc": "", ".pytest_cache/v/cache": ""}
    assert problems("implement", {"edit": [SPLIT_FIX], "write": litter}) == ""


def test_a_step_cannot_be_skipped_and_a_second_refusal_is_a_checkpoint(repo):
    project, batch = opened(invoices(repo))
    assert next_step(project, batch)["next"]["step"] == "reproduce"
    with pytest.raises(InputError, match="waiting for its reproduce step"):
        submit_step(project, batch, "INV-1", "test", {"verdict": "pass"})
    claim = {"evidence": "Trust me.", "reproduce_confidence": 1}
    for decision in ("RETRY", "CHECKPOINT"):
        assert (
            submit_step(project, batch, "INV-1", "reproduce", claim)["gate"]["decision"] == decision
        )
    assert next_step(project, batch)["next"] is None
    assert next_step(project, batch, retry=True)["next"]["step"] == "reproduce"


def test_edited_state_is_refused(repo):
    project, batch = opened(invoices(repo))
    next_step(project, batch)
    state = json.loads((path := case_file(repo.path, "INV-1")).read_bytes())
    state["content"]["status"] = "fixed"
    path.write_text(json.dumps(state))
    (row,) = next_step(project, batch)["issues"]
    assert row["status"] == "error"
    assert "was edited" in row["reasons"][0]


def test_the_frozen_reproduction_survives_garbage_collection(analyzed):
    frozen = analyzed.case.evidence["reproduce"]["reproduction_commit"]
    assert frozen not in git.git(analyzed.root, "prune", "--dry-run", "--expire=now").decode()


def test_only_the_suites_that_a_change_can_reach_are_run(repo):
    crate = {
        "core/Cargo.toml": '[package]\nname = "a"\n',
        "core/src/lib.rs": 'const A: &str = include_str!("../../src/both.json");\n',
    }
    invoices(repo).commit(crate | {"bug-hunter.yaml": ""})
    project, batch = opened(repo)
    expected = {
        MONEY: {"pytest"},
        "pyproject.toml": {"pytest"},
        "tests/rates.json": {"pytest"},
        "src/both.json": {"pytest", "cargo"},
        "rates.json": {"pytest", "cargo"},
        "core/src/lib.rs": {"cargo"},
        "core/Cargo.toml": {"cargo"},
    }
    with steps.opened(project, "INV-1", steps.Opening(batch.id, batch.base)) as job:
        for path, runners in expected.items():
            suites = regressions.suites_to_run(job, [path, "CHANGELOG.md"])
            assert {suite.runner for suite in suites} == runners, path
