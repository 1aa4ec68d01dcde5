"""How many passing tests share each fact of the failing ones."""

from __future__ import annotations

import heapq
import math
import time
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

from .functions import ENTRY, EXIT, MAX_STEPPED_CALLS, MAX_VALUED_CALLS, RAISES, RETURNS
from .values import shape_of

if TYPE_CHECKING:
    from types import FrameType

    from ..channel import Event
    from .functions import Fact, Function, Functions
    from .runner import Tracer
    from .selection import Test
    from .witness import Witness

# Once this many passing tests share every fact of a function, only its calls are counted.
ENOUGH = 12
NEAREST = 3
_clock = time.perf_counter


class Passing(NamedTuple):
    test: Test
    entered: frozenset[int]
    facts: set[Fact]


class Contrast:
    def __init__(self, functions: Functions, witnesses: list[Witness]) -> None:
        self.functions = functions
        self.witnesses = witnesses
        self.passing: list[Passing] = []
        self.failing = Counter(fact for witness in witnesses for fact in witness.facts)
        self._hits: Counter[Fact] = Counter()
        self._entered: Counter[int] = Counter()
        self._watched: Counter[int] = Counter()
        self._rare: dict[int, set[Fact]] = defaultdict(set)
        for fact in self.failing:
            self._rare[fact[0]].add(fact)
        self._calls: dict[int, int] = {}
        self._seen: set[Fact] = set()
        self._unseen: dict[int, set[Fact]] = {}

    def begin(self, until: float) -> Tracer:
        """A tracer for one passing test. This is the second run's hot path."""
        by_id, meet, rare = self.functions.by_id, self.functions.meet, self._rare
        calls = self._calls = {}
        self._seen = set()

        def trace(frame: FrameType, _event: str, _arg: object) -> Tracer | None:
            try:
                function = by_id[id(frame.f_code)]
            except KeyError:
                function = meet(frame.f_code)
            if function is None:
                return None
            count = calls[function.index] = calls.get(function.index, 0) + 1
            if count > MAX_STEPPED_CALLS or function.index not in rare or _clock() > until:
                return None
            return self._follow(function, frame, count <= MAX_VALUED_CALLS)

        return trace

    def _follow(self, function: Function, frame: FrameType, valued: bool) -> Tracer:
        index, note, previous, raising = function.index, self._seen.add, ENTRY, False
        if valued:
            self._seen.update(function.argument_facts(frame))

        def step(frame: FrameType, event: str, arg: Any) -> Tracer:
            nonlocal previous, raising
            if event == "line":
                note((index, previous, frame.f_lineno))
                previous, raising = frame.f_lineno, False
            elif event == "exception":
                raising = True
                if arg[2] is None or arg[2].tb_next is None:
                    note((index, RAISES, arg[0].__name__))
            elif event == "return":
                note((index, previous, EXIT))
                if valued and not raising:
                    note((index, RETURNS, shape_of(arg)))
            return step

        return step

    def end(self, test: Test, passed: bool) -> None:
        if not passed:
            return
        entered, shared = frozenset(self._calls), self._seen & self.failing.keys()
        self.passing.append(Passing(test, entered, shared))
        self._entered.update(entered)
        self._watched.update(entered & self._rare.keys())
        self._hits.update(shared)
        for fact in shared:
            if self._hits[fact] == ENOUGH:
                self._rare[fact[0]].discard(fact)
                if not self._rare[fact[0]]:
                    del self._rare[fact[0]]

    def passes(self, fact: Fact) -> float:
        """How many passing tests share a fact, scaled up where it was no longer watched."""
        index: int = fact[0]
        return self._hits[fact] * self._entered[index] / (self._watched[index] or 1)

    def likeliest(self) -> list[int]:
        """The functions worth perturbing, by a rough form of the ranking that comes later."""
        entering = Counter(index for witness in self.witnesses for index in witness.calls)
        memoised = {index for witness in self.witnesses for index in witness.memoised}
        titles = set().union(*(witness.test.words for witness in self.witnesses))
        best: dict[int, float] = {}
        for fact, failing in self.failing.items():
            ochiai = failing / math.sqrt(failing + self.passes(fact))
            best[fact[0]] = max(ochiai, best.get(fact[0], 0.0))

        def promise(index: int) -> float:
            is_named = not titles.isdisjoint(self.functions.all[index].code.co_name.split("_"))
            spread = (entering[index] + self._entered[index]) ** 0.25
            return best[index] * entering[index] * (1 + is_named) / spread

        return sorted(best.keys() - memoised, key=promise, reverse=True)

    def nearest(self, witness: Witness) -> list[Passing]:
        """The passing tests that did most nearly the same."""
        ran = {index for index in witness.calls if not self.functions.all[index].is_test}

        def likeness(other: Passing) -> float:
            shared = sum(self._hits[f] < ENOUGH for f in other.facts if f in witness.facts)
            return (len(ran & other.entered) + shared) / (len(ran | other.entered) or 1)

        close = heapq.nlargest(
            10 * NEAREST,
            self.passing,
            key=lambda p: len(ran & p.entered) / (len(ran | p.entered) or 1),
        )
        return heapq.nlargest(NEAREST, close, key=likeness)

    def event(self) -> Event:
        numbers = {fact: number for number, fact in enumerate(self.failing)}
        ran = {index for witness in self.witnesses for index in witness.calls}
        return {
            "kind": "evidence",
            "functions": [
                {
                    "file": f.file,
                    "line": f.line,
                    "passes": self._entered[f.index],
                    "ignored": f.ignored_parameters() if f.index in ran and not f.is_test else [],
                }
                for f in self.functions.all
            ],
            "facts": [[*fact, round(self.passes(fact), 1)] for fact in numbers],
            "passing": {other.test.id: list(other.entered) for other in self.passing},
            "witnesses": [self._describe(witness, numbers) for witness in self.witnesses],
        }

    def _describe(self, witness: Witness, numbers: dict[Fact, int]) -> Event:
        nearest = self.nearest(witness)
        shared = set().union(*(other.facts for other in nearest))
        last_check = max(witness.facts.values(), default=0)
        return {
            "id": witness.test.id,
            "facts": [numbers[fact] for fact in witness.facts],
            "late": [numbers[f] for f, check in witness.facts.items() if check == last_check],
            "apart": [
                numbers[f] for f in witness.facts if f not in shared and self._hits[f] < ENOUGH
            ],
            "nearest": [other.test.id for other in nearest],
            "calls": list(witness.calls.items()),
            "depths": list(witness.depths.items()),
            "memoised": [[index, witness.callers.get(index)] for index in witness.memoised],
            "callers": list(witness.callers.items()),
            "edges": list(witness.edges),
            "roles": {name: list(indexes) for name, indexes in witness.roles.items()},
            "difference": "\n".join(witness.windows),
        }
