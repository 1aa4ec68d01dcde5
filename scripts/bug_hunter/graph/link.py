"""Turning each file's references into the edges of the call graph."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from bug_hunter.graph.model import ID_SEPARATOR, node_id
from bug_hunter.graph.resolve import MODULE, Resolver, Value
from bug_hunter.languages.facts import (
    CALL,
    CLASS,
    FILE_NODE,
    FUNCTION,
    IMPORTS,
    INSTANCE,
    PROPERTY,
    STEP,
)

MAX_OVERRIDES = 8  # with more candidates than this, each one is too unlikely to be an edge

Subclasses = Mapping[str, list[Value]]  # the id of a class to those that name it as a base
Reached = tuple[Value | None, tuple[str, ...]]  # a value, and the nodes that ran on the way to it


def parents_in(resolver: Resolver, file: str) -> dict[str, list[str]]:
    """The ids of the bases of each class in a file that has any in the project."""
    found = {
        name: [node_id(base.file, base.name) for base in resolver.bases(file, name) if base]
        for name, entry in resolver.names_of(file).items()
        if entry[0] == CLASS and entry != CLASS
    }
    return {name: bases for name, bases in found.items() if bases}


def subclasses_of(parents: Iterable[tuple[str, Mapping[str, list[str]]]]) -> Subclasses:
    subclasses: dict[str, list[Value]] = {}
    for file, classes in parents:
        for name, bases in classes.items():
            for base in bases:
                subclasses.setdefault(base, []).append(Value(CLASS, file, name))
    return subclasses


def descendants(subclasses: Subclasses, ancestor: Value) -> list[Value]:
    found = [Value(CLASS, ancestor.file, ancestor.name)]
    seen = set(found)
    for each in found:
        fresh = [c for c in subclasses.get(node_id(each.file, each.name), ()) if c not in seen]
        seen.update(fresh)
        found += fresh
    return found[1:]


class Linker:
    def __init__(self, resolver: Resolver, subclasses: Subclasses) -> None:
        self.resolver, self.layout, self.subclasses = resolver, resolver.layout, subclasses
        self._take = cache(self._take_step)
        self._overriders = cache(self._overriders_of)

    def edges(self, file: str, uses: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
        """For each node of a file, by id, the nodes that it calls or names."""
        known: dict[str, Reached] = {}
        edges: dict[str, set[str]] = {}
        for name, references in uses.items():
            targets = edges.setdefault(node_id(file, FILE_NODE if name == IMPORTS else name), set())
            if name == IMPORTS:
                targets.update(self._imported(file, references))
                continue
            for reference in references:
                targets.update((known.get(reference) or self._reach(file, reference, known))[1])
        return {caller: sorted(found) for caller, all in edges.items() if (found := all - {caller})}

    def _imported(self, file: str, references: Iterable[str]) -> Iterator[str]:
        for reference in references:
            value = self.resolver.evaluate(file, reference)
            if value and value.kind != MODULE:
                yield value.file
            elif value and len(files := self.layout.files_of(value.file)) == 1:
                yield files[0]

    def _reach(self, file: str, reference: str, known: dict[str, Reached]) -> Reached:
        before, _, step = reference.rpartition(STEP)
        if before:
            value, ran = known.get(before) or self._reach(file, before, known)
            if value:
                value, more = self._take(value, step)
                ran += more
        else:
            value = self.resolver.evaluate(file, step)
            ran = _functions([value])
        known[reference] = (value, ran)
        return value, ran

    def _take_step(self, value: Value, step: str) -> Reached:
        if value.kind == PROPERTY:
            held = self.resolver.result_of(value)
            return self._take(held, step) if held and held.kind != PROPERTY else (None, ())
        found = self.resolver.step(value, step)
        if step == CALL:
            return found, _functions(self.resolver.run_by_calling(value))
        is_settled = value.exact and (found or not self.layout.open_classes)
        if is_settled or value.kind not in (CLASS, INSTANCE):
            return found, _functions([found])
        overriders = self._overriders(value.file, value.name).get(step, [])
        if len(overriders) > MAX_OVERRIDES:
            return found, _functions([found])
        overrides = [self.resolver.own_member(each, step) for each in overriders]
        return found or next(iter(overrides), None), _functions([found, *overrides])

    def _overriders_of(self, file: str, name: str) -> dict[str, list[Value]]:
        """For each member's name, the classes below this one that define it."""
        found: dict[str, list[Value]] = {}
        if self.layout.subclasses_override:
            for each in descendants(self.subclasses, Value(CLASS, file, name)):
                members = self.resolver.members_in(each.file).get(each.name, ())
                self.resolver.spend(1 + len(members))
                for member in members:
                    found.setdefault(member, []).append(each)
        return found


def _functions(values: Iterable[Value | None]) -> tuple[str, ...]:
    return tuple(
        value.file + ID_SEPARATOR + value.name
        for value in values
        if value and value.kind in (FUNCTION, PROPERTY)
    )
