"""A project's own test command, read by its JUnit report or else by its exit status."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from bug_hunter.core.processes import Command
from bug_hunter.redaction import redact_text
from bug_hunter.testing.environment import UNATTENDED
from bug_hunter.testing.junit import read_junit
from bug_hunter.testing.results import TestResult
from bug_hunter.testing.runners.command_lines import needs_shell
from bug_hunter.testing.runners.protocol import (
    FILES,
    REPORT,
    Invocation,
    Probe,
    Runner,
    Suite,
    SuiteError,
    end_of_output,
    for_people,
    result_of,
    shell_line,
)
from bug_hunter.testing.selection import Choice
from bug_hunter.testing.stack_traces import ProjectFiles

_CANNOT_RUN = (126, 127)  # as the shell reports it


def _filled(line: str, choices: Sequence[Choice]) -> str:
    return line.replace(FILES, shell_line([*dict.fromkeys(f"./{each.file}" for each in choices)]))


class _ShellLine(Runner):
    def rerun(self, suite: Suite, command: Command, folder: Path, choices: Sequence[Choice]) -> str:
        return _filled(suite.command, choices).replace(REPORT, "junit.xml")


class JUnitCommand(_ShellLine):
    def recognises(self, command: str) -> bool:
        return REPORT in command

    def covers(self, folder: Path, path: str) -> bool:
        return True

    def command(self, configured: str, root: Path, home: str, probe: Probe) -> str:
        if needs_shell(configured) or "=" in configured.split()[0]:
            return configured
        line = shell_line(super().command(configured, root, home, probe))
        return line.replace(shlex.quote(FILES), FILES)

    def run(self, call: Invocation) -> Iterable[TestResult]:
        line = _filled(str(call.command), call.choices).replace(REPORT, str(call.report))
        done = call.execute(line, {**call.env, **UNATTENDED})
        if done.status is None or not call.report.exists():
            raise call.stopped(done)
        return call.checked(done, self.read(call.report, call.project_files))

    def read(self, report: Path, files: ProjectFiles) -> list[TestResult]:
        """Maven and Gradle write a folder of reports."""
        reports = sorted(report.rglob("*.xml")) if report.is_dir() else [report]
        return list(read_junit(reports, files).results)


class ExitStatus(_ShellLine):
    """Any shell line. It has one result, which is named after it."""

    has_test_files = False

    def recognises(self, command: str) -> bool:
        return True

    def covers(self, folder: Path, path: str) -> bool:
        return False

    def command(self, configured: str, root: Path, home: str, probe: Probe) -> str:
        return configured

    def run(self, call: Invocation) -> Iterable[TestResult]:
        done = call.execute(_filled(str(call.command), call.choices), {**call.env, **UNATTENDED})
        name = redact_text(f"`{call.suite.command}` in {call.suite.home}").removesuffix(" in .")
        if done.status in _CANNOT_RUN:
            raise SuiteError(f"{name} cannot run: {end_of_output(done)}")
        if done.status == 0:
            return [TestResult(name, "passed", is_whole_command=True)]
        failure = result_of(name, "failed", for_people(done), call.project_files)
        failure = replace(failure, message=end_of_output(done), is_whole_command=True)
        if done.status is None:
            raise call.stopped(done, [replace(failure, cause="hang")])
        return [failure]
