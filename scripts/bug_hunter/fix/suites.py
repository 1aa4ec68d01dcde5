"""Running tests in a checkout, with a result for each."""

import os
import shlex
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from bug_hunter.core import git, processes
from bug_hunter.fix.borrowing import SharedDependencies
from bug_hunter.fix.config import Check
from bug_hunter.fix.runners import (
    DEFAULT_TIMEOUT_SECONDS,
    DRIVERS,
    FILES,
    REPORT,
    Runner,
    runners_for,
)
from bug_hunter.redaction import redact_text
from bug_hunter.testing.injected.bug_hunter_recorder import channel, settings
from bug_hunter.testing.recorded_run import assemble
from bug_hunter.testing.results import TestResult, TestRun, one_per_id
from bug_hunter.testing.scratch_pytest import SuiteError, project_pytest, run_pytest
from bug_hunter.testing.stack_traces import ProjectFiles, project_frames, without_colour

_ANY_PYTEST = "python -m pytest"  # as detection writes it: whichever Python has pytest
_CANNOT_RUN = (126, 127)  # as the shell reports it
_OUTPUT_SHOWN = 1500

Results = dict[str, TestResult]


class Suites:
    """Each way to run raises SuiteError unless the runner gave results."""

    def __init__(
        self,
        root: Path,
        borrowed: SharedDependencies,
        configured: Sequence[Check],
        step_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        self._root, self._borrowed, self.configured = root, borrowed, configured
        self._step_seconds = step_seconds

    def run_files(self, folder: Path, paths: Iterable[str]) -> Results:
        present = (path for path in paths if (folder / path).exists())
        by_runner = self._runners(folder, present)
        return {k: v for each in by_runner for k, v in self.run(folder, *each).items()}

    def trace_files(self, folder: Path, paths: Iterable[str]) -> TestRun:
        """Outcomes are those of a plain run. Under pytest, the recorder adds what each test ran."""
        started, key, results = time.time(), os.urandom(16).hex(), Results()
        with TemporaryDirectory(prefix="bug-hunter-", ignore_cleanup_errors=True) as scratch:
            options = {"root": str(folder), "folder": scratch, "key": key}
            for runner, files in self._runners(folder, paths):
                results |= self.run(folder, runner, files, options)
            logs = sorted(Path(scratch).glob(f"*{channel.SUFFIX}"))
            traced = assemble([list(channel.read(log, key)) for log in logs], started, 0)
        for seen in traced.results:
            if plain := results.get(seen.id):
                results[seen.id] = replace(plain, lines=seen.lines, frames=seen.frames)
        return replace(traced, results=list(results.values()))

    def run(
        self,
        folder: Path,
        runner: Runner,
        files: Sequence[str] = (),
        recorder: Mapping[str, object] | None = None,
    ) -> Results:
        """No files means the whole suite."""
        home = folder / runner.home
        env = self._borrowed.environment(folder, runner.home, runner.pass_env)
        inside = [PurePosixPath(path).relative_to(runner.home) for path in files]
        known = ProjectFiles(home, git.paths(home, "ls-files", "-z"))
        results: Iterable[TestResult]
        try:
            if runner.kind == "pytest":
                command = [*self.pytest_command(runner), *(f"./{path}" for path in inside)]
                env = settings.inject(env, recorder) if recorder else env
                original, timeout = self._root / runner.home, runner.timeout
                results = run_pytest(
                    command, home, original, known, timeout=timeout, env=env
                ).values()
            elif runner.kind == "status":
                results = [_by_status(runner, home, env, known)]
            else:
                results = self._by_report(runner, home, env, inside, known)
        except OSError as error:
            raise SuiteError(f"the tests cannot be started: {error}") from error
        placed = (_from_top(result, folder, runner.home) for result in results)
        return {result.id: result for result in placed}

    def _runners(self, folder: Path, paths: Iterable[str]) -> Iterator[tuple[Runner, list[str]]]:
        """A few test files get no more time than the step in which the agent ran them."""
        for runner, files in runners_for(folder, paths, self.configured).items():
            is_whole = runner.kind == "status" or DRIVERS[runner.kind].shell_line
            yield (runner if is_whole else runner.within(self._step_seconds)), files

    def pytest_command(self, runner: Runner) -> list[str]:
        is_default = runner.command in ("", _ANY_PYTEST)
        return self._default_pytest if is_default else self._words(runner.command)

    @cached_property
    def _default_pytest(self) -> list[str]:
        return project_pytest(self._root)

    def _by_report(
        self,
        runner: Runner,
        home: Path,
        env: Mapping[str, str],
        files: Sequence[PurePosixPath],
        known: ProjectFiles,
    ) -> Sequence[TestResult]:
        driver = DRIVERS[runner.kind]
        line = runner.command or driver.command
        results: list[TestResult] | None = None
        program: str
        with TemporaryDirectory(prefix="bug-hunter-") as scratch:
            report = Path(scratch, "report")
            command: processes.Command
            if driver.shell_line:
                program, command = runner.kind, driver.shell_line(line)
            else:
                program, *words = _filled(self._words(line), report, driver.targets(files))
                command = [_installed(program, env), *words]
            done = _finished(command, runner, home, env)
            if driver.read_output:
                results = list(driver.read_output(done.stdout, known))
            elif driver.read_report and report.exists():
                results = list(driver.read_report(report, known))
        if results is None or (done.status and all(each.outcome != "failed" for each in results)):
            raise SuiteError(f"{program} stopped with status {done.status}: {_tail(done)}")
        return one_per_id(results)

    def _words(self, command: str) -> list[str]:
        """A checkout has no virtual environment, so a path into one means the user's."""
        program, *rest = shlex.split(command, posix=os.name != "nt")
        is_users = "/" in program and not git.ask(self._root, "ls-files", "--", program)
        return [str(self._root / program) if is_users else program, *rest]


def passes(test: str, results: Mapping[str, TestResult]) -> bool:
    """A file that could not be loaded stands for the tests in it."""
    if test in results:
        return results[test].outcome == "passed"
    outcomes = {each.outcome for each in results.values() if each.file == test}
    return "passed" in outcomes and "failed" not in outcomes


def is_whole_command(test: str) -> bool:
    """The one result of a runner that is judged by its exit status."""
    return test.startswith("`")


def _from_top(result: TestResult, folder: Path, home: str) -> TestResult:
    """Ids that are the same in every checkout, with paths from the top of the project."""
    prefix = "" if home == "." else f"{home}/"
    test = result.id.replace(str(folder), "")  # a parameter may hold a path
    return replace(
        result,
        id=prefix + test if result.file and test.startswith(result.file) else test,
        file=result.file and prefix + result.file,
        frames=[frame._replace(file=prefix + frame.file) for frame in result.frames],
    )


def _installed(program: str, env: Mapping[str, str]) -> str:
    if not (found := program if "/" in program else shutil.which(program, path=env["PATH"])):
        raise SuiteError(f"`{program}` is not installed, so the tests cannot run")
    return found


def _filled(template: Sequence[str], report: Path, targets: Sequence[str]) -> Iterator[str]:
    for word in template:
        yield from targets if word == FILES else [word.replace(REPORT, str(report))]


def _finished(
    command: processes.Command, runner: Runner, home: Path, env: Mapping[str, str]
) -> processes.Finished:
    done = processes.run(command, cwd=home, timeout=runner.timeout, env=env)
    if done.status is None:
        raise SuiteError(f"the tests did not end within {runner.timeout:.0f} s")
    return done


def _tail(done: processes.Finished) -> str:
    lines = without_colour(done.stdout + done.stderr).splitlines()
    for_people = "\n".join(line for line in lines if not line.startswith('{"reason":'))  # cargo's
    return redact_text(for_people).strip()[-_OUTPUT_SHOWN:]


def _by_status(
    runner: Runner, home: Path, env: Mapping[str, str], known: ProjectFiles
) -> TestResult:
    done = _finished(runner.command, runner, home, env)
    name = redact_text(f"`{runner.command}` in {runner.home}").removesuffix(" in .")
    if done.status in _CANNOT_RUN:
        raise SuiteError(f"{name} cannot run: {_tail(done)}")
    if done.status == 0:
        return TestResult(name, "passed")
    return TestResult(name, "failed", _tail(done), project_frames(_tail(done), known))
