"""How many passing tests share each fact of the failing ones."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from .clock import clock
from .functions import MAX_STEPPED_CALLS, MAX_VALUED_CALLS

if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import FrameType

    from ..channel import Event
    from .functions import Fact, Functions
    from .runner import Tracer
    from .selection import Test
    from .witness import Witness

# Once this many passing tests share every fact of a function, only its calls are counted.
ENOUGH = 12


def _is_step(fact: Fact) -> bool:
    return type(fact[1]) is int


class _Watch:
    """The functions that still have a rare fact of one kind, and so are worth the tracing."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self.tests: Counter[int] = Counter()  # in which each function was watched
        self.rare: dict[int, set[Fact]] = {}
        for fact in facts:
            self.rare.setdefault(fact[0], set()).add(fact)

    def drop(self, fact: Fact) -> None:
        self.rare[fact[0]].remove(fact)
        if not self.rare[fact[0]]:
            del self.rare[fact[0]]


class Contrast:
    def __init__(self, functions: Functions, witnesses: list[Witness]) -> None:
        self.functions = functions
        self.witnesses = witnesses
        self._passing: dict[str, list[int]] = {}  # the functions that each test entered
        self.failing = Counter(fact for witness in witnesses for fact in witness.facts)
        self._hits: Counter[Fact] = Counter()
        self._entered: Counter[int] = Counter()
        self._steps = _Watch(fact for fact in self.failing if _is_step(fact))
        self._values = _Watch(fact for fact in self.failing if not _is_step(fact))
        self._calls: dict[int, int] = {}
        self._seen: set[Fact] = set()

    def begin(self, until: float) -> Tracer:
        """A tracer for one passing test. This is the second run's hot path."""
        self._calls, self._seen = {}, set()
        calls, seen = self._calls, self._seen
        functions, by_id = self.functions, self.functions.by_id
        steps, values = self._steps.rare, self._values.rare

        def trace(frame: FrameType, _event: str, _arg: object) -> Tracer | None:
            try:
                function = by_id[id(frame.f_code)]
            except KeyError:
                function = functions.meet(frame.f_code)
            if function is None:
                return None
            index = function.index
            count = calls[index] = calls.get(index, 0) + 1
            valued = count <= MAX_VALUED_CALLS and index in values
            stepped = count <= MAX_STEPPED_CALLS and index in steps
            if not (valued or stepped) or clock() > until:
                return None
            if valued:
                seen.update(function.argument_facts(frame))
            frame.f_trace_lines = stepped
            return functions.stepper(index, seen.add, valued)

        return trace

    def end(self, test: Test, passed: bool) -> None:
        if not passed:
            return
        entered = frozenset(self._calls)
        shared = {f for f in self._seen & self.failing.keys() if f[0] in self._watch(f).rare}
        self._passing[test.id] = list(entered)
        self._entered.update(entered)
        self._hits.update(shared)
        for watch in (self._steps, self._values):
            watch.tests.update(entered & watch.rare.keys())
        for fact in shared:
            if self._hits[fact] == ENOUGH:
                self._watch(fact).drop(fact)

    def _watch(self, fact: Fact) -> _Watch:
        return self._steps if _is_step(fact) else self._values

    def passes(self, fact: Fact) -> float:
        """How many passing tests share a fact, scaled up where it was no longer watched."""
        index: int = fact[0]
        return self._hits[fact] * self._entered[index] / (self._watch(fact).tests[index] or 1)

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
            "passing": self._passing,
            "witnesses": [self._describe(witness, numbers) for witness in self.witnesses],
        }

    def _describe(self, witness: Witness, numbers: dict[Fact, int]) -> Event:
        last_check = max(witness.facts.values(), default=0)
        return {
            "id": witness.test.id,
            "facts": [numbers[fact] for fact in witness.facts],
            "late": [numbers[f] for f, check in witness.facts.items() if check == last_check],
            "calls": list(witness.calls.items()),
            "depths": list(witness.depths.items()),
            "memoised": [[index, witness.callers.get(index)] for index in witness.memoised],
            "edges": list(witness.edges),
        }
