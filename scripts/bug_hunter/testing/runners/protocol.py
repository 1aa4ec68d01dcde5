"""What a test runner must provide, and what it is given."""

import os
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Protocol

from bug_hunter.core import git, processes
from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.terminal import without_colour
from bug_hunter.languages import family_of
from bug_hunter.redaction import redact_text
from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing.recording import Recorder
from bug_hunter.testing.results import Outcome, TestResult
from bug_hunter.testing.stack_traces import ProjectFiles, project_frames

REPORT, FILES = "{junit}", "{files}"  # placeholders in a command
DEFAULT_TIMEOUT_SECONDS = 1800.0
_LEAST_SECONDS = 30.0  # a busy machine must not look like a hang
_OUTPUT_SHOWN = 1500


class SuiteError(IncompleteError):
    """The tests gave no results: they hung, crashed or could not start."""


class SuiteStoppedError(SuiteError):
    """The runner started, and ended without results."""


class Suite(NamedTuple):
    """Tests that one command runs."""

    runner: str  # a key of `RUNNERS`
    home: str = "."  # the folder that the command starts in
    command: str = ""  # empty for the runner's default
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    pass_env: tuple[str, ...] = ()

    def within(self, seconds: float) -> "Suite":
        return self._replace(timeout=min(self.timeout, max(seconds, _LEAST_SECONDS)))


@dataclass(frozen=True)
class Invocation:
    """One run of a suite. Every runner starts its process through `execute`."""

    suite: Suite
    command: processes.Command
    home: Path  # the suite's folder in the copy
    original_home: Path  # the same folder in the user's checkout
    files: Sequence[PurePosixPath]  # from `home`; none means the whole suite
    env: Mapping[str, str]
    project_files: ProjectFiles
    report: Path  # where the runner may write its report
    recorder: Recorder | None = None  # for a runner that can trace

    def execute(
        self, *options: str, targets: Sequence[str] = (), env: Mapping[str, str] | None = None
    ) -> processes.Finished:
        """A shell line runs as it is. In a list, `targets` (or else the files) replace FILES."""
        command, env = self.command, env or self.env
        if not isinstance(command, str):
            targets = targets or [f"./{path}" for path in self.files]
            program, *words = self._filled([*command, *options], targets)
            command = [_installed(program, env), *words]
        done = processes.run(command, cwd=self.home, timeout=self.suite.timeout, env=env)
        if done.status is None:
            raise SuiteError(f"the tests did not end within {self.suite.timeout:.0f} s")
        return done

    def _filled(self, words: Sequence[str], targets: Sequence[str]) -> Iterator[str]:
        for word in words:
            yield from targets if word == FILES else [word.replace(REPORT, str(self.report))]

    def checked(self, done: processes.Finished, results: Iterable[TestResult]) -> list[TestResult]:
        """A command that failed while none of its tests did has not reported everything."""
        found = list(results)
        if done.status and all(result.outcome != "failed" for result in found):
            raise self.stopped(done)
        return found

    def stopped(self, done: processes.Finished) -> SuiteStoppedError:
        name = "the test command" if self.suite.runner == "junit" else self.suite.runner
        return SuiteStoppedError(f"{name} stopped with status {done.status}: {end_of_output(done)}")

    def result(
        self, test: str, outcome: Outcome, output: str, file: str = "", near: str = ""
    ) -> TestResult:
        """A test's result, with the message and the frames that its output holds."""
        if outcome != "failed":
            return TestResult(test, outcome, file=file)
        output = without_colour(output).strip()
        message = redact_text(output.partition("\n    at ")[0])
        frames = project_frames(output, self.project_files, near)
        return TestResult(test, outcome, message, frames, file)


class Runner(Protocol):
    """A kind of test program. A subclass needs `run`, and overrides what else differs."""

    family: str = ""  # of the languages whose tests it runs
    default_command: str = ""
    finds_tests: bool = True  # else even the whole suite must be given as a list of files
    takes_files: bool = True  # else it always runs the whole suite
    yields_to_project_command: bool = False  # a configured command wins over `detect`

    def recognises(self, command: str) -> bool:
        """Whether a configured command is one that this runner can read results from."""
        return False

    def covers(self, command: str, path: str) -> bool:
        """Whether a command that it recognised runs this test file."""
        return family_of(path) == self.family

    def detect(self, folder: Path, path: str) -> str | None:
        """The folder from which it runs this test file without any config. None if it does not."""
        return None

    def command(self, configured: str, root: Path) -> processes.Command:
        """What to start. A copy has no virtual environment, so an untracked path means `root`'s."""
        program, *rest = shlex.split(configured or self.default_command, posix=os.name != "nt")
        is_untracked = "/" in program and not git.ask(root, "ls-files", "--", program)
        return [str(root / program) if is_untracked else program, *rest]

    def run(self, call: Invocation) -> Iterable[TestResult]:
        """The results, with paths from the suite's folder. Raises SuiteError if there are none."""


def files_above(name: str, folder: Path, path: str) -> dict[str, bytes]:
    """The files called `name` in the folders above `path`, by their folder, nearest first."""
    texts = {str(up): read_inside(folder, str(up / name)) for up in PurePosixPath(path).parents}
    return {home: text for home, text in texts.items() if text is not None}


def end_of_output(done: processes.Finished) -> str:
    lines = without_colour(done.stdout + done.stderr).splitlines()
    for_people = "\n".join(line for line in lines if not line.startswith('{"reason":'))  # cargo's
    return redact_text(for_people).strip()[-_OUTPUT_SHOWN:]


def _installed(program: str, env: Mapping[str, str]) -> str:
    if not (found := program if "/" in program else shutil.which(program, path=env.get("PATH"))):
        raise SuiteError(f"`{program}` is not installed, so the tests cannot run")
    return found
