"""Running chosen tests in a copy of a project, with a result for each."""

import copy
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from string import Template
from tempfile import TemporaryDirectory

from bug_hunter.core import processes
from bug_hunter.core.processes import Command, Finished, scratch_folder
from bug_hunter.testing.recording import Recorder, start_recorder
from bug_hunter.testing.results import Results, TestResult, TestRun, one_per_id
from bug_hunter.testing.runners import RUNNERS, other_setups, suites_for
from bug_hunter.testing.runners.command_lines import split
from bug_hunter.testing.runners.protocol import (
    DEFAULT_TIMEOUT_SECONDS,
    FILES,
    Invocation,
    Suite,
    SuiteError,
    SuiteTimeoutError,
)
from bug_hunter.testing.runners.scripts import is_program, script_command
from bug_hunter.testing.sandbox import Sandbox
from bug_hunter.testing.sandbox.caches import BuildCaches
from bug_hunter.testing.selection import Choice, is_named
from bug_hunter.testing.stack_traces import ProjectFiles

# From a copy, the suite's folder in it, and the variables that the suite asks to be passed on.
Environment = Callable[[Path, str, Sequence[str]], Mapping[str, str]]

_PROBE_SECONDS = 30


class Suites:
    """The tests of the project at `root`. Each way to run raises SuiteError if it gets no results.

    `file_seconds` limits a run of chosen tests, which needs less time than the whole suite.
    """

    def __init__(
        self,
        root: Path,
        environment: Environment,
        configured: Sequence[Suite] = (),
        file_seconds: float = DEFAULT_TIMEOUT_SECONDS,
        sandbox: Sandbox | None = None,
    ) -> None:
        self.configured = configured
        self._root, self._environment, self._file_seconds = root, environment, file_seconds
        self._sandbox, self._build = sandbox, ""
        self._commands: dict[tuple[str, str, str], Command] = {}
        self._setups: dict[tuple[Suite, str], Suite] = {}  # what a file turned out to need
        self._cache = TemporaryDirectory(prefix="bug-hunter-", ignore_cleanup_errors=True)
        self._builds = BuildCaches(Path(self._cache.name))

    def for_proof(self, folder: Path, tests: Sequence[str], build: str = "") -> "Suites":
        """With `build` before each run. A test that no runner can single out runs as a script."""
        suites = copy.copy(self)
        suites._build = build
        for path in dict.fromkeys(Choice.parse(test).file for test in tests):
            own = {} if is_program(folder, path) else self.for_files(folder, [path])
            has_runner = any(each.runner != "status" or FILES in each.command for each in own)
            if not has_runner and script_command(folder, path):
                suites.configured = [*suites.configured, Suite("script", command=path)]
        return suites

    def for_files(
        self, folder: Path, paths: Iterable[str], *, are_tests: bool = False
    ) -> dict[Suite, list[str]]:
        """The test files among `paths`, by the suite that runs them."""
        found = suites_for(folder, paths, self.configured, are_tests=are_tests)
        return {self._with_build(suite): files for suite, files in found.items()}

    def _with_build(self, suite: Suite) -> Suite:
        if not self._build:
            return suite
        top = shlex.quote(os.path.relpath(".", suite.home))
        build = f"({self._build})" if top == "." else f"(cd {top} && {self._build})"
        return suite._replace(build=" && ".join(filter(None, [build, suite.build])))

    def command_of(self, suite: Suite) -> Command:
        """Cached, because a runner may start programs to find it."""
        key = suite.runner, suite.command, suite.home
        if key not in self._commands:
            runner = RUNNERS[suite.runner]
            self._commands[key] = runner.command(suite.command, self._root, suite.home, self._probe)
        return self._commands[key]

    def run_tests(
        self, folder: Path, tests: Iterable[str], *, seconds: float | None = None
    ) -> Results:
        """Only these files and `file::name`s, and whatever kept them from running."""
        results = Results()
        for suite, choices in self._grouped(folder, tests, are_tests=True):
            results |= _meant(self._run_chosen(folder, suite, choices, seconds), choices)
        return results

    def run_files(
        self,
        folder: Path,
        paths: Iterable[str],
        recorder: Recorder | None = None,
        *,
        seconds: float | None = None,
    ) -> Results:
        """The tests among `paths`, with any others that their runner runs along with them."""
        results = Results()
        for suite, choices in self._grouped(folder, paths, are_tests=False):
            results |= self._run_chosen(folder, suite, choices, seconds, recorder)
        return results

    def trace_files(
        self, folder: Path, paths: Iterable[str], *, seconds: float | None = None
    ) -> TestRun:
        """Outcomes are those of a plain run. A runner that can trace adds what each test ran."""
        with start_recorder(folder) as recorder:
            results = self.run_files(folder, paths, recorder, seconds=seconds)
            run = recorder.read(status=0)
        return replace(run, results=list(results.values()))

    def run(self, folder: Path, suite: Suite, files: Sequence[str] = ()) -> Results:
        """No files means the whole suite."""
        return self._run(folder, suite, [Choice(file) for file in files])

    def rerun_command(self, folder: Path, tests: Iterable[str], *, in_copy: bool = False) -> str:
        """The shell line that runs these tests of `folder`, in the user's checkout or in a copy."""
        lines = []
        for suite, choices in self._grouped(folder, tests, are_tests=True):
            own = _from_home(choices, suite)
            line = RUNNERS[suite.runner].rerun(suite, self.command_of(suite), folder, own)
            if not in_copy:
                line = line.replace(f"{self._root / suite.home}{os.sep}", "")
            elif RUNNERS[suite.runner].family == "python":  # or an editable install would win
                places = self._variables(folder, suite)["PYTHONPATH"].split(os.pathsep)
                near = (os.path.relpath(p, folder / suite.home) for p in places)
                line = f"PYTHONPATH={shlex.quote(os.pathsep.join(near))} {line}"
            line = " && ".join(filter(None, [suite.build, line]))
            lines.append(line if suite.home == "." else f"(cd {shlex.quote(suite.home)} && {line})")
        return " && ".join(lines)

    def _grouped(
        self, folder: Path, tests: Iterable[str], *, are_tests: bool
    ) -> Iterator[tuple[Suite, list[Choice]]]:
        """Whole files run apart from named tests, since a runner applies names to all its files."""
        files = _Files(folder)
        given = (Choice.parse(test.removeprefix(f"{folder}/")) for test in tests)
        choices = dict.fromkeys(each for test in given for each in files.locate(test))
        whole = [choice.file for choice in choices if not choice.name]
        named = [choice for choice in choices if choice.file not in whole]
        for suite, paths in self.for_files(folder, whole, are_tests=are_tests).items():
            yield self._setups.get((suite, paths[0]), suite), [Choice(path) for path in paths]
        paths = [choice.file for choice in named]
        for suite, own in self.for_files(folder, paths, are_tests=True).items():
            chosen = [choice for choice in named if choice.file in own]
            yield self._setups.get((suite, own[0]), suite), chosen

    def _run_chosen(
        self,
        folder: Path,
        suite: Suite,
        choices: Sequence[Choice],
        seconds: float | None,
        recorder: Recorder | None = None,
    ) -> Results:
        """Only a run tells which of a package's configs includes a file, and what can be built."""
        attempt = partial(
            self._attempt, folder, choices=choices, seconds=seconds, recorder=recorder
        )
        key, results = (suite, choices[0].file), attempt(suite)
        if not results:
            for other in other_setups(folder, suite):
                if results := attempt(other):
                    self._setups[key] = other
                    break
        elif key not in self._setups and (narrow := RUNNERS[suite.runner].narrowed(suite)):
            # The choice is kept, or the two sides of a change could be built in different ways.
            if _is_loaded(results):
                self._setups[key] = suite
            elif not any(each.file in each.output for each in results.values()):
                self._setups[key], results = narrow, attempt(narrow)
        return results

    def _attempt(
        self,
        folder: Path,
        suite: Suite,
        choices: Sequence[Choice],
        seconds: float | None,
        recorder: Recorder | None,
    ) -> Results:
        """A hang, a crash or a failed build is a result of the tests that were asked for."""
        runner = RUNNERS[suite.runner]
        if seconds is not None:
            suite = suite._replace(timeout=seconds)
        elif runner.has_test_files or (runner.family and choices[0].name):
            suite = suite.within(self._file_seconds)
        try:
            results = self._run(folder, suite, choices, recorder)
        except SuiteError as error:
            results = {result.id: result for result in error.results}
            if isinstance(error, SuiteTimeoutError):
                results |= _unfinished(results, choices, suite, str(error))
            if not (choices[0].name or any(each.outcome == "failed" for each in results.values())):
                raise
            if all(each.outcome != "failed" for each in results.values()):
                results = {}
        if choices[0].name and all(
            r.outcome == "skipped" for r in _meant(results, choices).values()
        ):
            # The runner did not know the name, as with a test inside another test.
            files = list(dict.fromkeys(Choice(choice.file) for choice in choices))
            return self._attempt(folder, suite, files, seconds, recorder)
        return results

    def _run(
        self,
        folder: Path,
        suite: Suite,
        choices: Sequence[Choice],
        recorder: Recorder | None = None,
    ) -> Results:
        runner, home = RUNNERS[suite.runner], folder / suite.home
        with ExitStack() as stack:
            scratch = stack.enter_context(scratch_folder())
            recorder = recorder or stack.enter_context(start_recorder(folder, seconds=0))
            cache = Path(self._cache.name, "environments").resolve()
            cache.mkdir(exist_ok=True)
            call = Invocation(
                suite=suite,
                command=self.command_of(suite),
                folder=folder,
                root=self._root,
                choices=_from_home(choices, suite),
                env=self._variables(folder, suite),
                project_files=ProjectFiles(home, files_in(home)),
                report=scratch / "report",
                cache=cache,
                start=partial(self._start, [folder, scratch, recorder.folder, cache]),
                recorder=recorder,
            )
            portable = partial(self._portable, folder, "." if runner.paths_from_top else suite.home)
            try:
                if suite.build and (built := call.compile(suite.build)).status != 0:
                    raise call.not_loaded(built)
                results = runner.run(call)
            except OSError as error:
                raise SuiteError(f"the tests cannot be started: {error}") from error
            except SuiteError as error:
                error.results = portable(error.results)
                raise
        return {result.id: result for result in portable(results)}

    def _variables(self, folder: Path, suite: Suite) -> dict[str, str]:
        env = dict(self._environment(folder, suite.home, suite.pass_env))
        known = env | {"PWD": str(folder / suite.home)}
        is_shell_line = not RUNNERS[suite.runner].family  # then the shell sets them
        own = {} if is_shell_line else split(suite.command)[0]
        return env | {name: Template(value).safe_substitute(known) for name, value in own.items()}

    def _start(
        self,
        writable: Sequence[Path],
        command: Command,
        *,
        cwd: Path,
        timeout: float,
        env: Mapping[str, str],
    ) -> Finished:
        if self._sandbox:
            return self._sandbox.run(command, cwd=cwd, timeout=timeout, env=env, writable=writable)
        copies = [folder for folder in writable[:1] if folder != self._root]
        with self._builds.lent(cwd, copies) as loan:
            cargo = {name: path for name, path in loan.variables.items() if name != "GOCACHE"}
            return processes.run(command, cwd=cwd, timeout=timeout, env={**env, **cargo})

    def _probe(self, command: Sequence[str]) -> bool:
        with suppress(OSError), scratch_folder() as empty:
            done = self._start([empty], command, cwd=empty, timeout=_PROBE_SECONDS, env=os.environ)
            return done.status == 0
        return False

    def _portable(self, folder: Path, home: str, results: Iterable[TestResult]) -> list[TestResult]:
        found = list(results)
        outside = next(self._original_files(folder, found), "")
        return one_per_id(_portable(result, folder, home, outside) for result in found)

    def _original_files(self, folder: Path, results: Iterable[TestResult]) -> Iterator[str]:
        """Files that a stack trace shows to have run in the user's checkout, not in the copy."""
        frame = re.compile(rf"{re.escape(str(self._root))}/([^\s:()\"']+)(?::|\", line )\d")
        for path in (path for result in results for path in frame.findall(result.output)):
            is_twin = "node_modules" not in path and (folder / path).exists()
            if is_twin and not (self._root / path).resolve().is_relative_to(folder):
                yield str(self._root / path)


