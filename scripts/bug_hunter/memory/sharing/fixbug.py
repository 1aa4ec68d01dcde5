"""fixbug's `.fixbug/memory.json`, read as failures and fixes on graph nodes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bug_hunter.core.clock import seconds_of
from bug_hunter.core.errors import InputError
from bug_hunter.graph import Graph, Node
from bug_hunter.languages import language_of
from bug_hunter.memory.events import Event

_ORIGIN = "fixbug"
_LONGEST_DETAIL = 2000  # generous, because a cut before redaction could split a secret
_NAMED_CANDIDATES = 3
# fixbug writes a "fix" for every test that passes, in these words or in none.
_PLAIN_PASS = re.compile(r"test passed\b|$")


@dataclass
class LeftOut:
    unplaced: dict[str, str] = field(default_factory=dict)  # fixbug's name for a node, and why
    unreadable: list[str] = field(default_factory=list)
    plain_passes: int = 0


class _Entry(NamedTuple):
    time: float
    kind: str
    detail: str


def read_fixbug(world_lines: object, graph: Graph, source: str) -> tuple[list[Event], LeftOut]:
    if not isinstance(world_lines, dict):
        raise InputError(f"{source}: world_lines must map each node to its events")
    names, left_out = _Names(graph), LeftOut()
    events: list[Event] = []
    for name, line in world_lines.items():
        rows = line.get("events") if isinstance(line, dict) else None
        if not isinstance(rows, list):
            raise InputError(f"{source}: world_lines[{name[:200]!r}] has no list of events")
        entries = _without_plain_passes(sorted(_entries(name, rows, left_out)), left_out)
        if not entries:
            continue
        if len(nodes := names.matching(name)) == 1:
            events += (event for entry in entries for event in _events(entry, name, nodes[0]))
        else:
            left_out.unplaced[name] = _why_unplaced(nodes)
    return events, left_out


def _entries(name: str, rows: list[Any], left_out: LeftOut) -> Iterator[_Entry]:
    for index, row in enumerate(rows):
        fields = {k.strip().lower(): v for k, v in row.items()} if isinstance(row, dict) else {}
        kind, time = str(fields.get("kind")).strip().lower(), seconds_of(fields.get("ts")) or 0
        is_dated = time > 1  # An export allows no earlier time.
        if kind in ("failure", "fix") and is_dated:
            yield _Entry(time, kind, str(fields.get("detail") or "").strip()[:_LONGEST_DETAIL])
        elif row:
            fault = "kind is not failure or fix" if is_dated else "ts is not a time"
            left_out.unreadable.append(f"{name}, event {index + 1}: {fault}")


def _without_plain_passes(entries: list[_Entry], left_out: LeftOut) -> list[_Entry]:
    kept: list[_Entry] = []
    for entry in entries:
        ends_a_failure = bool(kept) and kept[-1].kind == "failure"
        if entry.kind == "fix" and _PLAIN_PASS.match(entry.detail) and not ends_a_failure:
            left_out.plain_passes += 1
        else:
            kept.append(entry)
    return kept


def _events(entry: _Entry, name: str, node: str) -> Iterator[Event]:
    test = f"a test of {name.strip()} (from {_ORIGIN})"
    if entry.kind == "fix":
        label = f"{test}: {entry.detail}" if entry.detail else test
        fix = {"tests": [label], "message": entry.detail, "failing_since": entry.time}
        yield Event(
            "fix", entry.time, node, _ORIGIN, fix | {"broken_body": "", "body": "", "diff": []}
        )
        yield Event("fix", entry.time, "", f"{_ORIGIN} {node}")
        return
    unknown = dict.fromkeys(("run", "snapshot", "command", "file", "test_node", "ran"), "")
    failure = {"index": 0, "streak": 1, "last_pass": None, "may_be_flake": False}
    yield Event("failure", entry.time, node, test, {**unknown, **failure, "message": entry.detail})
    # fixbug keeps no test's id, so no run of ours could ever close the failure.
    yield Event("pass", entry.time, "", test, {"how": "gone"})


def _why_unplaced(nodes: list[str]) -> str:
    if not nodes:
        return "no such module or function"
    return f"it fits {len(nodes)} nodes, such as {', '.join(nodes[:_NAMED_CANDIDATES])}"


class _Names:
    """fixbug says `package.module.name`, and leaves out the class of a method."""

    def __init__(self, graph: Graph) -> None:
        self._whole: dict[str, set[str]] = defaultdict(set)
        self._classless: dict[str, set[str]] = defaultdict(set)
        self._endings: dict[str, set[str]] = defaultdict(set)
        for node in graph.nodes():
            if language_of(node.file):
                self._add(node)

    def _add(self, node: Node) -> None:
        module = _parts(node.file.rpartition(".")[0].removesuffix("/__init__"))
        *classes, own = node.name.split(".")
        spellings = [(self._whole, module, node.id)]
        if node.kind != "file":
            spellings = [(self._whole, [*module, *classes, own], node.id)]
            spellings += [(self._classless, [*module, own], node.id)]
            # fixbug has a node for a class. Here a class body belongs to the file's node.
            spellings += [(self._classless, [*module, each], node.file) for each in classes]
        for table, parts, identifier in spellings:
            table[".".join(parts)].add(identifier)
            for start in range(1, len(parts)):
                self._endings[".".join(parts[start:])].add(identifier)

    def matching(self, name: str) -> list[str]:
        dotted = ".".join(_parts(name.strip()))
        found = self._whole.get(dotted) or self._classless.get(dotted)
        endings = self._endings.get(dotted, set())
        # A bare name is how fixbug calls a module, so a module goes before a function.
        return sorted(found or {each for each in endings if "::" not in each} or endings)


def _parts(name: str) -> list[str]:
    """Empty parts are dropped: fixbug's name for Button.tsx is "Button."."""
    return list(filter(None, re.split(r"[./\\]", name)))
