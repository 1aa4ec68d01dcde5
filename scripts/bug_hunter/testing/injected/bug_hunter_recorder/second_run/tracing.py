"""Trace functions that collect facts: the steps that code takes, and the shapes of its values."""

from __future__ import annotations

import dis
import inspect
import linecache
import re
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

from ..project_code import ProjectCode, inner_line

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType, FrameType

    from ..channel import Event
    from .selection import Test

    Tracer = Callable[..., Any]
    # A step from line to line, (function, 12, 14), or a value, (function, "strict", "True").
    Fact = tuple[int, Any, Any]

ENTRY = EXIT = 0
RETURNS, RAISES = "<returns>", "<raises>"
# In one test, a function's steps are followed for this many calls and its values for fewer.
MAX_STEPPED_CALLS, MAX_VALUED_CALLS = 400, 40
_SIZED = {id(kind) for kind in (str, bytes, list, tuple, dict, set, frozenset)}
_CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit)
_TEST_FILE = re.compile(r"(^|/)(tests?/|(conftest|tests?|test_[^/]*|[^/]*_tests?)\.py$)")
# A test goes on untraced after this many calls and steps, in any code.
MAX_FAILING_EVENTS, MAX_PASSING_CALLS = 1_000_000, 200_000
_STEPS_PER_CALL = 4
_CHECK = re.compile(r"\s*(assert\b|self\.assert|with .*(raises|warns|assert)\w*\()")
# Runners call these once an assertion has failed. The `__repr__` they run is no part of the test.
_ASSERTION_HELPERS = {
    "_saferepr": "_pytest",
    "_call_reprcompare": "_pytest",
    "safe_repr": "unittest",
}
# Once this many passing tests share every fact of a function, only its calls are counted.
ENOUGH_PASSES = 12


class Attempt:
    """How one run of a test ended."""

    def __init__(self) -> None:
        self.failed = False
        self.passed = False
        self.error = ""
        self.frame: list[Any] = []  # the outermost of the project's: the line of the test

    def fail(self, error: BaseException | None, project: ProjectCode) -> None:
        if error is not None and not self.failed:
            self.error = type(error).__name__
            self.frame = next(iter(project.frames(error)), [])
        self.failed = True

    @property
    def place(self) -> tuple[str, list[Any]]:
        return self.error, self.frame


def shape_of(value: Any) -> str:
    """A coarse class of values that tests may well share. None of the value's own code runs."""
    kind = type(value)
    if value is None or kind is bool:
        return repr(value)
    if kind is int or kind is float:
        return f"{'zero' if not value else 'negative' if value < 0 else 'positive'} {kind.__name__}"
    if id(kind) in _SIZED and not value:
        return f"empty {kind.__name__}"
    return "class" if issubclass(kind, type) else kind.__name__


class Function:
    def __init__(self, index: int, code: CodeType, file: str, is_test: bool) -> None:
        self.index = index
        self.code = code
        self.file = file
        self.is_test = is_test
        self.line = inner_line(code)
        extras = sum(bool(code.co_flags & f) for f in (inspect.CO_VARARGS, inspect.CO_VARKEYWORDS))
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + extras]
        self.parameters = [name for name in names if name.isidentifier()]

    def argument_facts(self, frame: FrameType) -> list[Fact]:
        values = frame.f_locals
        return [(self.index, name, shape_of(values.get(name))) for name in self.parameters]

    def ignored_parameters(self) -> list[str]:
        if {"locals", "vars"} & set(self.code.co_names):
            return []
        used = {"self", "cls", *self.code.co_cellvars}
        for step in dis.get_instructions(self.code):
            if "LOAD_FAST" in step.opname:
                used.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
        return [name for name in self.parameters if name not in used and name[0] != "_"]


class Functions:
    """The project's functions that have run so far, numbered in that order."""

    def __init__(self, project: ProjectCode) -> None:
        self._project = project
        self.all: list[Function] = []
        # By id, because hashing a code object is slow. `_kept` stops ids from being reused.
        self.by_id: dict[int, Function | None] = {}
        self._kept: list[CodeType] = []
        self.facts_seen: set[Fact] = set()

    def stepper(self, index: int, note: Callable[[Fact], object], valued: bool) -> Tracer:
        """A trace function for one call, which notes its steps and how it ends."""
        previous, raising = ENTRY, False

        def step(frame: FrameType, event: str, arg: Any) -> Tracer:
            nonlocal previous, raising
            if event == "line":
                # An error on its way out says nothing about the functions that it passes.
                if not raising:
                    note((index, previous, frame.f_lineno))
                previous, raising = frame.f_lineno, False
            elif event == "exception" and arg[0] not in _CONTROL_FLOW:
                raising = True
                deeper = arg[2] and arg[2].tb_next
                if not deeper or self.lookup(deeper.tb_frame.f_code) is None:
                    note((index, RAISES, arg[0].__name__))
            elif event == "return" and not raising:
                note((index, previous, EXIT))
                if valued:
                    note((index, RETURNS, shape_of(arg)))
            return step

        return step

    def lookup(self, code: CodeType) -> Function | None:
        """None for code that is not a function of the project."""
        if id(code) not in self.by_id:
            file, function = self._project.source_of(code), None
            if file and code.co_flags & inspect.CO_OPTIMIZED:
                is_test = bool(_TEST_FILE.search(file))
                function = Function(len(self.all), code, file, is_test)
                self.all.append(function)
            self.by_id[id(code)] = function
            self._kept.append(code)
        return self.by_id[id(code)]


