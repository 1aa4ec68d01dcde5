"""What one run of a project's tests showed. Files are relative to the project, with `/`."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, NamedTuple

_PLACE = " · in "
_MOST_OUTPUT = 6000
_MOST_READ = 50 * _MOST_OUTPUT  # redacted before the last cut, so that it splits no secret


class Function(NamedTuple):
    """A function as Python ran it. Other records name it by its position in `Traces.functions`."""

    file: str
    line: int
    passes: int  # traced passing tests that entered it
    ignored: Sequence[str]  # parameters that its body never reads


class Fact(NamedTuple):
    """A step between lines (12, 14; 0 is entry or exit), or a value's shape ("strict", "True")."""

    function: int
    subject: int | str
    detail: int | str
    passes: float  # traced passing tests in which it held

    @property
    def is_step(self) -> bool:
        return isinstance(self.subject, int)

    @property
    def is_error(self) -> bool:
        return self.subject == "<raises>"

    @property
    def is_result(self) -> bool:
        return self.subject == "<returns>"


@dataclass(frozen=True, slots=True, eq=False)
class TracedFailure:
    """A failing test that failed again under the tracer."""

    test: str
    facts: Set[int]
    late: Set[int]  # facts that first held after the test's earlier checks had passed
    calls: Mapping[int, int]
    depths: Mapping[int, int]  # fewest calls between the test and each function
    memoised: Mapping[int, int | None]  # functions that a repeat did not enter, with their callers


@dataclass(frozen=True, slots=True)
class Traces:
    functions: Sequence[Function]
    facts: Sequence[Fact]
    failures: Sequence[TracedFailure]
    passing: int  # how many passing tests were traced

    @property
    def witnesses(self) -> Sequence[TracedFailure]:
        return self.failures


Outcome = Literal["passed", "failed", "skipped", "flaky"]
# How a failure came about. "test": the test itself ran and failed. "load": it could not be
# imported, collected or compiled. "setup": a fixture or hook failed. "hang": it ran out of time.
Cause = Literal["test", "load", "setup", "hang"]
Lines = Mapping[str, Set[int]]


class Frame(NamedTuple):
    file: str
    line: int
    function: str


class Call(NamedTuple):
    """A call seen at run time: the line that made it, and a line of the function it entered."""

    caller_file: str
    caller_line: int
    callee_file: str
    callee_line: int


class Origin(NamedTuple):
    """Where in a repository tests ran. Names are hashed, and empty without git."""

    head: str = ""
    branch: str = ""  # empty if HEAD was detached
    worktree: str = ""  # empty for the main one


@dataclass(frozen=True, slots=True)
class TestResult:
    """One test, or one file that could not be collected. The message is redacted."""

    __test__: ClassVar[bool] = False

    id: str
    outcome: Outcome
    message: str = ""
    frames: Sequence[Frame] = ()  # the project's frames only, innermost last
    file: str = ""
    # At least one line of each function that the test ran. Empty if it was not traced.
    lines: Lines = field(default_factory=dict)
    copies: int = 1  # how many tests of this name ran; the outcome is the worst of theirs
    # Its package, its suites and its file, as far as the report gives them. They tell it from
    # other tests with the same id.
    place: tuple[str, ...] = ()
    is_whole_command: bool = False  # it stands for a command's exit status, not for one test
    # When a test runner wrote the report that holds it; 0 if unknown.
    reported_at: float = field(default=0, compare=False)
    cause: Cause = field(default="test", compare=False)  # only a failure has one
    output: str = field(default="", compare=False)  # the whole failure, from `shown_output`
    # A file of the project that the run took from outside the copy under test, if one is known.
    outside_code: str = field(default="", compare=False)


Results = dict[str, TestResult]  # by id


@dataclass(frozen=True, slots=True)
class TestRun:
    __test__: ClassVar[bool] = False

    id: str
    started: float  # seconds since the epoch
    results: Sequence[TestResult]
    exit_status: int = 0
    edges: Set[Call] = frozenset()
    # Why the results may not be the whole story, such as a crash. Such a run is never green.
    problem: str = ""
    # For a run that waited to be stored: the graph's hash of each file, as it was then.
    sources: Mapping[str, str] = field(default_factory=dict)
    traces: Traces | None = field(default=None, repr=False)
    # Stands for the interpreter and its installed packages. Empty if they are not known.
    environment: str = ""
    origin: Origin | None = None  # for a run that waited to be stored

    @property
    def failures(self) -> list[TestResult]:
        return [result for result in self.results if result.outcome == "failed"]


def passes(test: str, results: Mapping[str, TestResult], *, or_loads: bool = False) -> bool:
    """Whether a test passed. The id of a file that once failed to load stands for its tests.

    With `or_loads`, it is enough that such a file loads, whatever its tests do.
    """
    if test in results:
        return results[test].outcome == "passed"
    outcomes = {each.outcome for each in results.values() if each.file == test}
    return bool(outcomes) if or_loads else "passed" in outcomes and "failed" not in outcomes


def one_per_id(results: Iterable[TestResult]) -> list[TestResult]:
    """Tests that share a name are one result, so that none passes in the place of another."""
    precedence = ("skipped", "passed", "flaky", "failed")
    groups: dict[str, list[TestResult]] = {}
    for result in results:
        groups.setdefault(result.id, []).append(result)
    return [
        replace(
            max(group, key=lambda each: precedence.index(each.outcome)),
            copies=sum(each.copies for each in group if each.outcome != "skipped"),
        )
        if len(group) > 1
        else group[0]
        for group in groups.values()
    ]


def shown_output(text: str) -> str:
    """A failure's output for people: redacted, and without its middle if it is long."""
    from bug_hunter.redaction import redact_text  # slow to load, and hooks import this module

    return _both_ends(redact_text(_both_ends(text.strip(), _MOST_READ)), _MOST_OUTPUT)


def _both_ends(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[: size // 2]}\n[...]\n{text[-size // 2 :]}"


def title_of(test: str) -> str:
    """An id without the place that `with_place` added."""
    return test.partition(_PLACE)[0]


def with_place(result: TestResult) -> TestResult:
    """The result under an id that other tests with its title do not have."""
    from bug_hunter.redaction import redact_text  # slow to load, and hooks import this module

    place = redact_text(" ".join(filter(None, result.place)))
    return replace(result, id=f"{result.id}{_PLACE}{place}")
