"""What tracing showed about a run's failures. It serves to rank causes, and is never stored."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple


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


class Trial(NamedTuple):
    """One small change to a function, and what it did to a failing test."""

    function: int
    line: int
    change: str  # negate, skip or bypass
    effect: str  # passes, differs, breaks or none
    aim: float  # 0 to 1: how much of the effect fell on the part of the result that was wrong
    test: str
    fixed: Sequence[int] = (0, 0)  # failing tests that then passed, of those tried
    held: Sequence[int] = (0, 0)  # passing tests that still passed, of those tried


@dataclass(frozen=True, slots=True)
class Witness:
    """A failing test that failed again under the tracer."""

    test: str
    facts: Sequence[int]  # in the order in which they first held
    late: Set[int]  # facts that first held after the test's earlier checks had passed
    apart: Set[int]  # rare facts that the most similar passing tests lack
    calls: Mapping[int, int]
    callers: Mapping[int, int]  # the first caller of each function
    depths: Mapping[int, int]  # fewest calls between the test and each function
    memoised: Mapping[int, int | None]  # functions that a repeat did not enter, with their callers
    roles: Mapping[str, Set[int]]  # what functions did with the text that differs
    difference: str


@dataclass(frozen=True, slots=True)
class Traces:
    functions: Sequence[Function]
    facts: Sequence[Fact]
    witnesses: Sequence[Witness]
    trials: Sequence[Trial]
    passing: int  # how many passing tests were traced