class _Files:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def locate(self, test: Choice) -> list[Choice]:
        """Nothing if the project has no such file."""
        if not test.name and self._has(test.file):
            return [test]
        found = (runner.locate(test, self._folder, self._index) for runner in RUNNERS.values())
        return [each for each in next(filter(None, found), [test]) if self._has(each.file)]

    def _has(self, file: str) -> bool:
        with suppress(OSError, ValueError):  # a name that no file could have
            return not re.search(r"^/|(?:^|/)\.\./", file) and (self._folder / file).is_file()
        return False

    @cached_property
    def _index(self) -> ProjectFiles:
        return ProjectFiles(self._folder, files_in(self._folder))


def files_in(home: Path) -> Iterator[str]:
    """A copy holds only the project's files, and need not be a git checkout."""
    for parent, folders, names in os.walk(home):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        inside = f"{Path(parent).relative_to(home).as_posix()}/".removeprefix("./")
        yield from (inside + name for name in names)


def _from_home(choices: Iterable[Choice], suite: Suite) -> list[Choice]:
    return [c._replace(file=str(PurePosixPath(c.file).relative_to(suite.home))) for c in choices]


def _meant(results: Results, choices: Sequence[Choice]) -> Results:
    """A failure outside a test stands for the chosen tests if it kept them from running."""
    named = {
        test: result
        for test, result in results.items()
        if result.is_whole_command or any(is_named(result, str(choice)) for choice in choices)
    }
    ran = [result for result in named.values() if result.outcome != "skipped"]
    if all(any(is_named(result, str(choice)) for result in ran) for choice in choices):
        return named
    if not any(result.file or result.outcome == "failed" for result in results.values()):
        return results  # a JUnit report need not say which file a test is in
    return named | {
        test: result
        for test, result in results.items()
        if result.outcome == "failed"
        and (result.cause != "test" or not result.file or result.id == result.file)
    }


