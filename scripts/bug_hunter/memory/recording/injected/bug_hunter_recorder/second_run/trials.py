"""Running failing tests against small changes to one function after another."""

from __future__ import annotations

import ast
import gc
import linecache
import math
import signal
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from . import mutants
from .clock import clock

if TYPE_CHECKING:
    from collections.abc import Generator, Iterator
    from types import CodeType

    from ..channel import Event
    from .contrast import Contrast
    from .functions import Function
    from .runner import Attempt, Runner
    from .selection import Test
    from .witness import Witness

MAX_MUTANTS = 20
# With more passing tests to compare with, changes to arithmetic only take time from better ones.
FEW_PASSING = 30
# One function may take this share of the time that is left.
FUNCTION_SHARE = 0.15
# A change that makes one test pass is also tried on this many failing and passing tests.
OTHER_FAILING, OTHER_PASSING = 3, 5
# A trial is stopped after this long, plus this multiple of the test's usual time.
TIMEOUT_SECONDS, TIMEOUT_FACTOR = 0.03, 4
# CPU time, so that a busy machine changes no result; and later real time, for code that waits.
_TIMERS = ((signal.ITIMER_PROF, signal.SIGPROF, 1), (signal.ITIMER_REAL, signal.SIGALRM, 8))


class _TooSlow(BaseException):
    """Changed code may loop for ever. `except Exception` in it does not catch this."""


class _Target(NamedTuple):
    function: Function
    definition: Any
    owner: str
    members: set[int]  # the outermost function, and those defined in it


class Trials:
    def __init__(self, runner: Runner, contrast: Contrast) -> None:
        self._runner = runner
        self._contrast = contrast
        self._definitions: dict[str, list[tuple[Any, str]]] = {}
        self._baselines: dict[str, Attempt] = {}
        self._switches = 0
        self._objects: dict[str, list[FunctionType]] = {}
        for candidate in gc.get_objects():
            if type(candidate) is FunctionType:
                self._objects.setdefault(candidate.__code__.co_filename, []).append(candidate)

    def run(self, indexes: list[int], until: float) -> Iterator[Event]:
        """Stops early if a change leaves its mark on this process."""
        done: set[int] = set()
        for index in indexes:
            target = None if index in done else self._target(self._contrast.functions.all[index])
            done.update(target.members if target else [index])
            yield {"kind": "begun", "functions": list(done)}
            if target:
                share = max(FUNCTION_SHARE, 1 / (1 + len(set(indexes) - done)))
                is_clean = yield from self._try(target, clock() + share * (until - clock()))
                if not is_clean:
                    return

    def _target(self, function: Function) -> _Target | None:
        name = function.code.co_filename
        if name not in self._definitions:
            tree = ast.parse("".join(linecache.getlines(name)))
            self._definitions[name] = list(mutants.definitions(tree))
        for definition, owner in self._definitions[name]:
            span = range(definition.lineno, definition.end_lineno + 1)
            if function.line in span:
                in_file = (f for f in self._contrast.functions.all if f.file == function.file)
                members = {f.index for f in in_file if f.line in span}
                return _Target(function, definition, owner, members)
        return None

    def _try(self, target: _Target, until: float) -> Generator[Event, None, bool]:
        through = [w for w in self._contrast.witnesses if not target.members.isdisjoint(w.calls)]
        witness, *others = sorted(through, key=lambda w: sum(w.calls.values()))
        before = self._baseline(witness)
        if before.place != witness.attempt.place:
            return True  # The test needs something that the guard refuses.
        trials = []
        for number, change in self._install(target, witness)[:MAX_MUTANTS]:
            name = self._attempt(witness.test, number).against(before)
            trial: Event = {"line": change.line, "change": change.kind, "effect": name}
            if name == "passes":
                trial.update(self._side_effects(target, number, witness, others))
            trials.append({**trial, "test": witness.test.id})
            if clock() > until:
                break
        is_clean = self._attempt(witness.test, mutants.OFF).against(before) == "none"
        if is_clean:
            yield {"kind": "perturbed", "function": target.function.index, "trials": trials}
        return is_clean

    def _baseline(self, witness: Witness) -> Attempt:
        if witness.test.id not in self._baselines:
            self._baselines[witness.test.id] = self._attempt(witness.test, mutants.OFF, 10)
        return self._baselines[witness.test.id]

    def _install(self, target: _Target, witness: Witness) -> list[tuple[int, mutants.Mutant]]:
        """Put the switches in. Returns them with those on the most suspect lines first."""
        passes: dict[int, float] = {}
        for fact in witness.facts:
            if fact[0] in target.members and isinstance(fact[1], int):
                for line in fact[1:]:
                    passes[line] = min(self._contrast.passes(fact), passes.get(line, math.inf))
        original, first = target.function.code, self._switches
        codes, changes = mutants.compile_switched(
            target.definition, target.owner, original, set(passes), first
        )
        self._switches += len(changes)
        switched = {_place(code): code for code in codes}
        for function in self._objects.get(original.co_filename, ()):
            if _place(function.__code__) in switched:
                function.__code__ = switched[_place(function.__code__)]

        def urgency(numbered: tuple[int, mutants.Mutant]) -> tuple[bool, float, int]:
            line, kind = numbered[1]
            return kind in mutants.ARITHMETIC, passes[line], -line

        ordered = sorted(enumerate(changes, first), key=urgency)
        if len(self._contrast.passing) < FEW_PASSING:
            return ordered
        return [each for each in ordered if each[1].kind not in mutants.ARITHMETIC]

    def _side_effects(
        self, target: _Target, number: int, witness: Witness, others: list[Witness]
    ) -> Event:
        nearest = self._contrast.nearest(witness, target.members, OTHER_PASSING)
        failing = [self._attempt(w.test, number).passed for w in others[:OTHER_FAILING]]
        passing = [self._attempt(t, number).passed for t in nearest]
        return {"fixed": [1 + sum(failing), 1 + len(failing)], "held": [sum(passing), len(passing)]}

    def _attempt(self, test: Test, number: int, patience: int = 1) -> Attempt:
        mutants.select(number)
        seconds = patience * (TIMEOUT_SECONDS + TIMEOUT_FACTOR * test.seconds)
        for timer, alarm, factor in _TIMERS:
            signal.signal(alarm, _interrupt)
            signal.setitimer(timer, factor * seconds, factor * seconds)
        try:
            return self._runner.run(test.item)
        finally:
            for timer, _, _ in _TIMERS:
                signal.setitimer(timer, 0)


def _place(code: CodeType) -> tuple[object, ...]:
    return code.co_name, code.co_firstlineno, code.co_freevars, code.co_argcount


def _interrupt(_signal: int, _frame: object) -> None:
    raise _TooSlow
