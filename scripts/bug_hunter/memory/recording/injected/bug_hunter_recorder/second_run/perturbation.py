"""Changing the likeliest causes a little, to see which of them decides a failure.

Each function is tried in a forked, confined process. Its code is replaced in memory only.
"""

from __future__ import annotations

import ast
import gc
import json
import linecache
import os
import re
import select
import signal
import sys
import time
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from . import guard, mutants
from .values import distance

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..channel import Event
    from .contrast import Contrast
    from .functions import Function
    from .runner import Attempt, Runner
    from .witness import Witness

MAX_FUNCTIONS = 20
MAX_MUTANTS = 24
# One function may take this share of the time that is left.
FUNCTION_SHARE = 0.25
# A change that makes one test pass is also tried on this many failing and passing tests.
OTHER_FAILING, OTHER_PASSING = 3, 6
# Addresses and the numbered names of temporary folders differ from one run to the next.
_INCIDENTAL = re.compile(r"0x[0-9a-f]+|id='\d+'|\S*bug-hunter-\S*")
_clock = time.perf_counter


class _TooSlow(BaseException):
    """Changed code may loop for ever. `except Exception` in it does not catch this."""


class _Target(NamedTuple):
    function: Function
    definition: Any
    owner: str
    members: set[int]  # the function, and those defined in it


