"""The project's functions that the second run has met, and the facts that tests show of them."""

from __future__ import annotations

import dis
import inspect
import re
from typing import TYPE_CHECKING, Any

from ..project import Project, inner_line

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from .runner import Tracer

    # A step from line to line, (function, 12, 14), or a value, (function, "strict", "True").
    Fact = tuple[int, Any, Any]

ENTRY = EXIT = 0
RETURNS, RAISES = "<returns>", "<raises>"
# In one test, a function's steps are followed for this many calls and its values for fewer.
MAX_STEPPED_CALLS, MAX_VALUED_CALLS = 400, 40
_SIZED = {id(kind) for kind in (str, bytes, list, tuple, dict, set, frozenset)}
_CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit)
_TEST_FILE = re.compile(r"(^|/)(tests?/|conftest\.py$|test_[^/]*$|[^/]*_test\.py$)")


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
    def __init__(self, project: Project) -> None:
        self._project = project
        self.all: list[Function] = []
        # By id, because hashing a code object is slow. `_kept` stops ids from being reused.
        self.by_id: dict[int, Function | None] = {}
        self._kept: list[CodeType] = []
        self.facts_met: set[Fact] = set()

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
                if not deeper or self.meet(deeper.tb_frame.f_code) is None:
                    note((index, RAISES, arg[0].__name__))
            elif event == "return" and not raising:
                note((index, previous, EXIT))
                if valued:
                    note((index, RETURNS, shape_of(arg)))
            return step

        return step

    def meet(self, code: CodeType) -> Function | None:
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
