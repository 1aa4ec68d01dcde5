"""Everything that one failing test shows: its steps, its values, and where the wrong text arose."""

from __future__ import annotations

import linecache
import re
import sys
import time
from collections import Counter
from typing import TYPE_CHECKING

from .functions import MAX_STEPPED_CALLS, MAX_VALUED_CALLS
from .runner import Attempt
from .values import difference, text_of

if TYPE_CHECKING:
    from types import FrameType

    from .functions import Fact, Function, Functions
    from .runner import Tracer
    from .selection import Test

STEPS_BETWEEN_CLOCK_CHECKS = 4096
MIN_CONSTANT = 3
_CHECK = re.compile(r"\s*(assert\b|self\.assert|with .*(raises|warns|assert)\w*\()")
# pytest calls these once an assertion has failed. The `__repr__` they run is no part of the test.
_EXPLAINING = ("_saferepr", "_call_reprcompare")
_clock = time.perf_counter


class _Call:
    __slots__ = ("arguments", "callees", "depth", "function", "result")

    def __init__(self, function: Function, depth: int) -> None:
        self.function = function
        self.depth = depth
        self.arguments = ""
        self.result = ""
        self.callees: list[_Call] = []


class Witness:
    def __init__(self, test: Test, functions: Functions, until: float) -> None:
        self.test = test
        self.attempt = Attempt()
        self.complete = True
        self.met_new_code = False
        # Each fact, with the number of the test's checks that had begun when it first held.
        self.facts: dict[Fact, int] = {}
        self.calls: Counter[int] = Counter()
        self.callers: dict[int, int] = {}
        self.edges: set[tuple[int, int, int]] = set()
        self.memoised: set[int] = set()
        self.roles: dict[str, set[int]] = {}
        self.depths: dict[int, int] = {}
        self.windows: list[str] = []
        self.checks_passed = 0
        self._functions = functions
        self._until = until
        self._steps = 0
        self._has_failed = False
        self._open_check: tuple[int, int] | None = None
        self._active: dict[int, _Call] = {}
        self._finished: list[_Call] = []

    def trace(self, frame: FrameType, _event: str, _arg: object) -> Tracer | None:
        function = self._functions.meet(frame.f_code)
        if function is None and frame.f_code.co_name in _EXPLAINING:
            self._has_failed |= "_pytest" in frame.f_code.co_filename
        if function is None or self._has_failed or not self.complete:
            return None
        self.calls[function.index] += 1
        if self.calls[function.index] > MAX_STEPPED_CALLS:
            return None
        call = self._enter(function, frame)
        return self._follow_test() if function.is_test else self._follow(call, frame)

    def _enter(self, function: Function, frame: FrameType) -> _Call:
        outer = frame.f_back
        while outer is not None and self._functions.meet(outer.f_code) is None:
            outer = outer.f_back
        caller = None if outer is None else self._active.get(id(outer))
        depth = 0 if function.is_test else caller.depth + 1 if caller else 1
        call = self._active[id(frame)] = _Call(function, depth)
        if outer is not None and caller is not None:
            caller.callees.append(call)
            self.callers.setdefault(function.index, caller.function.index)
            if outer is frame.f_back:
                self.edges.add((caller.function.index, outer.f_lineno, function.index))
            self.depths[function.index] = min(depth, self.depths.get(function.index, depth))
        return call

    def _follow_test(self) -> Tracer:
        def step(frame: FrameType, event: str, _arg: object) -> Tracer:
            if event == "line":
                self._count_checks(frame)
            elif event == "return":
                self._active.pop(id(frame), None)
            return step

        return step

    def _count_checks(self, frame: FrameType) -> None:
        """A check has passed once its function reaches a later statement that is no deeper."""
        text = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
        indent = len(text) - len(text.lstrip())
        line, depth = self._open_check or (frame.f_lineno, 0)
        if frame.f_lineno != line and indent <= depth and text.strip()[:1] not in ")]}":
            self.checks_passed += 1
            self._open_check = None
        if self._open_check is None and _CHECK.match(text):
            self._open_check = (frame.f_lineno, indent)

    def _follow(self, call: _Call, frame: FrameType) -> Tracer:
        function = call.function
        valued = self.calls[function.index] <= MAX_VALUED_CALLS
        if valued:
            for fact in function.argument_facts(frame):
                self._note(fact)
            values = frame.f_locals
            call.arguments = "\0".join(text_of(values.get(n), 2) for n in function.parameters)

        def end(frame: FrameType, result: object) -> None:
            call.result = text_of(result, 2) if valued else ""
            self._finished.append(self._active.pop(id(frame), call))

        return self._functions.stepper(function.index, self._note, valued, end)

    def _note(self, fact: Fact) -> None:
        self.facts.setdefault(fact, self.checks_passed)
        self._steps += 1
        if not self._steps % STEPS_BETWEEN_CLOCK_CHECKS and _clock() > self._until:
            self.complete = False
            sys.settrace(None)

    def conclude(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.met_new_code = not self._functions.facts_met.issuperset(self.facts)
        self._functions.facts_met.update(self.facts)
        if attempt.failed and attempt.sides:
            self._follow_text(*attempt.sides)
        self._finished, self._active = [], {}

    def _follow_text(self, left: str, right: str) -> None:
        marks, self.windows = difference(left, right)
        if self.attempt.operator in ("in", "not in"):
            marks, self.windows = [left], [left]
        roles = self.roles = {
            name: set() for name in ("makes", "drops", "sees", "returns", "holds")
        }
        for call in self._finished:
            index = call.function.index
            given = {mark for mark in marks if mark in call.arguments}
            returned = {mark for mark in marks if mark in call.result}
            if given:
                roles["sees"].add(index)
            if any(all(m not in c.result for c in call.callees) for m in returned - given):
                roles["makes"].add(index)
            if call.result not in ("", "None", "True", "False"):
                lost = given - returned
                if any(all(m not in c.arguments for c in call.callees) for m in lost):
                    roles["drops"].add(index)
                if call.result in (left, right):
                    roles["returns"].add(index)
        around = "\0".join(self.windows)
        for index in self.calls:
            texts = [c.strip() for c in self._functions.all[index].code.co_consts if type(c) is str]
            if any(len(text) >= MIN_CONSTANT and text in around for text in texts):
                roles["holds"].add(index)

    def compare_with_repeat(self, repeat: Witness) -> None:
        """Set aside what did not happen again: other tests had no chance to show it."""
        self.memoised = set(self.calls) - set(repeat.calls)
        self.facts = {
            fact: check
            for fact, check in self.facts.items()
            if fact in repeat.facts or fact[0] in self.memoised
        }
