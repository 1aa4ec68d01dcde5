"""The project's own checks, run in the worktree and compared with the base."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bug_hunter.change.encryption import encrypted_files
from bug_hunter.fix import commits
from bug_hunter.fix.checks import CheckResult, new_failures, run_check
from bug_hunter.fix.config import Check, FixConfig
from bug_hunter.fix.job import Job
from bug_hunter.fix.state import Json

_INTERPRETERS = ("sh", "bash", "python", "python3", "node")
_FAILURES_LISTED = 20


class Checked(NamedTuple):
    records: list[Json]
    problems: list[str]
    never_ran: bool  # one of them cannot run on the base either


def run_checks(job: Job, checks: Sequence[Check], captured: str) -> Checked:
    """`captured` is the commit that holds the worktree's files."""
    records, problems, never_ran = [], [], False
    is_whole = not encrypted_files(job.root)  # the agent's worktree lacks those
    for check in checks:
        after = _run(job, check, job.worktree if is_whole else job.trial.at(captured))
        before = None if after.passed else _run(job, check, job.trial.at(job.case.base))
        blamed = new_failures(before, after)[:_FAILURES_LISTED]
        records.append(after.to_json() | {"new_failures": blamed})
        problems += [
            f"{check.name}: {failure.removeprefix(check.name).strip()}" for failure in blamed
        ]
        never_ran |= before is not None and before.status == after.status == "error"
    if checks:
        commits.restore(job.worktree, captured)
    return Checked(records, problems, never_ran)


def _run(job: Job, check: Check, folder: Path) -> CheckResult:
    env = job.project.borrowed.environment(folder, check.workspace, check.pass_env)
    return run_check(check, folder, env)


def check_scripts(config: FixConfig) -> set[str]:
    """The project's files that are a check's program, as in `./lint.sh` or `python check.py`."""
    scripts = set()
    for check in (*config.quality_checks, *config.tests):
        with suppress(ValueError, StopIteration):  # the shell will say what is wrong with it
            script = next(word for word in shlex.split(check.command) if word not in _INTERPRETERS)
            scripts.add(f"{check.workspace}/{script.removeprefix('./')}".lstrip("/"))
    return scripts
