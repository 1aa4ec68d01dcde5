"""The measurements that distinguish a cause from the other functions that failing tests ran."""

import math
import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bug_hunter.diagnosis import parameters
from bug_hunter.diagnosis.localize.error_messages import values_that_cause
from bug_hunter.diagnosis.localize.shared_words import SourceTexts, shared_words
from bug_hunter.diagnosis.localize.spectrum import Candidate, Spectrum, ochiai
from bug_hunter.testing.results import TestResult, TracedFailure

_KEYWORD = re.compile(r"(\w+)=(?!=)")
_NO_ATTRIBUTE = re.compile(r"'(\w+)' object has no attribute '(\w+)'")
_SETS_ATTRIBUTE = re.compile(r"\bself\.\w+(?::.*)? = ")
_RETURN = re.compile(r"\breturn\b")


class Signals(NamedTuple):
    spectrum: float  # log of Ochiai's measure, for its best step and its best late fact
    entry: float  # log of Ochiai's measure for its entry
    unusual: float  # log of how many of its steps are clearly more suspect than its entry
    trivial: float  # it has one line of code, which leaves little to get wrong
    branches: float  # log of its conditions and loops, each of which may miss a case
    cover: float  # the share of failing tests that ran it, with a bonus if all did
    words: float  # log of the uncommon words that it shares with the failing tests
    omission: float  # it ignores an argument that they pass, or should set a missing attribute
    supplies: float  # it returned the kind of value that caused an error elsewhere
    callers: float  # log of its callers: a fault in much used code would have shown before
    repeats: float  # log of its calls in one test: busy helpers meet rare inputs by chance
    depth: float  # log of its distance from the test, since callers only pass on a wrong result


@dataclass(frozen=True)
class FailureGroup:
    """Failures that are taken to have one cause."""

    spectrum: Spectrum
    traced: Sequence[TracedFailure]
    failures: Sequence[TestResult]
    texts: SourceTexts

    @cached_property
    def counts(self) -> Counter[int]:
        return self.spectrum.counts(self.traced)

    @cached_property
    def _keywords(self) -> list[set[str]]:
        return [set(_KEYWORD.findall(self.texts.of_test(failure))) for failure in self.failures]

    def supplied(self, candidate: Candidate) -> float:
        """The share of the failures whose error fits a value that it returned earlier."""
        if not _RETURN.search(self.texts.of(candidate.node)):
            return 0.0
        facts = (self.spectrum.facts[number] for number in candidate.facts)
        shapes = {fact.detail for fact in facts if fact.is_result}
        return sum(
            not shapes.isdisjoint(values_that_cause(failure.message))
            and not any(map(candidate.contains, failure.frames))
            for failure in self.failures
        ) / len(self.failures)

    def omission(self, candidate: Candidate) -> tuple[float, str]:
        """The strongest sign that the function leaves something out, with a reason to show."""
        return max(self._ignored_argument(candidate), self._unset_attribute(candidate))

    def _ignored_argument(self, candidate: Candidate) -> tuple[float, str]:
        functions, facts = self.spectrum.traces.functions, self.spectrum.facts
        usual, count = _entry_score(self, candidate), len(self.failures)
        signs = [(0.0, "")]
        for name in {name for f in candidate.functions for name in functions[f].ignored}:
            scores = (score for n, score in candidate.facts.items() if facts[n].subject == name)
            unusual = max((score for score in scores if score > usual), default=0.0)
            named = sum(name in keywords for keywords in self._keywords) / count
            signs.append(((unusual + named) / 2, f"failing tests set `{name}`, which it ignores"))
        return max(signs)

    def _unset_attribute(self, candidate: Candidate) -> tuple[float, str]:
        missing = [
            match[2]
            for failure in self.failures
            if (match := _NO_ATTRIBUTE.search(failure.message))
            and candidate.node.name.startswith(f"{match[1]}.")
            and not any(map(candidate.contains, failure.frames))
        ]
        if not missing:
            return 0.0, ""
        sets = len(_SETS_ATTRIBUTE.findall(self.texts.of(candidate.node)))
        strength = (
            len(missing) / len(self.failures) * min(1, sets / parameters.INITIALISER_ATTRIBUTES)
        )
        return strength, f"it sets the object's attributes, and `{missing[0]}` is missing"


def measure(group: FailureGroup, candidates: Sequence[Candidate]) -> list[Signals]:
    words = shared_words([each.node for each in candidates], group.failures, group.texts)
    return [_measure(group, each, words[each.node.id]) for each in candidates]


def _measure(group: FailureGroup, candidate: Candidate, words: float) -> Signals:
    traced, functions, count = candidate.traced, candidate.functions, len(group.traced)
    late = sum(_best_score(candidate, trace.late) for trace in traced) / count
    entry = _entry_score(group, candidate)
    mean_ochiai = (_step_score(group, candidate) + late) / 2
    steps = (score for n, score in candidate.facts.items() if group.spectrum.facts[n].is_step)
    return Signals(
        spectrum=math.log(parameters.SPECTRUM_FLOOR + mean_ochiai),
        entry=math.log(parameters.SPECTRUM_FLOOR + entry),
        unusual=math.log1p(sum(score > parameters.UNUSUAL_STEP * entry for score in steps)),
        trivial=group.texts.is_one_liner(candidate.node),
        branches=math.log1p(group.texts.branches(candidate.node)),
        cover=(len(traced) / count + (len(traced) == count)) / 2,
        words=math.log(parameters.WORDS_FLOOR + words),
        omission=group.omission(candidate)[0],
        supplies=group.supplied(candidate),
        callers=math.log1p(len(group.spectrum.graph.callers(candidate.node.id))),
        repeats=math.log1p(min(max(t.calls.get(f, 1) for f in functions) for t in traced)),
        depth=math.log(max(1, min(_depth(trace, functions) for trace in traced))),
    )


def _step_score(group: FailureGroup, candidate: Candidate) -> float:
    """Ochiai's measure of its most suspect step. Raising an error counts as one."""
    facts = group.spectrum.facts
    return _best_score(
        candidate, {n for n in candidate.facts if facts[n].is_step or facts[n].is_error}
    )


def _entry_score(group: FailureGroup, candidate: Candidate) -> float:
    return ochiai(len(candidate.traced), candidate.passes, len(group.traced))


def _best_score(candidate: Candidate, among: Set[int]) -> float:
    return max((score for number, score in candidate.facts.items() if number in among), default=0.0)


def _depth(trace: TracedFailure, functions: Set[int]) -> int:
    """A function with no traced caller, such as a thread's, counts as deep as any."""
    known = [trace.depths[function] for function in functions if function in trace.depths]
    return min(known) if known else max(trace.depths.values(), default=1)
