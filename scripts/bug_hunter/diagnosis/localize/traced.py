"""Ranking the functions that traced failures ran, and saying why each is suspect."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bug_hunter.diagnosis.localize.shared_words import Texts, thinness
from bug_hunter.diagnosis.localize.signals import Group, Signals, measure, weigh
from bug_hunter.diagnosis.localize.spectrum import Candidate, Lead, Spectrum
from bug_hunter.graph import Graph
from bug_hunter.testing.results import TestResult, TestRun, TracedFailure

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


# A lead explains a test if, ranked for that test alone, it is within these log odds of the best.
# Thin evidence spreads the suspects less.
CLOSE_ENOUGH, CLOSE_IF_THIN = 2.5, 0.8
MAX_GROUPS = 20
_THIN = 0.5


def traced_groups(run: TestRun, graph: Graph, texts: Texts) -> list[list[Lead]]:
    """The failures in groups that each seem to have one cause, with the leads of each."""
    if run.traces is None:
        return []
    ranker, groups = _Ranker(run, Spectrum(run.traces, graph), texts), list[list[Lead]]()
    left = ranker.witnesses
    while left and len(groups) < MAX_GROUPS:
        leads = ranker.rank(left)
        explained = ranker.explained_by(leads[0], left)
        # It may lead only because unrelated failures all pass through it.
        if not explained or ranker.is_compromise(leads, explained, left):
            clearest = max(left, key=lambda each: ranker.alone(each)[0].weight)
            cause = ranker.alone(clearest)[0].node_id
            lead = next(each for each in leads if each.node_id == cause)  # with all of its tests
            explained = ranker.explained_by(lead, left) or [clearest]
            leads = ranker.rank(explained)
        groups.append(leads)
        left = [each for each in left if each not in explained]
    return groups


class _Ranker:
    def __init__(self, run: TestRun, spectrum: Spectrum, texts: Texts) -> None:
        self._spectrum = spectrum
        self._texts = texts
        self._failures = {failure.id: failure for failure in run.failures}
        self.witnesses = [
            witness
            for witness in spectrum.traces.witnesses
            if witness.test in self._failures and spectrum.ran_project_code(witness)
        ]
        self._stand_ins = _stand_ins(self.witnesses, self._failures)
        self._ranked: dict[tuple[str, ...], list[Lead]] = {}

    def rank(self, witnesses: Sequence[TracedFailure]) -> list[Lead]:
        tests = tuple(witness.test for witness in witnesses)
        if tests not in self._ranked:
            failures = [self._failures[test] for test in tests]
            leads = self._leads(Group(self._spectrum, witnesses, failures, self._texts))
            self._ranked[tests] = sorted(leads, key=lambda lead: (-lead.weight, lead.node_id))
        return self._ranked[tests]

    def alone(self, witness: TracedFailure) -> list[Lead]:
        """The leads of one test function, with all its parameters."""
        return self.rank([each for each in self.witnesses if _family(each) == _family(witness)])

    def explained_by(self, lead: Lead, witnesses: Sequence[TracedFailure]) -> list[TracedFailure]:
        def is_close(own: list[Lead]) -> bool:
            thin = thinness(len(own), self._spectrum.traces.passing)
            least = own[0].weight - CLOSE_ENOUGH + thin * (CLOSE_ENOUGH - CLOSE_IF_THIN)
            return any(each.node_id == lead.node_id and each.weight >= least for each in own)

        return [
            each for each in witnesses if each.test in lead.tests and is_close(self.alone(each))
        ]

    def is_compromise(
        self,
        leads: Sequence[Lead],
        explained: Sequence[TracedFailure],
        witnesses: Sequence[TracedFailure],
    ) -> bool:
        """On thin evidence nearly anything is close, so a leader must be some test's own best."""
        is_thin = thinness(len(leads), self._spectrum.traces.passing) > _THIN
        own_best = {self.alone(each)[0].node_id for each in explained}
        return is_thin and len(explained) < len(witnesses) and leads[0].node_id not in own_best

    def _leads(self, group: Group) -> Iterator[Lead]:
        candidates = self._spectrum.candidates(group.witnesses)
        for candidate, signals in zip(candidates, measure(group, candidates), strict=True):
            tests = [test for each in candidate.witnesses for test in self._stand_ins[each.test]]
            line, why = suspect_line(group, candidate), reasons(group, candidate, signals)
            yield Lead(candidate.node.id, weigh(signals), line, tests, why)


def _family(witness: TracedFailure) -> str:
    return witness.test.partition("[")[0]


def _stand_ins(
    witnesses: Sequence[TracedFailure], failures: dict[str, TestResult]
) -> dict[str, list[str]]:
    """Each traced test, with the untraced failures that ended at the same place."""
    tests: dict[str, list[str]] = defaultdict(list)
    by_place = {_place(failures[witness.test]): witness.test for witness in witnesses}
    traced = {witness.test for witness in witnesses}
    for test, failure in failures.items():
        if stand_in := test if test in traced else by_place.get(_place(failure)):
            tests[stand_in].append(test)
    return tests


def _place(failure: TestResult) -> object:
    return failure.frames[-1] if failure.frames else failure.id
