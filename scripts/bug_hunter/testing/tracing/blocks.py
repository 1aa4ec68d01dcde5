"""Turning counts of executed blocks into the traces that the ranking reads."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import sub
from typing import NamedTuple

from bug_hunter.testing.results import Fact, Function, TestRun, TracedFailure, Traces

_OUTSIDE = -1  # stands for a function's entry or exit


@dataclass(frozen=True, eq=False)
class Body:
    """A function, with the first and last line of each of its blocks in the order of the text."""

    file: str
    line: int
    blocks: Sequence[tuple[int, int]]


Counts = Mapping[Body, Sequence[int]]  # how often one test ran each block of each function
_Step = tuple[Body, int, int]


class Covered(NamedTuple):
    whole: Counts
    # A failing test, cut at its checks: its set-up, parts that passed, and the part that failed.
    parts: Sequence[Counts] = ()

    @property
    def at_fault(self) -> Sequence[Counts]:
        """The set-up and the last part that ran any code, which later checks may only inspect."""
        return [*self.parts[:1], *[*filter(None, self.parts[1:])][-1:]] or [self.whole]

    @property
    def passed(self) -> Sequence[Counts]:
        return [*filter(None, self.parts[1:])][:-1]


def difference(later: Counts, earlier: Counts) -> Counts:
    """What ran in between."""
    changes = {}
    for body in later.keys() | earlier.keys():
        never = [0] * len(body.blocks)
        changes[body] = [*map(sub, later.get(body, never), earlier.get(body, never))]
    return {body: blocks for body, blocks in changes.items() if any(blocks)}


def with_traces(run: TestRun, covered: Mapping[str, Covered]) -> TestRun:
    """`covered` holds the tests that ended as they had in the first run."""
    failed = [each.id for each in run.failures if each.id in covered]
    failing = {test: covered[test] for test in failed if covered[test].whole}
    if not failing:
        return run
    passing = [each.whole for test, each in covered.items() if test not in failing]
    passing += [part for each in failing.values() for part in each.passed]
    ran = {body for each in failing.values() for body in each.whole}
    bodies = sorted(ran, key=lambda body: (body.file, body.line, body.blocks))
    index = {body: number for number, body in enumerate(bodies)}
    taken = {test: [_steps(p, index) for p in each.at_fault] for test, each in failing.items()}
    seen = {step for parts in taken.values() for part in parts for step in part}
    steps = sorted(seen, key=lambda step: (index[step[0]], *step[1:]))
    numbers = {step: number for number, step in enumerate(steps)}
    entered = Counter(body for counts in passing for body in counts)
    shared = Counter(step for counts in passing for step in _steps(counts, index))
    failures = []
    for test, each in failing.items():
        facts = frozenset(numbers[step] for part in taken[test] for step in part)
        late = frozenset(numbers[step] for step in taken[test][-1])
        calls = {
            index[body]: max(1, blocks[0])
            for counts in (each.whole, *each.at_fault)
            for body, blocks in counts.items()
            if body in index
        }
        failures.append(TracedFailure(test, facts, late, calls, depths={}, memoised={}))
    traces = Traces(
        functions=[Function(body.file, body.line, entered[body], ()) for body in bodies],
        facts=[Fact(index[step[0]], *_ends(*step), shared[step]) for step in steps],
        failures=failures,
        passing=len(passing),
    )
    results = [
        replace(each, lines=_lines(covered[each.id].whole)) if each.id in covered else each
        for each in run.results
    ]
    return replace(run, results=results, traces=traces)


def _steps(counts: Counts, wanted: Mapping[Body, int]) -> set[_Step]:
    return {(body, *jump) for body in counts.keys() & wanted for jump in _jumps(counts[body])}


def _jumps(counts: Sequence[int]) -> Iterator[tuple[int, int]]:
    """From each block that ran to the next. Where the count drops, some calls went past it."""
    ran = [block for block, count in enumerate(counts) if count]
    for place, (block, following) in enumerate(pairwise([_OUTSIDE, *ran, _OUTSIDE])):
        yield block, following
        if _OUTSIDE not in (block, following) and counts[following] < counts[block]:
            later = (other for other in ran[place:] if counts[other] > counts[following])
            yield block, next(later, _OUTSIDE)


def _ends(body: Body, start: int, end: int) -> tuple[int, int]:
    return (
        0 if start == _OUTSIDE else body.blocks[start][1],
        0 if end == _OUTSIDE else body.blocks[end][0],
    )


def _lines(counts: Counts) -> dict[str, set[int]]:
    lines: dict[str, set[int]] = {}
    for body in counts:
        lines.setdefault(body.file, set()).add(body.line)
    return lines
