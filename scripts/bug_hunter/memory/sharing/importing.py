"""Importing an export, or fixbug's memory.

The file is checked and prepared in a scratch store. The result depends only on the file and the
code, so importing twice, or in another order, gives the same memory.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bug_hunter.core import artifacts
from bug_hunter.core.clock import timestamp_of
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, source_name
from bug_hunter.graph import Graph
from bug_hunter.graph.model import file_of
from bug_hunter.memory import snapshots
from bug_hunter.memory.events import NODE_KINDS, Event
from bug_hunter.memory.sharing.exporting import EventExporter, require_export
from bug_hunter.memory.sharing.fixbug import LeftOut, read_fixbug
from bug_hunter.memory.store import Store, scratch_store
from bug_hunter.memory.world_lines import WorldLines, moves_between

_CLOCK_SKEW_SECONDS = 3600


@dataclass(frozen=True)
class MemoryImport:
    name: str
    events: list[Event]
    documents: dict[str, object]
    absent: list[str]  # nodes that this checkout lacks. Their events are kept for when it has them.
    left_out: LeftOut = field(default_factory=LeftOut)


def read_import(source: Path | None, graph: Graph) -> MemoryImport:
    """An export, or fixbug's memory. Nothing is written."""
    name = source_name(source)
    data = artifacts.parse_json(read_text(source), name)
    if isinstance(data, dict) and "world_lines" in data:
        events, left_out = read_fixbug(data["world_lines"], graph, name)
        return _prepared(name, events, {}, graph, left_out)
    if not isinstance(data, dict) or not data.keys() & {"format", "events"}:
        raise InputError(
            f"{name} is neither an export of bug-hunter's memory nor fixbug's memory.json",
            remedy="Write one with `bug-hunter memory export -o FILE`.",
        )
    artifacts.check_version(data, name)
    require_export(data, name)
    events = [Event(**{**each, "count": int(each["count"])}) for each in data["events"]]
    return _prepared(name, events, data["documents"], graph, LeftOut())


def merge(store: Store, root: Path, imported: MemoryImport) -> list[Event]:
    """Add what the store lacks, and return it."""
    with store.transaction():
        held = _as_exported(store, root, imported.events)
        new = [event for event in imported.events if event.row() not in held]
        for key, document in imported.documents.items():
            store.keep(document, key)
        store.append(new)
    return new


def _as_exported(store: Store, root: Path, events: list[Event]) -> set[tuple[object, ...]]:
    """The store's own events as an export has them, so that a scrubbed copy is not added again."""
    exporter = EventExporter(store, root, f"the memory {store.path}")
    moments, rows = {(e.kind, e.time) for e in events}, {event.row() for event in events}
    own = (each for kind in {kind for kind, _ in moments} for each in store.every(kind))
    alike = (each for each in own if (each.kind, each.time) in moments)
    return {row if (row := each.row()) in rows else exporter.event(each).row() for each in alike}


def _prepared(
    name: str, events: list[Event], documents: dict[str, Any], graph: Graph, left_out: LeftOut
) -> MemoryImport:
    last = max((event.time for event in events), default=0.0)
    if last > time.time() + _CLOCK_SKEW_SECONDS:  # No later pass or decision could overrule it.
        raise InputError(
            f"{name} has an event in the future, at {timestamp_of(last)}",
            remedy="Check the clocks of this machine and of the one that wrote it.",
        )
    with scratch_store() as store:
        for key, document in documents.items():
            # All but outlines are kept under their own hash, so an altered one is not found.
            store.keep(document, key if key.startswith(snapshots.outline_key("")) else "")
        store.append(events)
        _require_runs(store, name)
        exporter = EventExporter(store, graph.root, name)
        events = exporter.events()
        moves = dict(_moves_to_this_code(store, graph))
        events += [Event("move", math.nextafter(last, math.inf), *pair) for pair in moves.items()]
        absent = {n for n in WorldLines(store).nodes(*NODE_KINDS) if n not in graph} - moves.keys()
    return MemoryImport(name, events, exporter.documents, sorted(absent), left_out)


def _require_runs(store: Store, name: str) -> None:
    """An open failure needs its run, because later runs are compared with it."""
    runs = {run.subject for run in store.every("run")}
    for failure in store.every("failure"):
        is_whole = failure.data["run"] in runs and failure.data["snapshot"]
        if not is_whole and store.is_failing(failure.subject):
            raise InputError(
                f"{name} has a failure of {failure.subject[:200]} without its run",
                remedy="Export it again from a sound memory.",
            )


def _moves_to_this_code(store: Store, graph: Graph) -> Iterator[tuple[str, str]]:
    """Renames made here since the export, and the reverse of those that only the export has."""
    lines, run = WorldLines(store), store.latest("run")
    missing = sorted(node for node in lines.nodes(*NODE_KINDS) if node not in graph)
    for node in missing:  # without a run, git's record of renamed files is all there is
        file = file_of(node)
        if (new_id := graph.renames.get(file, file) + node.removeprefix(file)) in graph:
            yield node, new_id
    if run and missing:
        here = snapshots.take_snapshot(store, graph)
        yield from moves_between(store, graph, run.data["snapshot"], here)
    for move in reversed(store.every("move")):
        if move.node in graph and (there := lines.current_id(move.node, move.time)) not in graph:
            yield there, move.node
