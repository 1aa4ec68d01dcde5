"""What a test runner must provide, and what it is given."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Protocol

from bug_hunter.core import git, processes
from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.terminal import without_colour
from bug_hunter.languages import family_of
from bug_hunter.redaction import redact_text
from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing.recording import Recorder
from bug_hunter.testing.results import Cause, Outcome, TestResult, shown_output
from bug_hunter.testing.runners.command_lines import join, split
from bug_hunter.testing.selection import Choice
from bug_hunter.testing.stack_traces import ProjectFiles, project_frames

REPORT, FILES = "{junit}", "{files}"  # placeholders in a command
DEFAULT_TIMEOUT_SECONDS = 1800.0
_LEAST_SECONDS = 30.0  # a busy machine must not look like a hang
_OUTPUT_SHOWN = 1500
# Its events, its progress and the compiler's warnings would crowd out the error.
_CARGO_NOISE = re.compile(
    r'^(?:\{"reason":|   Compiling |warning: .* generated \d+ warning).*\n?'
    r"|^warning: .*\n +--> (?:.+\n)+\n?",
    re.M,
)

Probe = Callable[[Sequence[str]], bool]  # whether a command succeeds in the user's checkout


class SuiteError(IncompleteError):
    """The tests gave no results, or not all: they hung, crashed or could not start."""

    results: Sequence[TestResult] = ()  # what is known all the same


class SuiteStoppedError(SuiteError):
    """The runner started, and ended before it had run every test."""


class MissingProgramError(SuiteError):
    """The runner is not on this machine."""


class SuiteTimeoutError(SuiteError):
    """The run was ended because its time was up."""


class Suite(NamedTuple):
    """Tests that one command runs."""

    runner: str  # a key of `RUNNERS`
    home: str = "."  # the folder that the command starts in
    command: str = ""  # empty for the runner's default
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    pass_env: tuple[str, ...] = ()
    build: str = ""  # a shell line that the project runs before its tests

    def within(self, seconds: float) -> "Suite":
        return self._replace(timeout=min(self.timeout, max(seconds, _LEAST_SECONDS)))


class Start(Protocol):
    """Runs a program to its end, in a sandbox or not."""

    def __call__(
        self, command: processes.Command, *, cwd: Path, timeout: float, env: Mapping[str, str]
    ) -> processes.Finished: ...


@dataclass(frozen=True)
class Invocation:
    """One run of a suite. Every runner starts its process through `execute`."""

    suite: Suite
    command: processes.Command  # for the whole suite
    folder: Path  # the copy
    root: Path  # the user's checkout
    choices: Sequence[Choice]  # from `home`; none means the whole suite
    env: Mapping[str, str]
    project_files: ProjectFiles
    report: Path  # where the runner may write its report
    cache: Path  # for an environment that later runs, in other copies, may use too
    start: Start
    recorder: Recorder

    @property
    def home(self) -> Path:
        return self.folder / self.suite.home

    def execute(
        self, command: processes.Command, env: Mapping[str, str] | None = None
    ) -> processes.Finished:
        """A string is a line for the shell."""
        env = env or self.env
        if not isinstance(command, str):
            command = [installed(command[0], env), *command[1:]]
        return self.start(command, cwd=self.home, timeout=self.suite.timeout, env=env)

    def compile(self, command: processes.Command) -> processes.Finished:
        """Under the limit for chosen tests, a first build would look like a hang."""
        patient = self.suite._replace(timeout=max(self.suite.timeout, DEFAULT_TIMEOUT_SECONDS))
        return replace(self, suite=patient).execute(command)

    def checked(self, done: processes.Finished, results: Iterable[TestResult]) -> list[TestResult]:
        """A command that failed while none of its tests did has not reported everything."""
        found = list(results)
        if done.status is None or (done.status and all(r.outcome != "failed" for r in found)):
            raise self.stopped(done, found)
        return found

    def stopped(self, done: processes.Finished, results: Sequence[TestResult] = ()) -> SuiteError:
        name = "the test command" if self.suite.runner == "junit" else self.suite.runner
        error = (
            SuiteTimeoutError(f"the tests did not end within {self.suite.timeout:.0f} s")
            if done.status is None
            else SuiteStoppedError(
                f"{name} stopped with status {done.status}: {end_of_output(done)}"
            )
        )
        error.results = results
        return error

    def not_loaded(self, done: processes.Finished) -> SuiteError:
        """For a build or an import that failed, so that no test could run."""
        output, files = for_people(done), dict.fromkeys(choice.file for choice in self.choices)
        failures = [result_of(f, "failed", output, self.project_files, f, "load") for f in files]
        return self.stopped(done, failures)


class Runner(Protocol):
    """A kind of test program. A subclass needs `run`, and overrides what else differs."""

    family: str = ""  # of the languages whose tests it runs
    program: str = "(?!)"  # a pattern for the words that start it, up to its arguments
    default_command: str = ""
    path_options: str = "(?!)"  # a pattern for the options whose value may look like a test's path
    finds_tests: bool = True  # else even the whole suite must be given as a list of files
    has_test_files: bool = True  # else a project may have tests and no test file
    reports_starts: bool = False  # after a time-out, its results say which test was running
    paths_from_top: bool = False  # else those in its results start at the suite's folder

    def recognises(self, command: str) -> bool:
        """Whether a command is one that this runner can read results from."""
        return self._program_length(split(command)[1]) > 0

    def covers(self, folder: Path, path: str) -> bool:
        """Whether this test file is of the kind that it runs."""
        return family_of(path) == self.family

    def finds_tests_in(self, folder: Path, path: str) -> bool:
        """Whether a file holds tests of its kind, although its path is not that of a test."""
        return False

    def is_set_up_in(self, folder: Path) -> bool:
        """Whether a package has settings of its own for it. If not, an outer package's count."""
        return True

    def detect(self, folder: Path) -> str:
        """The command that runs the tests of the package in `folder`, if they are this runner's."""
        return ""

    def locate(self, test: Choice, folder: Path, files: ProjectFiles) -> list[Choice]:
        """A test under the name that its result will have, if it was given in another way."""
        return []

    def command(self, configured: str, root: Path, home: str, probe: Probe) -> processes.Command:
        """What to start. A copy has no virtual environment, so an untracked path means `root`'s."""
        program, *rest = split(configured or self.default_command)[1]
        is_untracked = "/" in program and not git.ask(root / home, "ls-files", "--", program)
        return [str(root / home / program) if is_untracked else program, *rest]

    def narrowed(self, suite: Suite) -> Suite | None:
        """For when the project does not build as a whole: a suite that builds only chosen tests."""
        return None

    def select(self, words: Sequence[str], home: Path, choices: Sequence[Choice]) -> list[str]:
        """The command with which a user runs only these tests. Either all have a name, or none."""
        program, options, targets = self.parts(words, home)
        return [*program, *options, *(self.targets(home, choices) if choices else targets)]

    def rerun(
        self, suite: Suite, command: processes.Command, folder: Path, choices: Sequence[Choice]
    ) -> str:
        """The line that a user types in the suite's folder to run these tests."""
        return join(split(suite.command)[0], self.select(command, folder / suite.home, choices))

    def targets(self, home: Path, choices: Sequence[Choice]) -> list[str]:
        """The arguments that choose these tests."""
        return [as_argument(str(choice)) for choice in choices]

    def run(self, call: Invocation) -> Iterable[TestResult]:
        """Raises SuiteError unless it has the results of all the tests."""

    def read(self, report: Path, files: ProjectFiles) -> list[TestResult]:
        """The results in a report of this runner."""
        return []

    def parts(self, words: Sequence[str], home: Path) -> tuple[list[str], list[str], list[str]]:
        """A command's program, its options, and the files, folders or patterns that it runs."""
        length = self._program_length(words)
        options, targets, previous = list[str](), list[str](), ""
        for word in words[length:]:
            may_be_value = previous.startswith("-") and "=" not in previous
            is_path = "*" in word or "/" in word or os.path.exists(home / word)  # noqa: PTH110
            is_value = may_be_value and (not is_path or re.fullmatch(self.path_options, previous))
            (options if word.startswith("-") or is_value else targets).append(word)
            previous = word
        return list(words[:length]), options, targets

    def _program_length(self, words: Sequence[str]) -> int:
        lengths = range(1, len(words) + 1)
        return next((n for n in lengths if re.fullmatch(self.program, " ".join(words[:n]))), 0)


