"""The measurements that tell a cause from the other functions that failing tests ran."""

import math
import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bug_hunter.diagnosis.localize.error_messages import shapes_behind
from bug_hunter.diagnosis.localize.shared_words import Texts, shared_words, thinness
from bug_hunter.diagnosis.localize.spectrum import Candidate, Spectrum, ochiai
from bug_hunter.testing.results import TestResult, TracedFailure

_KEYWORD = re.compile(r"(\w+)=(?!=)")
_NO_ATTRIBUTE = re.compile(r"'(\w+)' object has no attribute '(\w+)'")
_SETS_ATTRIBUTE = re.compile(r"\bself\.\w+(?::.*)? = ")
# A method that sets this many attributes is taken for the one that should set them all.
_INITIALISER_SETS = 3
_RETURN = re.compile(r"\breturn\b")


class Signals(NamedTuple):
    spectrum: float  # log of Ochiai's measure, for its best step, its best late fact and its entry
    cover: float  # the failing tests ran it, best of all every one
    words: float  # log of the uncommon words that it shares with the failing tests
    omission: float  # it ignores an argument that they pass, or should set a missing attribute
    repeats: float  # log of its calls in one test: busy helpers meet rare inputs by chance
    depth: float  # log of its distance from the test
    # These two count only where the evidence is thin.
    upstream: float  # the same distance: the callers only show what it did
    supplies: float  # it returned the kind of value that an error elsewhere complains of


# Log odds for each signal, as fitted by benchmarks/localize_fit.py. Its cases have large
# suites, so the last two were set on small projects.
WEIGHTS = Signals(
    spectrum=2.1,
    cover=2.7,
    words=1.3,
    omission=3.5,
    repeats=-0.2,
    depth=0.2,
    upstream=0.7,
    supplies=2.0,
)


def weigh(signals: Signals) -> float:
    return math.fsum(weight * value for weight, value in zip(WEIGHTS, signals, strict=True))


@dataclass(frozen=True)
class Group:
    """Failures that are taken to have one cause."""

    spectrum: Spectrum
    witnesses: Sequence[TracedFailure]
    failures: Sequence[TestResult]
    texts: Texts

    @cached_property
    def counts(self) -> Counter[int]:
        return self.spectrum.counts(self.witnesses)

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
            not shapes.isdisjoint(shapes_behind(failure.message))
            and not any(map(candidate.holds, failure.frames))
            for failure in self.failures
        ) / len(self.failures)

    def omission(self, candidate: Candidate) -> tuple[float, str]:
        """The strongest sign that the function leaves something out, and how to say it."""
        return max(self._ignored_argument(candidate), self._unset_attribute(candidate))

    def _ignored_argument(self, candidate: Candidate) -> tuple[float, str]:
        functions, facts = self.spectrum.traces.functions, self.spectrum.facts
        usual, count = _entry(self, candidate), len(self.failures)
        signs = [(0.0, "")]
        for name in {name for f in candidate.functions for name in functions[f].ignored}:
            scores = (score for n, score in candidate.facts.items() if facts[n].subject == name)
            peculiar = max((score for score in scores if score > usual), default=0.0)
            named = sum(name in keywords for keywords in self._keywords) / count
            signs.append(((peculiar + named) / 2, f"failing tests set `{name}`, which it ignores"))
        return max(signs)

    def _unset_attribute(self, candidate: Candidate) -> tuple[float, str]:
        missing = [
            match[2]
            for failure in self.failures
            if (match := _NO_ATTRIBUTE.search(failure.message))
            and candidate.node.name.startswith(f"{match[1]}.")
            and not any(map(candidate.holds, failure.frames))
        ]
        if not missing:
            return 0.0, ""
        sets = len(_SETS_ATTRIBUTE.findall(self.texts.of(candidate.node)))
        strength = len(missing) / len(self.failures) * min(1, sets / _INITIALISER_SETS)
        return strength, f"it sets the object's attributes, and `{missing[0]}` is missing"


def measure(group: Group, candidates: Sequence[Candidate]) -> list[Signals]:
    words = shared_words([each.node for each in candidates], group.failures, group.texts)
    thin = thinness(len(candidates), group.spectrum.traces.passing)
    return [_measure(group, c, words[c.node.id], thin) for c in candidates]


def _measure(group: Group, candidate: Candidate, words: float, thin: float) -> Signals:
    witnesses, functions, count = candidate.witnesses, candidate.functions, len(group.witnesses)
    late = sum(_best(candidate, witness.late) for witness in witnesses) / count
    depth = math.log(max(1, min(_depth(witness, functions) for witness in witnesses)))
    return Signals(
        spectrum=math.log(0.01 + (_step(group, candidate) + late + _entry(group, candidate)) / 3),
        cover=(len(witnesses) / count + (len(witnesses) == count)) / 2,
        words=math.log(0.1 + words) * (1 - thin) + math.log(0.1) * thin,
        omission=group.omission(candidate)[0],
        repeats=math.log1p(min(max(w.calls.get(f, 1) for f in functions) for w in witnesses)),
        depth=depth,
        upstream=thin * depth,
        supplies=thin * group.supplied(candidate),
    )


def _step(group: Group, candidate: Candidate) -> float:
    """Ochiai's measure of its most suspect step. Raising an error counts as one."""
    facts = group.spectrum.facts
    return _best(candidate, {n for n in candidate.facts if facts[n].is_step or facts[n].is_error})


def _entry(group: Group, candidate: Candidate) -> float:
    return ochiai(len(candidate.witnesses), candidate.passes, len(group.witnesses))


def _best(candidate: Candidate, among: Set[int]) -> float:
    return max((score for number, score in candidate.facts.items() if number in among), default=0.0)


def _depth(witness: TracedFailure, functions: Set[int]) -> int:
    """A function with no traced caller, such as a thread's, counts as deep as any."""
    known = [witness.depths[function] for function in functions if function in witness.depths]
    return min(known) if known else max(witness.depths.values(), default=1)
