"""The basis of a model's answer: the code that it depends on. It is valid until that changes.

A basis is a function, its callers and callees, and the constants and imports that it names.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Literal, NamedTuple

from bug_hunter.core.contracts import Basis, BasisScope, Finding
from bug_hunter.findings.identity import line_digest
from bug_hunter.graph.model import node_id
from bug_hunter.reviewers.models.cache import digest_of_all
from bug_hunter.reviewers.models.code import Code
from bug_hunter.reviewers.models.replies import find_quote
from bug_hunter.reviewers.models.units import WORD, FileUnits, Unit

_CALLS_DEEP = 3
_MOST_INDIRECT = 200  # callees, past which no further level is followed
_MOST_WITH_ONE_NAME = 20  # a commoner name says nothing about what is called
_CALL = re.compile(r"\b([A-Za-z_]\w*) *\(")


class _Key(NamedTuple):
    path: str
    name: str


class BasisFinder:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._units = cache(lambda path: FileUnits(path, code))
        self._callees = cache(self._find_callees)
        self._own_digest = cache(self._with_constants)
        self._fingerprint = cache(self._compute_fingerprint)

    def of_file(self, path: str) -> list[str]:
        """The fingerprints that an answer without findings about a changed file depends on."""
        units, touched = self._units(path), self._code.change.by_path[path].touched
        names = {units.at(line).name for line in touched}
        return sorted(self._fingerprint(_Key(path, name), "function") for name in names)

    def of(self, finding: Finding) -> Basis:
        path, line = finding["file"], finding["line"]
        units = self._units(path)
        key, code = _Key(path, units.at(line).name), line_digest(units.lines.get(line, ""))
        scope = self._scope(finding, key)
        return Basis(
            name=key.name,
            scope=scope,
            fingerprint=self._fingerprint(key, scope),
            code=code,
            repeat=sum(number < line for number in self._lines_like(code, key)),
        )

    def _scope(self, finding: Finding, key: _Key) -> BasisScope:
        """The scope is wider if a fix could leave the function and its neighbours unchanged."""
        if self._code.change.by_path.keys().isdisjoint(self._files_around(key)):
            return "change"  # tied to the change by something other than a call
        units, line = self._units(key.path), finding["line"]
        found = find_quote(units.lines, finding.get("quote", ""), line)
        is_removal = "quote" in finding and not (found and line in found.lines)
        is_inside = key.name and units.at(line - 1).name == key.name
        return "file" if is_removal and not is_inside else "function"

    def standing(self, finding: Finding) -> Finding | None:
        """The finding at its present place. None if the code that it rests on has changed."""
        basis = finding["basis"]
        for key in self._candidates(finding):
            if self._fingerprint(key, basis["scope"]) != basis["fingerprint"]:
                continue
            alike = self._lines_like(basis["code"], key)
            line = next(iter(alike[int(basis["repeat"]) :] or alike[-1:]), finding["line"])
            moved: Finding = {**finding, "file": key.path, "line": line}
            moved["basis"] = {**basis, "name": key.name}
            if "end_line" in finding:
                found = find_quote(self._code.lines(key.path), finding.get("quote", ""), line)
                if found and found.lines[0] == line:
                    moved["end_line"] = found.lines[-1]
                else:  # a comment came between its lines, so its fix no longer fits them
                    del moved["end_line"]
                    moved.pop("fix_replaces_lines", None)
            return moved
        return None

    def files_near(self, finding: Finding) -> set[str]:
        """The files that now hold a finding's function or its neighbours, edited or not."""
        basis = finding["basis"]
        if basis["scope"] == "change":
            return set(self._code.change.by_path)
        keys = [
            key
            for key in self._candidates(finding)
            if key.path == finding["file"]
            or (key.name and key.name == basis["name"])
            or (basis["code"] and self._lines_like(basis["code"], key))
        ]
        if keys:
            return {path for key in keys for path in self._files_around(key)}
        moved = (f.path for f in self._code.change.files if f.status in ("added", "renamed"))
        return {finding["file"], *moved}

    def _candidates(self, finding: Finding) -> Iterator[_Key]:
        """The finding's function or, if that is gone, those that it may have become."""
        path, name = finding["file"], finding["basis"]["name"]
        units = self._units(path)
        if units.named(name) and (units.lines or not finding["basis"]["code"]):
            yield _Key(path, name)
            return
        moved = [key for key in self._touched if bool(key.name) == bool(name)]
        yield from sorted(moved, key=lambda key: (key.name != name, key.path != path))

    @cached_property
    def _touched(self) -> list[_Key]:
        """The functions that the change wrote or moved. An untouched copy is another function."""
        keys: list[_Key] = []
        for file in self._code.change.reviewable:
            units = self._units(file.path)
            lines = units.lines if file.status in ("renamed", "copied") else file.touched
            keys += (_Key(file.path, name) for name in sorted({units.at(n).name for n in lines}))
        return keys

    def _exists(self, path: str, name: str) -> bool:
        return bool(self._units(path).lines and self._units(path).named(name))

    def _lines_like(self, code: str, key: _Key) -> list[int]:
        units = self._units(key.path)
        numbers = self._unit(key).lines if key.name else units.outside
        return [number for number in numbers if line_digest(units.lines[number]) == code]

    def _unit(self, key: _Key) -> Unit:
        units = self._units(key.path)
        return units.named(key.name) or units.rest

    def _files_around(self, key: _Key) -> set[str]:
        return {each.path for each in (key, *self._reached_from(key), *self._callers(key))}

    def _compute_fingerprint(self, key: _Key, scope: BasisScope) -> str:
        """It includes no path or line number, so it survives a rename and a move."""
        callees = self._reached_from(key)
        callers = {self._as_caller(each, key) for each in self._callers(key)}
        wider = {"function": [], "file": [key.path], "change": self._changed}[scope]
        return digest_of_all(
            self._own_digest(key),
            sorted(map(self._own_digest, callees)),
            sorted(callers),
            sorted(units.digest_of(units.lines) for units in map(self._units, wider)),
        )

    def _with_constants(self, key: _Key) -> str:
        units, unit = self._units(key.path), self._unit(key)
        words = set(WORD.findall(units.text_of(unit)))
        imported = words & units.imported.keys()
        modules = self._linked(_Key(key.path, ""), "callees") if imported else []
        sources = [units, *(self._units(each.path) for each in modules if not each.name)]
        constants = {
            (word, each.constants[word])
            for each in sources
            for word in words & each.constants.keys()
        }
        # The project's own imports count by their code, so that their file may be renamed.
        own = {part for each in self._linked(key, "callees") for part in each.name.split(".")}
        foreign = imported - own - {word for word, _ in constants}
        return digest_of_all(
            unit.digest, sorted(constants), sorted(map(units.imported.__getitem__, foreign))
        )

    def _as_caller(self, caller: _Key, callee: _Key) -> str:
        """A digest of a caller. Outside functions, only the lines that name the callee count."""
        if caller.name:
            return self._own_digest(caller)
        units, name = self._units(caller.path), _short_name(callee.name)
        return units.digest_of(n for n in units.rest.lines if name in WORD.findall(units.lines[n]))

    def _reached_from(self, key: _Key) -> set[_Key]:
        reached, level = {key}, {key}
        for _ in range(_CALLS_DEEP):
            level = {callee for each in level for callee in self._callees(each)} - reached
            reached |= level
            if len(reached) > _MOST_INDIRECT:
                break
        return reached - {key}

    def _find_callees(self, key: _Key) -> set[_Key]:
        """A call that the graph could not follow may go to any changed function of that name."""
        linked = {each for each in self._linked(key, "callees") if each.name}
        units = self._units(key.path)
        called = set((_CALL if units.is_parsed else WORD).findall(units.text_of(self._unit(key))))
        unknown = called - {_short_name(each.name) for each in (key, *linked)}
        return linked.union(*(self._changed_by_name.get(name, ()) for name in unknown))

    def _callers(self, key: _Key) -> set[_Key]:
        """Tests are left out, because writing a test for a bug does not fix it."""
        if not key.name:
            return set()
        callers = {*self._linked(key, "callers"), *self._changed_callers.get(key, ())} - {key}
        return {each for each in callers if not self._is_test(each) and self._calls(each, key)}

    def _calls(self, caller: _Key, callee: _Key) -> bool:
        """False for a module that only imports the function."""
        units = self._units(caller.path)
        return bool(caller.name) or _short_name(callee.name) in WORD.findall(
            units.text_of(units.rest)
        )

    def _is_test(self, key: _Key) -> bool:
        node = self._code.graph and self._code.graph.node(node_id(*key))
        return bool(node and node.is_test)

    def _linked(self, key: _Key, side: Literal["callers", "callees"]) -> list[_Key]:
        if (graph := self._code.graph) is None:
            return []
        others = (graph.callers if side == "callers" else graph.callees)(node_id(*key))
        nodes = filter(None, map(graph.node, others))
        keys = (_Key(node.file, "" if node.kind == "file" else node.name) for node in nodes)
        return [each for each in keys if self._exists(*each)]

    @cached_property
    def _changed(self) -> list[str]:
        return [file.path for file in self._code.change.reviewable]

    def _changed_functions(self) -> Iterable[_Key]:
        return (_Key(path, name) for path in self._changed for name in self._units(path).functions)

    @cached_property
    def _changed_by_name(self) -> dict[str, list[_Key]]:
        by_name = defaultdict(list)
        for key in self._changed_functions():
            if not self._is_test(key):
                by_name[_short_name(key.name)].append(key)
        return {name: keys for name, keys in by_name.items() if len(keys) <= _MOST_WITH_ONE_NAME}

    @cached_property
    def _changed_callers(self) -> dict[_Key, list[_Key]]:
        callers = defaultdict(list)
        for key in self._changed_functions():
            for callee in self._callees(key):
                callers[callee].append(key)
        return callers


def _short_name(name: str) -> str:
    return name.rpartition(".")[2]