class Perturber:
    def __init__(self, runner: Runner, contrast: Contrast, root: Path, scratch: Path) -> None:
        self._runner = runner
        self._contrast = contrast
        self._root = root
        self._scratch = scratch
        self._definitions: dict[str, list[tuple[Any, str]]] = {}
        self._objects: dict[str, list[FunctionType]] = {}

    def run(self, until: float) -> Iterator[Event]:
        if not guard.NATIVE_CLIENTS.isdisjoint(sys.modules):
            return
        if not guard.copy_project(self._root, self._scratch / "project", (_clock() + until) / 2):
            return
        for candidate in gc.get_objects():
            if type(candidate) is FunctionType:
                self._objects.setdefault(candidate.__code__.co_filename, []).append(candidate)
        gc.freeze()  # A collection in a child would copy every page.
        for target in self._targets():
            now = _clock()
            if now > until:
                return
            trials = self._in_child(target, now + FUNCTION_SHARE * (until - now), until)
            if trials:
                yield {"kind": "perturbed", "function": target.function.index, "trials": trials}

    def _targets(self) -> Iterator[_Target]:
        suspicion, functions = self._contrast.suspicion(), self._contrast.functions.all
        done = {index for witness in self._contrast.witnesses for index in witness.memoised}
        for index in sorted(suspicion, key=lambda index: -suspicion[index])[:MAX_FUNCTIONS]:
            function = functions[index]
            for definition, owner in () if index in done else self._parse(function):
                span = range(definition.lineno, definition.end_lineno + 1)
                if function.line in span:
                    members = {
                        f.index for f in functions if f.file == function.file and f.line in span
                    }
                    done |= members
                    yield _Target(function, definition, owner, members)

    def _parse(self, function: Function) -> list[tuple[Any, str]]:
        name = function.code.co_filename
        if name not in self._definitions:
            try:
                tree = ast.parse("".join(linecache.getlines(name)))
            except SyntaxError:  # The file was edited, or is compiled by an import hook.
                tree = ast.parse("")
            self._definitions[name] = list(mutants.definitions(tree))
        return self._definitions[name]

    def _in_child(self, target: _Target, until: float, limit: float) -> list[Event]:
        reading, writing = os.pipe()
        child = os.fork()
        if not child:
            try:
                here = Path.cwd()
                inside = here.relative_to(self._root) if self._root in here.parents else ""
                guard.confine(self._scratch, self._scratch / "project" / inside, keep=writing)
                for trial in self._try(target, until):
                    os.write(writing, json.dumps(trial).encode() + b"\n")
            finally:
                os._exit(0)
        os.close(writing)
        output = b""
        while select.select([reading], [], [], max(limit - _clock(), 0))[0]:
            chunk = os.read(reading, 1 << 16)
            if not chunk:
                break
            output += chunk
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(reading)
        return [json.loads(line) for line in output.split(b"\n")[:-1]]

    def _try(self, target: _Target, until: float) -> Iterator[Event]:
        witnesses = [w for w in self._contrast.witnesses if not target.members.isdisjoint(w.calls)]
        witness = min(witnesses, key=lambda w: sum(w.calls.values()))
        changes = self._install(target, witness)
        before = self._attempt(witness.test, mutants.OFF)
        if (before.error, before.frames[:1]) != (witness.attempt.error, witness.attempt.frames[:1]):
            return  # The test needs something that the guard refuses.
        for number, change in changes[:MAX_MUTANTS]:
            effect = _effect(before, self._attempt(witness.test, number))
            trial = {"line": change.line, "change": change.kind, "effect": effect}
            if effect == "passes":
                if not self._attempt(witness.test, mutants.OFF).failed:
                    return  # An earlier change left its mark on this process.
                others = [w for w in witnesses if w is not witness]
                trial.update(self._side_effects(target, number, witness, others))
            yield {**trial, "test": witness.test.id}
            if _clock() > until:
                return

    def _install(self, target: _Target, witness: Witness) -> list[tuple[int, mutants.Mutant]]:
        """Put the switches in. Returns them with those on the most suspect lines first."""
        rarity: dict[int, float] = {}
        for fact in witness.facts:
            if fact[0] in target.members and isinstance(fact[1], int):
                for line in fact[1:]:
                    rarity[line] = min(self._contrast.passes(fact), rarity.get(line, float("inf")))
        original = target.function.code
        codes, changes = mutants.compile_switched(
            target.definition, target.owner, original, set(rarity)
        )
        by_place = {(code.co_name, code.co_firstlineno, code.co_freevars): code for code in codes}
        mutants.select(mutants.OFF)
        for function in self._objects.get(original.co_filename, ()):
            code = function.__code__
            function.__code__ = by_place.get(
                (code.co_name, code.co_firstlineno, code.co_freevars), code
            )
        return sorted(enumerate(changes), key=lambda p: (p[1].kind != "negate", rarity[p[1].line]))

    def _side_effects(
        self, target: _Target, number: int, witness: Witness, others: list[Witness]
    ) -> Event:
        nearest = [*self._contrast.nearest(witness), *self._contrast.passing]
        through = {p.test.id: p.test for p in nearest if not target.members.isdisjoint(p.entered)}
        failing = [self._attempt(w.test, number).passed for w in others[:OTHER_FAILING]]
        passing = [self._attempt(t, number).passed for t in list(through.values())[:OTHER_PASSING]]
        return {"fixed": [1 + sum(failing), 1 + len(failing)], "held": [sum(passing), len(passing)]}

    def _attempt(self, test: Any, number: int) -> Attempt:
        mutants.select(number)
        signal.signal(signal.SIGALRM, _interrupt)
        seconds = 0.03 + 5 * test.seconds
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        try:
            return self._runner.run(test.item)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _interrupt(_signal: int, _frame: object) -> None:
    raise _TooSlow


def _effect(before: Attempt, after: Attempt) -> str:
    """passes, nearer (to what the test expects), differs, breaks (in another way) or none."""
    if after.passed:
        return "passes"
    if (after.error, after.frames[:1]) != (before.error, before.frames[:1]):
        is_later = (
            after.error == before.error == "AssertionError" and after.frames[:1] > before.frames[:1]
        )
        return "nearer" if is_later else "breaks"
    if _outward(after) == _outward(before):
        return "none"
    if before.sides and after.sides and distance(*after.sides) < distance(*before.sides):
        return "nearer"
    return "differs"


def _outward(attempt: Attempt) -> str:
    return _INCIDENTAL.sub("", "\0".join(attempt.sides or ()) or attempt.message)
