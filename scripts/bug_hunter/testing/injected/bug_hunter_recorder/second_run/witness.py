"""What one failing test shows: its steps, the shapes of its values, and who calls whom."""

from __future__ import annotations

import linecache
import re
import sys
from collections import Counter
from typing import TYPE_CHECKING

from .clock import clock
from .functions import MAX_STEPPED_CALLS, MAX_VALUED_CALLS
from .runner import Attempt

if TYPE_CHECKING:
    from types import FrameType

    from .functions import Fact, Function, Functions
    from .runner import Tracer
    from .selection import Test

STEPS_BETWEEN_CLOCK_CHECKS = 4096
_CHECK = re.compile(r"\s*(assert\b|self\.assert|with .*(raises|warns|assert)\w*\()")
# pytest calls these once an assertion has failed. The `__repr__` they run is no part of the test.
_EXPLAINING = ("_saferepr", "_call_reprcompare")


class Witness:
    def __init__(self, test: Test, functions: Functions, until: float) -> None:
        self.test = test
        self.attempt = Attempt()
        self.complete = True
        self.met_new_code = False
        # Each fact, with the number of the test's checks that had passed when it first held.
        self.facts: dict[Fact, int] = {}
        self.calls: Counter[int] = Counter()
        self.callers: dict[int, int] = {}
        self.edges: set[tuple[int, int, int]] = set()
        self.memoised: set[int] = set()
        self.depths: dict[int, int] = {}
        self.checks_passed = 0
        self._functions = functions
        self._until = until
        self._steps = 0
        self._has_failed = False
        self._open_check: tuple[int, int] | None = None

    def trace(self, frame: FrameType, _event: str, _arg: object) -> Tracer | None:
        function = self._functions.meet(frame.f_code)
        if function is None and frame.f_code.co_name in _EXPLAINING:
            self._has_failed |= "_pytest" in frame.f_code.co_filename
        if function is None or self._has_failed or not self._has_time():
            return None
        self.calls[function.index] += 1
        if self.calls[function.index] > MAX_STEPPED_CALLS:
            return None
        valued = self.calls[function.index] <= MAX_VALUED_CALLS
        if valued:
            self._note_caller(function, frame)
        if function.is_test:
            return self._follow_test
        for fact in function.argument_facts(frame) if valued else ():
            self._note(fact)
        return self._functions.stepper(function.index, self._note, valued)

    def _note_caller(self, function: Function, frame: FrameType) -> None:
        outer, index = frame.f_back, function.index
        while outer is not None and self._functions.meet(outer.f_code) is None:
            outer = outer.f_back
        caller = outer and self._functions.meet(outer.f_code)
        if outer and caller:
            self.callers.setdefault(index, caller.index)
            if outer is frame.f_back:
                self.edges.add((caller.index, outer.f_lineno, index))
            depth = 1 if caller.is_test else 1 + self.depths.get(caller.index, 1)
            self.depths[index] = min(depth, self.depths.get(index, depth))

    def _follow_test(self, frame: FrameType, event: str, _arg: object) -> Tracer:
        if event == "line":
            self._count_checks(frame)
        return self._follow_test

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

    def _note(self, fact: Fact) -> None:
        if self._has_time():
            self.facts.setdefault(fact, self.checks_passed)

    def _has_time(self) -> bool:
        self._steps += 1
        if not self._steps % STEPS_BETWEEN_CLOCK_CHECKS and clock() > self._until:
            self.complete = False
            sys.settrace(None)
        return self.complete

    @property
    def fails_as_before(self) -> bool:
        return self.attempt.failed and self.test.frame in (self.attempt.frame, [])

    def conclude(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.met_new_code = not self._functions.facts_met.issuperset(self.facts)
        self._functions.facts_met.update(self.facts)

    def compare_with_repeat(self, repeat: Witness) -> None:
        """Set aside what did not happen again: other tests had no chance to show it."""
        self.memoised = set(self.calls) - set(repeat.calls)
        self.facts = {
            fact: check
            for fact, check in self.facts.items()
            if fact in repeat.facts or fact[0] in self.memoised
        }
