"""Saying why a function is suspect, and where in it. No value from the tests is repeated."""

import math
from collections.abc import Iterator

from bug_hunter.memory.localize.signals import Group, Signals
from bug_hunter.memory.localize.spectrum import Candidate

# A signal is given as a reason from this strength.
NOTABLE = 0.5


def _innermost_line(group: Group, candidate: Candidate) -> int | None:
    ends = (failure.frames[-1] for failure in group.failures if failure.frames)
    return next((frame.line for frame in ends if candidate.holds(frame)), None)


def suspect_line(group: Group, candidate: Candidate) -> int:
    """Where it raised, or else the step most peculiar to the failures."""
    if line := _innermost_line(group, candidate):
        return line
    step = group.spectrum.best_step(candidate)
    lines = () if step is None else group.spectrum.facts[step][1:3][::-1]
    return next((int(line) for line in lines if line), candidate.node.start)


def reasons(group: Group, candidate: Candidate, signals: Signals) -> list[str]:
    return [f"{why[0].upper()}{why[1:]}." for why in _reasons(group, candidate, signals)]


def _reasons(group: Group, candidate: Candidate, signals: Signals) -> Iterator[str]:
    if line := _innermost_line(group, candidate):
        yield f"the error was raised on line {line}"
    if signals.omission >= NOTABLE:
        yield group.omission(candidate)[1]
    if signals.supplies >= NOTABLE:
        yield "it returned the kind of value that the error is about"
    yield _spectrum_reason(group, candidate)
    if signals.words >= math.log(NOTABLE):
        yield "it shares uncommon words with the failing tests"


def _spectrum_reason(group: Group, candidate: Candidate) -> str:
    spectrum, failing, passes = group.spectrum, len(candidate.witnesses), candidate.passes
    what, step = "it ran", spectrum.best_step(candidate)
    if step is not None and spectrum.facts[step].passes < passes:
        _, start, end, passes = spectrum.facts[step]
        what = f"it went from line {start} to {end}" if end else f"it returned on line {start}"
        failing = group.counts[step]
    traced = spectrum.traces.passing
    contrast = f" and {round(passes)} of {traced} passing tests that were traced" if traced else ""
    return f"{what} in {failing} of {len(group.witnesses)} failing tests{contrast}"
