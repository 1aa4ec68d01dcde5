"""Running chosen tests in a copy of a project, with a result for each."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from bug_hunter.core.processes import Command, scratch_folder
from bug_hunter.testing.recording import Recorder, start_recorder
from bug_hunter.testing.results import Results, TestResult, TestRun, one_per_id
from bug_hunter.testing.runners import RUNNERS, suites_for
from bug_hunter.testing.runners.protocol import (
    DEFAULT_TIMEOUT_SECONDS,
    Invocation,
    Suite,
    SuiteError,
)
from bug_hunter.testing.stack_traces import ProjectFiles

# From a copy, the suite's folder in it, and the variables that the suite asks to be passed on.
Environment = Callable[[Path, str, Sequence[str]], Mapping[str, str]]


class Suites:
    """The tests of the project at `root`. Each way to run raises SuiteError if it gets no results.

    `file_seconds` limits a run of a few files, which needs less time than the whole suite.
    """

    def __init__(
        self,
        root: Path,
        environment: Environment,
        configured: Sequence[Suite] = (),
        file_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        self.configured = configured
        self._root, self._environment, self._file_seconds = root, environment, file_seconds
        self._commands: dict[tuple[str, str], Command] = {}

    def for_files(self, folder: Path, paths: Iterable[str]) -> dict[Suite, list[str]]:
        """The test files among `paths`, by the suite that runs them."""
        return suites_for(folder, paths, self.configured)

    def command_of(self, suite: Suite) -> Command:
        """Cached, because a runner may start programs to find it."""
        key = suite.runner, suite.command
        if key not in self._commands:
            self._commands[key] = RUNNERS[suite.runner].command(suite.command, self._root)
        return self._commands[key]

    def run_files(
        self, folder: Path, paths: Iterable[str], recorder: Recorder | None = None
    ) -> Results:
        results = Results()
        present = (path for path in paths if (folder / path).exists())
        for suite, files in self.for_files(folder, present).items():
            is_partial = RUNNERS[suite.runner].takes_files
            limited = suite.within(self._file_seconds) if is_partial else suite
            results |= self.run(folder, limited, files, recorder)
        return results

    def trace_files(self, folder: Path, paths: Iterable[str]) -> TestRun:
        """Outcomes are those of a plain run. A runner that can trace adds what each test ran."""
        with start_recorder(folder) as recorder:
            results = self.run_files(folder, paths, recorder)
            run = recorder.read(status=0)
        for traced in run.results:
            if plain := results.get(traced.id):
                results[traced.id] = replace(plain, lines=traced.lines, frames=traced.frames)
        return replace(run, results=list(results.values()))

    def run(
        self,
        folder: Path,
        suite: Suite,
        files: Sequence[str] = (),
        recorder: Recorder | None = None,
    ) -> Results:
        """No files means the whole suite."""
        home = folder / suite.home
        with scratch_folder() as scratch:
            call = Invocation(
                suite=suite,
                command=self.command_of(suite),
                home=home,
                original_home=self._root / suite.home,
                files=[PurePosixPath(path).relative_to(suite.home) for path in files],
                env=self._environment(folder, suite.home, suite.pass_env),
                project_files=ProjectFiles(home, _files_in(home)),
                report=scratch / "report",
                recorder=recorder,
            )
            try:
                results = RUNNERS[suite.runner].run(call)
            except OSError as error:
                raise SuiteError(f"the tests cannot be started: {error}") from error
        portable = (_portable(result, folder, suite.home) for result in results)
        return {result.id: result for result in one_per_id(portable)}


def _files_in(home: Path) -> Iterator[str]:
    """A copy holds only the project's files, and need not be a git checkout."""
    for parent, folders, names in os.walk(home):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        inside = f"{Path(parent).relative_to(home).as_posix()}/".removeprefix("./")
        yield from (inside + name for name in names)


def _portable(result: TestResult, folder: Path, home: str) -> TestResult:
    """The result as it would be in any copy, with paths from the top of the project."""
    prefix = "" if home == "." else f"{home}/"
    test = result.id.replace(str(folder), "")  # a parameter may hold a path
    return replace(
        result,
        id=prefix + test if result.file and test.startswith(result.file) else test,
        message=result.message.replace(f"{folder}{os.sep}", ""),
        file=result.file and prefix + result.file,
        frames=[frame._replace(file=prefix + frame.file) for frame in result.frames],
    )
