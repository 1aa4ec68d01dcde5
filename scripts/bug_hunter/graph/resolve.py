"""Following references across files, for one family of languages."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, TypeVar

from bug_hunter.languages.facts import (
    ALIAS,
    BASE_SEPARATOR,
    CALL,
    CLASS,
    FUNCTION,
    IMPORT,
    INSTANCE,
    NAMESPACE,
    PROPERTY,
    STARS,
    STEP,
    SUBCLASS,
    SUPER,
    UNWRAP,
    WRAP,
    WRAPPER,
)
from bug_hunter.languages.layout import Layout

MAX_DEPTH = 60  # of aliases, return types and base classes that lead on to each other
MAX_STEPS = 500_000  # for one file
_Answer = TypeVar("_Answer")
_PENDING = object()

MODULE = "m"
OPAQUE = "?"  # a name that exists, though what it holds is not known


class LimitError(Exception):
    """One file takes too much work. The message says how."""


class Memo:
    """A cache for recursive lookups that may form cycles.

    A lookup that is already in progress returns a fallback. Results that used a fallback are kept
    only until the outermost lookup ends, so no result depends on the order of the lookups.
    """

    def __init__(self) -> None:
        self._final: dict[Hashable, Any] = {}
        self._provisional: dict[Hashable, Any] = {}
        self._depth = 0
        self._fallbacks_used = 0
        self._work_left = math.inf

    @contextmanager
    def bounded(self) -> Iterator[None]:
        """Around the work for one file. Raises `LimitError` if there is too much of it."""
        self._work_left = MAX_STEPS
        try:
            yield
        except RecursionError:
            raise LimitError("its references lead through too many others") from None
        finally:
            self._work_left = math.inf

    def spend(self, steps: int) -> None:
        self._work_left -= steps
        if self._work_left < 0:
            raise LimitError("its references take too many steps to follow")

    def ask(
        self, work: Callable[..., _Answer], arguments: tuple[Any, ...], fallback: _Answer
    ) -> _Answer:
        """`work(*arguments)`. The arguments alone are the key, so they must differ by function."""
        answer = self._final.get(arguments, _PENDING)
        if answer is not _PENDING:
            return answer  # type: ignore[no-any-return]
        if arguments in self._provisional or self._depth > MAX_DEPTH:
            self._fallbacks_used += 1
            return self._provisional.get(arguments, fallback)  # type: ignore[no-any-return]
        self.spend(1)
        fallbacks_before, self._provisional[arguments] = self._fallbacks_used, fallback
        self._depth += 1
        try:
            found = self._provisional[arguments] = work(*arguments)
        finally:
            self._depth -= 1
            if not self._depth:
                self._provisional.clear()
        if self._fallbacks_used == fallbacks_before:
            self._final[arguments] = found
        return found


class Value(NamedTuple):
    kind: str  # MODULE, OPAQUE, INSTANCE, SUPER, WRAP or the letter of an entry
    file: str  # for MODULE, the layout's name for it
    name: str = ""
    exact: bool = True  # False: it may be of a subclass


class Resolver:
    def __init__(self, layout: Layout, names_of: Callable[[str], Mapping[str, str]]) -> None:
        self.layout = layout
        self.names_of = cache(names_of)
        self.members_in = cache(self._members_in)
        self._owners = cache(self._owners_in)
        memo = Memo()
        self._ask, self.bounded, self.spend = memo.ask, memo.bounded, memo.spend

    def evaluate(self, file: str, reference: str) -> Value | None:
        """What a reference in a file leads to. A property is not run until the next step."""
        return self._ask(self._evaluate, (file, reference), None) if reference else None

    def _evaluate(self, file: str, reference: str) -> Value | None:
        head, *steps = reference.split(STEP)
        value = self.evaluate(file, head) if steps else self._head(file, head)
        for step in steps:
            value = value and self.step(value, step)
        return value

    def step(self, value: Value, step: str) -> Value | None:
        return self._ask(self._step, (value, step), None)

    def _step(self, value: Value, step: str) -> Value | None:
        if value.kind == PROPERTY:
            held = self.result_of(value)
            return held and self.step(held, step)
        if step == CALL:
            return self._call(value)
        if step == WRAP:
            return value._replace(kind=WRAP) if value.kind == INSTANCE else None
        if value.kind == WRAP:
            return value._replace(kind=INSTANCE) if step == UNWRAP else None
        if step not in (INSTANCE, SUBCLASS, SUPER):
            return self._member(value, step)
        if value.kind == MODULE:
            default = self.default_of(value)
            return default and self.step(default, step)
        if value.kind != CLASS:
            return value if value.kind in (NAMESPACE, FUNCTION) and step == INSTANCE else None
        return Value(CLASS if step == SUBCLASS else step, value.file, value.name, step == SUPER)

    def _head(self, file: str, name: str) -> Value | None:
        if name.startswith(IMPORT):
            module = self.layout.locate(name[1:], file)
        elif found := self.entry(file, name) or (
            self._starred(file, name) if self.layout.imports_stars else None
        ):
            return found
        else:
            module = self.layout.global_module(name, file)
        return None if module is None else Value(MODULE, module)

    def entry(self, file: str, name: str) -> Value | None:
        entry = self.names_of(file).get(name)
        if entry is None:
            return None
        if entry[0] == ALIAS:
            return self.evaluate(file, entry[1:]) or Value(OPAQUE, file, name)
        return Value(entry[0], file, name)

    def _starred(self, file: str, name: str) -> Value | None:
        if STARS not in self.names_of(file):
            return None
        sources = self.bases(file, STARS)
        return next(filter(None, (self.step(source, name) for source in sources if source)), None)

    def result_of(self, function: Value) -> Value | None:
        return self.evaluate(function.file, self.names_of(function.file)[function.name][1:])

    def _call(self, value: Value) -> Value | None:
        if value.kind == FUNCTION:
            has_prototype = self.layout.prototypes and value.name in self.members_in(value.file)
            return self.result_of(value) or (value if has_prototype else None)
        if value.kind == CLASS:
            return value._replace(kind=INSTANCE)
        callee = self._callable_of(value)
        return callee and self.step(callee, CALL)

    def _callable_of(self, value: Value) -> Value | None:
        """The function that runs when a module or an instance is called."""
        if value.kind == MODULE:
            return self.default_of(value)
        name = self.layout.call_method
        found = self.step(value, name) if name and value.kind == INSTANCE else None
        return found if found and found.kind == FUNCTION else None

    def run_by_calling(self, value: Value) -> list[Value]:
        if value.kind == FUNCTION:
            wrapper = self.entry(value.file, f"{value.name}.{WRAPPER}")
            return [value, wrapper] if wrapper and wrapper.kind == FUNCTION else [value]
        if value.kind in (CLASS, SUPER):
            found = (self.step(value, name) for name in self.layout.constructors)
            return [each for each in found if each and each.kind == FUNCTION]
        callee = self._callable_of(value)
        return self.run_by_calling(callee) if callee else []

    def default_of(self, module: Value) -> Value | None:
        name = self.layout.default_export
        found = self._export(module.file, name) if name else None
        return found if found and found.kind != MODULE else None

    def _member(self, value: Value, name: str) -> Value | None:
        if value.kind == MODULE:
            return self._module_member(value, name)
        if value.kind == OPAQUE:
            return None
        if value.kind == FUNCTION:  # in JavaScript, a constructor with a prototype
            return self.entry(value.file, f"{value.name}.{name}")
        lineage = self.lineage(value)[value.kind == SUPER :]
        found = (self.own_member(holder, name) for holder in lineage)
        return next(filter(None, found), None)

    def _module_member(self, module: Value, name: str) -> Value | None:
        child = self.layout.submodule(module.file, name)
        if child is not None and self.layout.modules_hide_stars:
            found = self.entry(module.file, name)
        else:
            found = self._export(module.file, name)
        if found and found.kind != OPAQUE:
            return found
        if child is not None:
            return Value(MODULE, child)
        if found or not self.layout.default_export:
            return found
        if name == self.layout.default_export:
            return module  # CommonJS, imported as a default
        default = self.default_of(module)
        return default and self.step(default, name)

    def _export(self, module: str, name: str) -> Value | None:
        key = self.layout.export_prefix + name
        files = self.layout.files_of(module)
        if len(files) != 1:
            owner = self._owners(module).get(key)
            return self.entry(owner, key) if owner else None
        found = self.entry(files[0], key)
        if found or not self.layout.exports_stars or name == self.layout.default_export:
            return found
        return self._starred(files[0], name)

    def _owners_in(self, module: str) -> dict[str, str]:
        files = reversed(self.layout.files_of(module))
        return {name: file for file in files for name in self.names_of(file)}

    def _members_in(self, file: str) -> dict[str, list[str]]:
        """The names of the members of each class in a file."""
        members: dict[str, list[str]] = {}
        for qualified in self.names_of(file):
            holder, _, name = qualified.rpartition(".")
            members.setdefault(holder, []).append(name)
        return members

    def own_member(self, holder: Value, name: str) -> Value | None:
        """A member that is not inherited."""
        if holder.kind == MODULE:
            return self.step(holder, name)
        key = f"{holder.name}.{name}"
        if key in self.names_of(holder.file):
            return self.entry(holder.file, key)
        shared = self.layout.shared_module(holder.file)
        return None if shared is None else self._export(shared, key)

    def bases(self, file: str, name: str) -> list[Value | None]:
        """None stands for a base that is outside the project."""
        references = self.names_of(file)[name][1:].split(BASE_SEPARATOR)
        return [self._as_base(self.evaluate(file, each)) for each in references if each]

    def _as_base(self, value: Value | None) -> Value | None:
        if value and value.kind == MODULE:
            default = self.default_of(value)
            return default if default and default.kind == CLASS else value
        return value._replace(exact=True) if value and value.kind in (CLASS, NAMESPACE) else None

    def lineage(self, value: Value) -> list[Value]:
        """A class, then its ancestors in the order in which they are searched."""
        if value.kind == MODULE:
            return [value]
        start = Value(NAMESPACE if value.kind == NAMESPACE else CLASS, value.file, value.name)
        return self._ask(self._lineage, (start,), [start])

    def _lineage(self, start: Value) -> list[Value]:
        bases = filter(None, self.bases(start.file, start.name))
        inherited = [each for base in bases for each in self.lineage(base) if each != start]
        # Keeping the last mention puts a shared base after all that derive from it.
        return [start, *reversed(dict.fromkeys(reversed(inherited)))]