def _is_loaded(results: Results) -> bool:
    return any(each.cause != "load" for each in results.values())


def _unfinished(results: Results, choices: Sequence[Choice], suite: Suite, why: str) -> Results:
    """After a time-out, the failures of chosen tests that the runner has not named itself."""
    if any(result.cause == "hang" for result in results.values()):
        return {}
    never_began = RUNNERS[suite.runner].reports_starts and not results
    failure = TestResult("", "failed", why, cause="load" if never_began else "hang", output=why)
    return {str(choice): replace(failure, id=str(choice), file=choice.file) for choice in choices}


def _portable(result: TestResult, folder: Path, home: str, outside: str) -> TestResult:
    """The result as it would be in any copy, with paths from the top of the project."""
    prefix = "" if home == "." else f"{home}/"
    test = result.id.replace(str(folder), "")  # a parameter may hold a path
    inside = re.compile(f"(?:file://)?{re.escape(f'{folder}{os.sep}')}")
    return replace(
        result,
        id=prefix + test if result.file and test.startswith(result.file) else test,
        message=inside.sub("", result.message),
        output=inside.sub("", result.output),
        file=result.file and prefix + result.file,
        frames=[frame._replace(file=prefix + frame.file) for frame in result.frames],
        outside_code=result.outside_code or outside,
    )