def result_of(
    test: str,
    outcome: Outcome,
    output: str,
    files: ProjectFiles,
    file: str = "",
    cause: Cause = "test",
    near: str = "",
) -> TestResult:
    """A test's result, with the message and the frames that its output holds."""
    if outcome != "failed":
        return TestResult(test, outcome, file=file)
    output = without_colour(output).strip()
    message = shown_output(re.split(r"\n +at ", output)[0])
    frames = project_frames(output, files, near or file)
    return TestResult(
        test, outcome, message, frames, file, cause=cause, output=shown_output(output)
    )


def without_options(words: Sequence[str], flags: str, with_value: str = "(?!)") -> list[str]:
    """Leaves out the options that these patterns match, which would clash with ours."""
    kept, rest = [], iter(words)
    for word in rest:
        if re.fullmatch(with_value, word):
            next(rest, None)
        elif not re.fullmatch(f"(?:{flags}|{with_value})(?:=.*)?", word):
            kept.append(word)
    return kept


def as_argument(path: str) -> str:
    return f"./{path}" if path.startswith(("-", "@", "+")) else path


def literal(text: str) -> str:
    """A pattern for this text that JavaScript and Go accept, and that people can still read."""
    return re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", text)


def shell_line(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def text_at(folder: Path, path: str) -> str:
    return (read_inside(folder, path) or b"").decode(errors="replace")


def folder_with(name: str, folder: Path, path: str) -> PurePosixPath | None:
    """The nearest folder above `path` that has a file called `name`."""
    return next((up for up in PurePosixPath(path).parents if (folder / up / name).is_file()), None)


def for_people(done: processes.Finished) -> str:
    lines = without_colour(done.stdout + done.stderr).splitlines()
    return _CARGO_NOISE.sub("", "\n".join(lines))


def end_of_output(done: processes.Finished) -> str:
    text = redact_text(for_people(done)).strip()
    end = text[-_OUTPUT_SHOWN:]
    return text if end == text else end.split("\n", 1)[-1]  # from the start of a line


def installed(program: str, env: Mapping[str, str]) -> str:
    if not (found := program if "/" in program else shutil.which(program, path=env.get("PATH"))):
        raise MissingProgramError(f"`{program}` is not installed, so the tests cannot run")
    return found
