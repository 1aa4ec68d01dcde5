"""What a second run starts from, and which tests it takes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from bug_hunter.core.errors import BugHunterError
from bug_hunter.testing.injected.bug_hunter_recorder.second_run import selection
from bug_hunter.testing.recorded_run import Event
from bug_hunter.testing.results import TestResult, one_per_id
from bug_hunter.testing.runners import RUNNERS
from bug_hunter.testing.stack_traces import ProjectFiles

_GO_SUBTEST = re.compile(r"(::\w+)/")


class Launch(NamedTuple):
    """One start of a test runner, somewhere inside the user's command."""

    runner: str  # a key of `RUNNERS`
    command: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    report: Path
    timeout: float  # only ends a second run that hangs

    def results(self, files: ProjectFiles) -> list[TestResult]:
        """Empty if the runner ended before it had written its report."""
        try:
            return one_per_id(cast("Any", RUNNERS[self.runner]).read(self.report, files))
        except (BugHunterError, OSError, ValueError):
            return []


def launches_in(events: Iterable[Event], timeout: float = 0) -> list[Launch]:
    return [
        Launch(e["runner"], e["command"], Path(e["cwd"]), e["env"], Path(e["report"]), timeout)
        for e in events
        if e["kind"] == "launch"
    ]


def in_tracing_order(results: Sequence[TestResult]) -> tuple[list[TestResult], list[TestResult]]:
    """The failing tests to trace, and all passing ones with the most telling first."""
    tests = [
        # A Go subtest is to its test what a parameter is in pytest.
        selection.Test(each, _GO_SUBTEST.sub(r"\1[", each.id), each.outcome, [])
        for each in sorted(results, key=lambda each: each.id)  # parallel tests end in any order
        if "::" in each.id and (each.outcome != "failed" or each.cause == "test")
    ]
    failing, passing = selection.failing(tests), selection.passing(tests)
    return [test.item for test in failing], [test.item for test in passing]
