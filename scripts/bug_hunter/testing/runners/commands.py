"""A project's own test command, read by its JUnit report or else by its exit status."""

import re
from collections.abc import Iterable
from pathlib import Path

from bug_hunter.languages import family_of
from bug_hunter.redaction import redact_text
from bug_hunter.testing.junit import read_junit
from bug_hunter.testing.results import TestResult
from bug_hunter.testing.runners.protocol import (
    REPORT,
    Invocation,
    Runner,
    SuiteError,
    end_of_output,
)
from bug_hunter.testing.stack_traces import project_frames

_DJANGO_OR_UNITTEST = re.compile(r"\bunittest\b|manage\.py|runtests")
_CANNOT_RUN = (126, 127)  # as the shell reports it


def run_for_junit(call: Invocation) -> list[TestResult]:
    done = call.execute()
    if not call.report.exists():
        raise call.stopped(done)
    return call.checked(done, read_junit([call.report], call.project_files).results)


class JUnitCommand(Runner):
    def recognises(self, command: str) -> bool:
        return REPORT in command

    def covers(self, command: str, path: str) -> bool:
        return True

    def run(self, call: Invocation) -> Iterable[TestResult]:
        return run_for_junit(call)


class ExitStatus(Runner):
    """Any shell line. It has one result, which is named after it."""

    takes_files = False

    def recognises(self, command: str) -> bool:
        return True

    def covers(self, command: str, path: str) -> bool:
        return family_of(path) == "python" and bool(_DJANGO_OR_UNITTEST.search(command))

    def command(self, configured: str, root: Path) -> str:
        return configured

    def run(self, call: Invocation) -> Iterable[TestResult]:
        done = call.execute()
        name = redact_text(f"`{call.suite.command}` in {call.suite.home}").removesuffix(" in .")
        if done.status == 0:
            return [TestResult(name, "passed", is_whole_command=True)]
        output = end_of_output(done)
        if done.status in _CANNOT_RUN:
            raise SuiteError(f"{name} cannot run: {output}")
        frames = project_frames(output, call.project_files)
        return [TestResult(name, "failed", output, frames, is_whole_command=True)]
