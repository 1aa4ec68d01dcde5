"""Running a proof's tests in the sandbox, on one version of the code after another."""

import os
import re
import shlex
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from bug_hunter.core import processes
from bug_hunter.core.patches import Files
from bug_hunter.graph import Graph
from bug_hunter.proofs.project import Project, changed_since, stamps_in
from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing.checkout import replace_file
from bug_hunter.testing.results import Cause, Results, TestResult, TestRun, shown_output
from bug_hunter.testing.runners.protocol import SuiteError, end_of_output
from bug_hunter.testing.selection import is_named
from bug_hunter.testing.stack_traces import ProjectFiles, project_frames

_BUILD_SECONDS = 1800.0
_INTERPRETERS = {".sh": "sh", ".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node"}
_INTERPRETERS |= {".php": "php", ".rb": "ruby", ".pl": "perl"}
_CRASHED = (132, 134, 135, 136, 139)  # by SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV
# A script may build something, and end with status 1 when that fails.
_NOT_BUILT = re.compile(
    r"^\S+:\d+(?::\d+)?: (?:fatal )?error[: ]|undefined reference to|ld returned \d|CMake Error"
    r"|^make(?:\[\d+\])?: \*\*\* (?:No rule|No targets|\[.*\.o\])|: (?:command )?not found$"
    r"|^(?:PHP )?Parse error|error TS\d+:",
    re.MULTILINE,
)


def file_of(test: str) -> str:
    return test.partition("::")[0]


class Trial:
    """One copy serves all versions, so builds are incremental and no test can tell by its folder.

    The ways to run raise SuiteError if the build fails or the tests cannot start.
    """

    def __init__(self, project: Project, folder: Path) -> None:
        self._project, self.folder = project, folder
        self._shown: Files = {}
        self._built = ""  # the build that has run since the files last changed

    def show(self, files: Files, build: str) -> None:
        """Make the copy the head, except for these files."""
        read = self._project.read
        for path in {*self._shown, *files}:
            wanted = files[path] if path in files else read(path)
            if wanted != read_inside(self.folder, path):
                replace_file(self.folder, path, wanted)
                self._built = ""
        self._shown = files
        if build and build != self._built:
            if (done := self._execute(build, _BUILD_SECONDS)).status != 0:
                raise SuiteError(f"the build does not finish:\n{end_of_output(done)}")
            self._built = build

    @property
    def graph(self) -> Graph:
        return self._project.graph.of_copy(self.folder, {*self._project.head, *self._shown})

    def run(self, tests: Sequence[str]) -> Results:
        if script := self._script(tests):
            return {tests[0]: self._run_script(tests[0], script)}
        return self._project.suites.run_tests(self.folder, tests)

    def trace(self, tests: Sequence[str]) -> tuple[TestRun, list[str]]:
        """A run that also records what the tests executed, and the files that they altered."""
        stamps = stamps_in(self.folder)
        if self._script(tests):
            run = TestRun(os.urandom(16).hex(), time.time(), list(self.run(tests).values()))
        else:
            run = self._project.suites.trace_files(self.folder, tests)
            named = [r for r in run.results if any(is_named(r, test) for test in tests)]
            run = replace(run, results=named or [r for r in run.failures if r.cause != "test"])
        return run, [path for path in changed_since(stamps, self.folder) if path in stamps]

    def command(self, tests: Sequence[str], build: str) -> str:
        """What a user types to run the tests."""
        script = self._script(tests)
        line = (
            shlex.join(script) if script else self._project.suites.rerun_command(self.folder, tests)
        )
        return f"({build}) && {line}" if build else line

    def _script(self, tests: Sequence[str]) -> list[str] | None:
        """The command for a file that is no test of any runner with a result for each test."""
        path = file_of(tests[0])
        if any(s.runner != "status" for s in self._project.suites.for_files(self.folder, [path])):
            return None
        first_line = (read_inside(self.folder, path) or b"").partition(b"\n")[0]
        if first_line.startswith(b"#!"):
            interpreter = first_line[2:].decode(errors="replace").split()
        else:
            interpreter = _INTERPRETERS.get(PurePosixPath(path).suffix, "").split()
        if interpreter and len(tests) > 1:
            raise SuiteError(f"{path} is run as a script, so it must be the only test")
        return [*interpreter, f"./{path}"] if interpreter else None

    def _run_script(self, test: str, command: list[str]) -> TestResult:
        done, path = self._execute(command, self._project.timeout), file_of(test)
        if done.status == 0:
            return TestResult(test, "passed", file=path)
        output = shown_output(done.stdout + done.stderr).replace(f"{self.folder}/", "")
        cause: Cause = "setup"
        if done.status is None:
            cause, output = "hang", f"{output}\nIt did not end within {self._project.timeout:g} s."
        elif _NOT_BUILT.search(output):
            cause = "load"
        elif done.status in (1, *_CRASHED) or done.status < 0:
            cause = "test"
        output = output.strip() or f"It ended with status {done.status}, and printed nothing."
        frames = project_frames(output, ProjectFiles(self.folder, self._project.files))
        message = "\n".join(output.splitlines()[-8:])
        return TestResult(
            test, "failed", message, frames, path, is_whole_command=True, cause=cause, output=output
        )

    def _execute(self, command: processes.Command, timeout: float) -> processes.Finished:
        project, folder = self._project, self.folder
        env = project.shared.environment(folder)
        return project.sandbox.run(command, cwd=folder, timeout=timeout, env=env, writable=[folder])