class FailureTrace:
    """What one failing test shows: its facts, and which functions call which."""

    def __init__(self, test: Test, functions: Functions) -> None:
        self.test = test
        self.attempt = Attempt()
        self.complete = True
        self.has_new_facts = False
        # Each fact, with the number of the test's checks that had passed when it first held.
        self.facts: dict[Fact, int] = {}
        self.calls: Counter[int] = Counter()
        self.callers: dict[int, int] = {}
        self.edges: set[tuple[int, int, int]] = set()
        self.memoised: set[int] = set()
        self.depths: dict[int, int] = {}
        self.checks_passed = 0
        self._functions = functions
        self._all_calls = self._steps = 0
        self._has_failed = False
        self._open_check: tuple[int, int] | None = None

    def tracer(self, frame: FrameType, _event: str, _arg: object) -> Tracer | None:
        self._all_calls += 1
        if not self._has_room():
            return None
        function = self._functions.lookup(frame.f_code)
        if function is None and frame.f_code.co_name in _ASSERTION_HELPERS:
            self._has_failed |= _ASSERTION_HELPERS[frame.f_code.co_name] in frame.f_code.co_filename
        if function is None or self._has_failed:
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
        while outer is not None and self._functions.lookup(outer.f_code) is None:
            outer = outer.f_back
        caller = outer and self._functions.lookup(outer.f_code)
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
        self._steps += 1
        if self._has_room():
            self.facts.setdefault(fact, self.checks_passed)

    def _has_room(self) -> bool:
        if self._all_calls + self._steps > MAX_FAILING_EVENTS:
            self.complete = False
            sys.settrace(None)
        return self.complete

    def work(self) -> tuple[int, int]:
        """The calls that the test made, and about how many of them were followed."""
        return self._all_calls, self._steps // _STEPS_PER_CALL

    @property
    def fails_as_before(self) -> bool:
        return self.attempt.failed and self.test.frame in (self.attempt.frame, [])

    def conclude(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.has_new_facts = not self._functions.facts_seen.issuperset(self.facts)
        self._functions.facts_seen.update(self.facts)

    def compare_with_repeat(self, repeat: FailureTrace) -> None:
        """Drop the facts that a repeat lacks: no later test could have shown them."""
        self.memoised = set(self.calls) - set(repeat.calls)
        self.facts = {
            fact: check
            for fact, check in self.facts.items()
            if fact in repeat.facts or fact[0] in self.memoised
        }


def _is_step(fact: Fact) -> bool:
    return type(fact[1]) is int


class _RareFacts:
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


class PassingCounts:
    """Counts how many passing tests share each fact of the failing ones."""

    def __init__(self, functions: Functions, failures: list[FailureTrace]) -> None:
        self.functions = functions
        self.failures = failures
        self._passing: dict[str, list[int]] = {}  # the functions that each test entered
        self.failing = Counter(fact for trace in failures for fact in trace.facts)
        self._hits: Counter[Fact] = Counter()
        self._entered: Counter[int] = Counter()
        self._steps = _RareFacts(fact for fact in self.failing if _is_step(fact))
        self._values = _RareFacts(fact for fact in self.failing if not _is_step(fact))
        self._calls: dict[int, int] = {}
        self._seen: set[Fact] = set()
        self.work: Callable[[], tuple[int, int]] = lambda: (0, 0)  # as in `FailureTrace`

    def begin(self) -> Tracer:
        """A tracer for one passing test. This is the second run's hot path."""
        self._calls, self._seen = {}, set()
        calls, seen = self._calls, self._seen
        functions, by_id = self.functions, self.functions.by_id
        steps, values = self._steps.rare, self._values.rare
        all_calls = followed = 0
        self.work = lambda: (all_calls, followed)

        def trace(frame: FrameType, _event: str, _arg: object) -> Tracer | None:
            nonlocal all_calls, followed
            all_calls += 1
            if all_calls > MAX_PASSING_CALLS:
                sys.settrace(None)
            try:
                function = by_id[id(frame.f_code)]
            except KeyError:
                function = functions.lookup(frame.f_code)
            if function is None:
                return None
            index = function.index
            count = calls[index] = calls.get(index, 0) + 1
            valued = count <= MAX_VALUED_CALLS and index in values
            stepped = count <= MAX_STEPPED_CALLS and index in steps
            if not (valued or stepped):
                return None
            followed += 1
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
            if self._hits[fact] == ENOUGH_PASSES:
                self._watch(fact).drop(fact)

    def _watch(self, fact: Fact) -> _RareFacts:
        return self._steps if _is_step(fact) else self._values

    def passes(self, fact: Fact) -> float:
        """How many passing tests share a fact, scaled up where it was no longer watched."""
        index: int = fact[0]
        return self._hits[fact] * self._entered[index] / (self._watch(fact).tests[index] or 1)

    def event(self) -> Event:
        numbers = {fact: number for number, fact in enumerate(self.failing)}
        ran = {index for trace in self.failures for index in trace.calls}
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
            "failures": [self._describe(trace, numbers) for trace in self.failures],
        }

    def _describe(self, trace: FailureTrace, numbers: dict[Fact, int]) -> Event:
        last_check = max(trace.facts.values(), default=0)
        return {
            "id": trace.test.id,
            "facts": [numbers[fact] for fact in trace.facts],
            "late": [numbers[f] for f, check in trace.facts.items() if check == last_check],
            "calls": list(trace.calls.items()),
            "depths": list(trace.depths.items()),
            "memoised": [[index, trace.callers.get(index)] for index in trace.memoised],
            "edges": list(trace.edges),
        }
