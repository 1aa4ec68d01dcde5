"""Running a proof's tests in the sandbox, on one version of the code after another."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bug_hunter.core.patches import Files
from bug_hunter.graph import Graph
from bug_hunter.proofs.project import Project, changed_since, stamps_in
from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing.checkout import replace_file
from bug_hunter.testing.results import Results, TestRun
from bug_hunter.testing.runners.protocol import SuiteError, end_of_output
from bug_hunter.testing.selection import is_named
from bug_hunter.testing.suites import Suites

_BUILD_SECONDS = 1800.0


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
        paths, self._shown = {*self._shown, *files}, files
        for path in filter(self._differs, paths):
            replace_file(self.folder, path, self._wanted(path))
            self._built = ""
            with suppress(OSError):  # a new script is deleted for the base, and comes back
                if (target := self.folder / path) == target.resolve():
                    shutil.copymode(self._project.root / path, target)
        if build and build != self._built:
            project, folder = self._project, self.folder
            env = project.shared.environment(folder)
            done = project.sandbox.run(
                build, cwd=folder, timeout=_BUILD_SECONDS, env=env, writable=[folder]
            )
            if done.status != 0:
                raise SuiteError(f"the build does not finish:\n{end_of_output(done)}")
            self._built = build

    @property
    def graph(self) -> Graph:
        return self._project.graph.of_copy(self.folder, {*self._project.head, *self._shown})

    def run(self, tests: Sequence[str], seconds: float | None = None) -> Results:
        return self._suites(tests).run_tests(self.folder, tests, seconds=seconds)

    def trace(self, tests: Sequence[str]) -> tuple[TestRun, list[str]]:
        """A run that also records what the tests executed, and the files that they altered."""
        stamps = stamps_in(self.folder)
        run = self._suites(tests).trace_files(self.folder, tests)
        named = [r for r in run.results if any(is_named(r, test) for test in tests)]
        unrun = [r for r in run.failures if r.cause != "test" or r.is_whole_command]
        # A new time alone is no change: the sandbox touches every file of a Cargo project.
        touched = (path for path in changed_since(stamps, self.folder) if path in stamps)
        return replace(run, results=named or unrun), list(filter(self._differs, touched))

    def command(self, tests: Sequence[str], build: str) -> str:
        """What a user types to run the tests."""
        return self._suites(tests, build).rerun_command(self.folder, tests)

    def _wanted(self, path: str) -> bytes | None:
        return self._shown[path] if path in self._shown else self._project.read(path)

    def _differs(self, path: str) -> bool:
        return self._wanted(path) != read_inside(self.folder, path)

    def _suites(self, tests: Sequence[str], build: str = "") -> Suites:
        return self._project.suites.for_proof(self.folder, tests, build)
