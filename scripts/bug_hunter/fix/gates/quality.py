"""The project's own checks, run in the worktree and compared with the base."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bug_hunter.change.encryption import encrypted_files
from bug_hunter.core import processes
from bug_hunter.fix import commits
from bug_hunter.fix.checks import CheckResult, later_steps, new_failures, run_check
from bug_hunter.fix.config import Check, FixConfig
from bug_hunter.fix.job import Job
from bug_hunter.fix.state import Json

_INTERPRETERS = ("sh", "bash", "python", "python3", "node")
_FAILURES_LISTED = 20


class CheckOutcomes(NamedTuple):
    records: list[Json]
    problems: list[str]
    never_ran: bool  # a check cannot run on the base either


def run_checks(job: Job, checks: Sequence[Check], captured: str) -> CheckOutcomes:
    """`captured` is the commit that holds the worktree's files."""
    records, problems, never_ran = list[Json](), list[str](), False
    needs_copy = bool(encrypted_files(job.root))  # the agent's worktree lacks those
    start = job.case.base
    if job.case.is_given_test:  # the fix is not to blame for how its test was written
        start = job.case.evidence["reproduce"]["reproduction_commit"]

    def on_both_sides(check: Check) -> tuple[CheckResult | None, CheckResult]:
        after = _run(job, check, job.trial.at(captured) if needs_copy else job.worktree)
        return None if after.passed else _run(job, check, job.trial.at(start)), after

    def hidden_failures(check: Check) -> Iterator[str]:
        """In `a && b`, an old failure of `a` keeps `b` from running."""
        for step in later_steps(check.command):
            before, after = on_both_sides(replace(check, command=step))
            if before and before.status != "error":  # it may need what the failed step makes
                yield from new_failures(before, after)

    for check in checks:
        before, after = on_both_sides(check)
        cannot_run = before is not None and before.status == after.status == "error"
        if cannot_run and job.project.sandbox:  # it may need the network
            records.append(after.to_json() | {"new_failures": []})
            continue
        blamed = new_failures(before, after)
        if not (after.passed or blamed):
            blamed = list(hidden_failures(check))
        blamed = blamed[:_FAILURES_LISTED]
        records.append(after.to_json() | {"new_failures": blamed})
        problems += [
            f"{check.name}: {failure.removeprefix(check.name).strip()}" for failure in blamed
        ]
        never_ran |= cannot_run
    if checks:
        commits.restore(job.worktree, captured)
    return CheckOutcomes(records, problems, never_ran)


def _run(job: Job, check: Check, folder: Path) -> CheckResult:
    env = job.project.shared.environment(folder, check.workspace, check.pass_env)
    sandbox = job.project.sandbox
    start = partial(sandbox.run, writable=[folder]) if sandbox else processes.run
    return run_check(check, folder, env, start)


def check_scripts(config: FixConfig) -> set[str]:
    """The project's files that are a check's program, as in `./lint.sh` or `python check.py`."""
    scripts = set()
    for check in (*config.quality_checks, *config.tests):
        with suppress(ValueError, StopIteration):  # the shell will say what is wrong with it
            script = next(word for word in shlex.split(check.command) if word not in _INTERPRETERS)
            scripts.add(f"{check.workspace}/{script.removeprefix('./')}".lstrip("/"))
    return scripts
