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

    @property
    def is_error(self) -> bool:
        return self.subject == "<raises>"

    @property
    def is_result(self) -> bool:
        return self.subject == "<returns>"


@dataclass(frozen=True, slots=True, eq=False)
class Witness:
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
    witnesses: Sequence[Witness]
    passing: int  # how many passing tests were traced
