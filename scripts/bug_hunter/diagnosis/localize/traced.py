"""Ranking the functions that traced failures ran, and saying why each is suspect."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bug_hunter.diagnosis import parameters
from bug_hunter.diagnosis.localize.shared_words import SourceTexts
from bug_hunter.diagnosis.localize.signals import FailureGroup, Signals, measure
from bug_hunter.diagnosis.localize.spectrum import Candidate, GroupSuspect, Spectrum
from bug_hunter.diagnosis.localize.weighing import thinness, weigh
from bug_hunter.graph import Graph
from bug_hunter.testing.results import TestResult, TestRun, TracedFailure

MAX_GROUPS = 20


def _innermost_line(group: FailureGroup, candidate: Candidate) -> int | None:
    ends = (failure.frames[-1] for failure in group.failures if failure.frames)
    return next((frame.line for frame in ends if candidate.contains(frame)), None)


def _suspect_line(group: FailureGroup, candidate: Candidate) -> int:
    """Where it raised, or else the step that is most typical of the failures."""
    if line := _innermost_line(group, candidate):
        return line
    step = group.spectrum.best_step(candidate)
    lines = () if step is None else group.spectrum.facts[step][1:3][::-1]
    return next((int(line) for line in lines if line), candidate.node.start)


def _reasons(group: FailureGroup, candidate: Candidate, signals: Signals, thin: float) -> list[str]:
    return [f"{why[0].upper()}{why[1:]}." for why in _clauses(group, candidate, signals, thin)]


def _clauses(
    group: FailureGroup, candidate: Candidate, signals: Signals, thin: float
) -> Iterator[str]:
    if line := _innermost_line(group, candidate):
        yield f"the error was raised on line {line}"
    if signals.omission >= parameters.NOTABLE_SIGNAL:
        yield group.omission(candidate)[1]
    if thin * signals.supplies >= parameters.NOTABLE_SIGNAL:
        yield "it returned the kind of value that the error is about"
    yield _spectrum_reason(group, candidate)
    if (1 - thin) * math.exp(signals.words) >= parameters.NOTABLE_SIGNAL:
        yield "it shares uncommon words with the failing tests"


def _spectrum_reason(group: FailureGroup, candidate: Candidate) -> str:
    spectrum, failing, passes = group.spectrum, len(candidate.traced), candidate.passes
    what, step = "it ran", spectrum.best_step(candidate)
    if step is not None and spectrum.facts[step].passes < passes:
        _, start, end, passes = spectrum.facts[step]
        what = _describe_step(start, end)
        failing = group.counts[step]
    total = spectrum.traces.passing
    contrast = f" and {round(passes)} of {total} passing tests that were traced" if total else ""
    return f"{what} in {failing} of {len(group.traced)} failing tests{contrast}"


def _describe_step(start: int | str, end: int | str) -> str:
    if not end:
        return f"it returned on line {start}"
    if not start or start == end:
        return f"it took a branch on line {end}"
    return f"it went from line {start} to {end}"


def traced_groups(run: TestRun, graph: Graph, texts: SourceTexts) -> list[list[GroupSuspect]]:
    """The failures in groups that each seem to have one cause, with the suspects of each."""
    if run.traces is None:
        return []
    ranker = TracedRanker(run, Spectrum(run.traces, graph), texts)
    groups: list[list[GroupSuspect]] = []
    remaining = ranker.traced
    while remaining and len(groups) < MAX_GROUPS:
        suspects = ranker.rank(remaining)
        explained = ranker.explained_by(suspects[0], remaining)
        # It may be first only because unrelated failures all pass through it.
        if not explained or ranker.is_compromise(suspects, explained, remaining):
            clearest = max(remaining, key=lambda each: ranker.rank_alone(each)[0].weight)
            cause = ranker.rank_alone(clearest)[0].node_id
            # In the joint ranking, the same suspect has all of its tests.
            suspect = next(each for each in suspects if each.node_id == cause)
            explained = ranker.explained_by(suspect, remaining) or [clearest]
            suspects = ranker.rank(explained)
        groups.append(suspects)
        remaining = [each for each in remaining if each not in explained]
    return groups


class TracedRanker:
    def __init__(self, run: TestRun, spectrum: Spectrum, texts: SourceTexts) -> None:
        self._spectrum = spectrum
        self._texts = texts
        self._failures = {failure.id: failure for failure in run.failures}
        self.traced = [
            trace
            for trace in spectrum.traces.failures
            if trace.test in self._failures and spectrum.ran_project_code(trace)
        ]
        self._tests_of = _represented_tests(self.traced, self._failures)
        untraced = {
            test: each for test, each in self._failures.items() if test not in self._tests_of
        }
        for test in [trace.test for trace in self.traced]:
            for parent in filter(None, map(untraced.get, _parents(test))):
                self._tests_of[test].append(parent.id)
                if not self._failures[test].message:  # Go reports a panic under the parent.
                    self._failures[test] = replace(parent, id=test)
        self._ranked: dict[tuple[str, ...], list[GroupSuspect]] = {}

    def rank(self, traced: Sequence[TracedFailure]) -> list[GroupSuspect]:
        tests = tuple(trace.test for trace in traced)
        if tests not in self._ranked:
            failures = [self._failures[test] for test in tests]
            suspects = self._suspects(FailureGroup(self._spectrum, traced, failures, self._texts))
            self._ranked[tests] = sorted(suspects, key=lambda each: (-each.weight, each.node_id))
        return self._ranked[tests]

    def rank_alone(self, trace: TracedFailure) -> list[GroupSuspect]:
        """The suspects of one test function, with all its parameters."""
        return self.rank(
            [each for each in self.traced if _test_function(each) == _test_function(trace)]
        )

    def explained_by(
        self, suspect: GroupSuspect, traced: Sequence[TracedFailure]
    ) -> list[TracedFailure]:
        def is_close(own: list[GroupSuspect]) -> bool:
            thin = thinness(len(own), self._spectrum.traces.passing)
            wide, narrow = parameters.EXPLAINS_MARGIN, parameters.EXPLAINS_MARGIN_IF_THIN
            least = own[0].weight - wide + thin * (wide - narrow)
            return any(each.node_id == suspect.node_id and each.weight >= least for each in own)

        return [
            each
            for each in traced
            if each.test in suspect.tests and is_close(self.rank_alone(each))
        ]

    def is_compromise(
        self,
        suspects: Sequence[GroupSuspect],
        explained: Sequence[TracedFailure],
        traced: Sequence[TracedFailure],
    ) -> bool:
        """Whether the top suspect is no single test's best. Thin evidence needs this check."""
        is_thin = thinness(len(suspects), self._spectrum.traces.passing) > parameters.THIN_ABOVE
        own_best = {self.rank_alone(each)[0].node_id for each in explained}
        return is_thin and len(explained) < len(traced) and suspects[0].node_id not in own_best

    def _suspects(self, group: FailureGroup) -> Iterator[GroupSuspect]:
        candidates = self._spectrum.candidates(group.traced)
        thin = thinness(len(candidates), self._spectrum.traces.passing)
        for candidate, signals in zip(candidates, measure(group, candidates), strict=True):
            tests = list(dict.fromkeys(t for c in candidate.traced for t in self._tests_of[c.test]))
            line = _suspect_line(group, candidate)
            why = _reasons(group, candidate, signals, thin)
            weight, inputs = weigh(
                signals._asdict(), parameters.TRACED_WEIGHTS, parameters.THIN_TRACED_WEIGHTS, thin
            )
            yield GroupSuspect(
                candidate.node.id, weight, line, tests, why, is_traced=True, inputs=inputs
            )


def _test_function(trace: TracedFailure) -> str:
    return trace.test.partition("[")[0]


def _parents(test: str) -> Iterator[str]:
    """The Go tests that fail along with this subtest, innermost first."""
    while "::" in (test := test.rpartition("/")[0]):
        yield test


def _represented_tests(
    traced: Sequence[TracedFailure], failures: dict[str, TestResult]
) -> dict[str, list[str]]:
    """Each traced test, with the untraced failures that ended at the same place."""
    tests: dict[str, list[str]] = defaultdict(list)
    by_place = {_place(failures[trace.test]): trace.test for trace in traced}
    traced_ids = {trace.test for trace in traced}
    for test, failure in failures.items():
        if representative := test if test in traced_ids else by_place.get(_place(failure)):
            tests[representative].append(test)
    return tests


def _place(failure: TestResult) -> object:
    return failure.frames[-1] if failure.frames else failure.id
