"""From the runners that a command started to one run: read their reports, then trace failures."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.terminal import say
from bug_hunter.testing.injected.bug_hunter_recorder.second_run import ANNOUNCEMENT, hang_limit
from bug_hunter.testing.recorded_run import Event, assemble
from bug_hunter.testing.results import TestResult, TestRun
from bug_hunter.testing.stack_traces import ProjectFiles
from bug_hunter.testing.suites import files_in
from bug_hunter.testing.tracing import go, javascript
from bug_hunter.testing.tracing.blocks import Covered, with_traces
from bug_hunter.testing.tracing.plan import Launch, launches_in

_TRACERS = {"go": go.trace, **dict.fromkeys(("jest", "vitest", "node"), javascript.trace)}


class _FilesFrom(ProjectFiles):
    """A runner names files from its own folder, and several packages may have `src/index.ts`."""

    def __init__(self, root: Path, files: Iterable[str], folder: Path) -> None:
        super().__init__(root, files)
        self._folder = folder

    def find(self, written: str, near: str = "") -> str | None:
        here = os.path.normpath(self._folder / written)
        return super().find(here) if os.path.isfile(here) else super().find(written, near)  # noqa: PTH113


def read_and_trace(
    root: Path, sessions: Sequence[Sequence[Event]], started: float, status: int, *, trace: bool
) -> TestRun:
    root, events = root.resolve(), (event for session in sessions for event in session)
    names = list(files_in(root))
    reports: list[tuple[Launch, ProjectFiles, list[TestResult]]] = []
    for launch in launches_in(events, hang_limit(time.time() - started)):
        files: ProjectFiles = _FilesFrom(root, names, launch.cwd)
        reports.append((launch, files, launch.results(files)))
    run = assemble(sessions, started, status, [each for *_, found in reports for each in found])
    if silent := [each for each, _, found in reports if not (found or each.report.exists())]:
        run = replace(run, problem=f"{silent[0].runner} ended before it reported its tests")
    elif not run.results:
        run = replace(run, problem=f"{reports[0][0].runner} ran no tests, and exited with {status}")
    covered: dict[str, Covered] = {}
    for launch, files, results in reports if trace and not run.traces else ():
        failed = [each for each in results if each.outcome == "failed" and each.cause == "test"]
        if launch.runner in _TRACERS and any(each.id not in covered for each in failed):
            say(ANNOUNCEMENT)
            try:
                covered |= _TRACERS[launch.runner](launch, results, root, files)
            except (BugHunterError, OSError) as error:
                say(f"bug-hunter: the failures were not traced: {error}")
    return with_traces(run, covered)
