"""`status`, `history`, `memory export` and `reset`, and finding a node by a typed name."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from bug_hunter.core.clock import timestamp_of
from bug_hunter.core.errors import InputError
from bug_hunter.core.terminal import plural
from bug_hunter.diagnosis import briefing_format
from bug_hunter.diagnosis.curvature import CurvatureMap
from bug_hunter.diagnosis.node_report import Describer, NodeReport
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.diagnosis.scan import Overview, overview
from bug_hunter.graph import Node, load_graph
from bug_hunter.memory.database import DamagedMemoryError
from bug_hunter.memory.events import NODE_KINDS, Event
from bug_hunter.memory.project_memory import Memory
from bug_hunter.memory.recording.spool import is_opted_in, pending_runs
from bug_hunter.memory.sharing.exporting import write_export
from bug_hunter.memory.store import FAILING_MARKER, open_store, store_path

DEFAULT_ENTRIES = 30
_SUGGESTED = 8
_SIMILAR_PERCENT = 60
_PLACE = re.compile(r"(.+):(\d{1,9})")
_SEPARATORS = re.compile(r"[:/\\#.]+")


def find_node(memory: Memory, written: str) -> Node:
    """By id, former id, `file:line`, or any ending of `package.module.Class.method`."""
    graph, text = memory.graph, written.strip().removesuffix("()").replace("\\", "/")
    if exact := next(filter(None, _exact(memory, text)), None):
        return exact
    nodes = list(graph.nodes())
    matches = _ending_in(text, nodes) or _by_former_name(memory, text)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{written!r} fits {len(matches)} nodes:",
            problems=[node.id for node in matches[:_SUGGESTED]],
            remedy="Give one of them, or FILE:LINE.",
        )
    similar = _similar_names(text, nodes)
    raise InputError(
        f"no function or file is called {written!r}{'. Did you mean:' if similar else ''}",
        problems=similar,
        remedy="" if similar else "`bug-hunter scan` lists nodes. FILE:LINE works too.",
    )


def _exact(memory: Memory, text: str) -> Iterator[Node | None]:
    graph, from_here = memory.graph, Path(os.path.relpath(text or ".", memory.graph.root))
    for name in text, from_here.as_posix(), text.removeprefix("./"):
        yield graph.node(name)
        if place := _PLACE.fullmatch(name):
            yield graph.node_at(place[1], int(place[2]))


def _spellings(identifier: str) -> tuple[str, str]:
    """As `.path.file.py.name` and as `.path.file.name`."""
    file, _, name = identifier.partition("::")
    module = file.rpartition(".")[0].removesuffix("/__init__")
    return _dotted(f"{file}.{name}"), _dotted(f"{module}.{name}")


def _dotted(text: str) -> str:
    return "." + _SEPARATORS.sub(".", text).strip(".")


def _ending_in(text: str, nodes: list[Node]) -> list[Node]:
    ending = _dotted(text)
    fits = [
        node
        for node in nodes
        if any(each.lower().endswith(ending.lower()) for each in _spellings(node.id))
    ]
    same_case = [n for n in fits if any(each.endswith(ending) for each in _spellings(n.id))] or fits
    return [node for node in same_case if node.kind != "file"] or same_case


def _by_former_name(memory: Memory, text: str) -> list[Node]:
    ids = {
        memory.lines.current_id(move.node, move.time)
        for move in memory.store.every("move")
        if any(each.endswith(_dotted(text)) for each in _spellings(move.node))
    }
    return list(filter(None, map(memory.graph.node, sorted(ids))))


def _similar_names(text: str, nodes: list[Node]) -> list[str]:
    from rapidfuzz import fuzz, process

    by_name: dict[str, list[str]] = {}
    for node in nodes:
        own = node.name if node.kind == "file" else node.name.rpartition(".")[2]
        by_name.setdefault(own.lower(), []).append(node.id)
    last = _dotted(text).rpartition(".")[2]
    names = dict.fromkeys(
        name
        for word in (last, text.rpartition("/")[2])
        for name, _, _ in process.extract(
            word.lower(), list(by_name), scorer=fuzz.ratio, limit=3, score_cutoff=_SIMILAR_PERCENT
        )
    )
    return [node for name in names for node in by_name[name]][:_SUGGESTED]


class Status(Overview):
    store: str | None
    store_bytes: int
    recording: bool
    total_runs: int
    total_reviews: int
    total_findings: int
    total_decisions: int


class Entry(TypedDict):
    at: str
    kind: str
    summary: str
    detail: str
    diff: list[str]


class WorldLine(TypedDict):
    node: NodeReport
    commits: int
    fix_commits: int
    events: list[Entry]  # newest first
    truncated: bool


def status(root: Path) -> Status:
    with open_memory(load_graph(root)) as memory:
        store = memory.store
        store.check()
        exists = store.path.exists()
        return {
            **overview(memory, CurvatureMap(memory)),
            "store": str(store.path) if exists else None,
            "store_bytes": store.path.stat().st_size if exists else 0,
            "recording": is_opted_in(root),
            "total_runs": store.total("run"),
            "total_reviews": store.total("review"),
            "total_findings": store.total("finding"),
            "total_decisions": store.total("decision"),
        }


def history(root: Path, name: str, limit: int = DEFAULT_ENTRIES) -> WorldLine:
    with open_memory(load_graph(root)) as memory:
        node = find_node(memory, name)
        events = timeline(memory, node.id, limit + 1)
        commits = memory.graph.history(node.id)
        return {
            "node": Describer(memory, CurvatureMap(memory)).describe(node),
            "commits": commits.commits,
            "fix_commits": commits.fix_commits,
            "events": events[:limit],
            "truncated": len(events) > limit,
        }


def timeline(memory: Memory, node: str, limit: int) -> list[Entry]:
    """The newest entries of a node's world line, newest first."""
    events = sorted(_events(memory, node, limit), key=lambda event: -event.time)
    return [_entry(event) for event in events[:limit]]


def _events(memory: Memory, node: str, limit: int) -> Iterator[Event]:
    for kind in NODE_KINDS:
        # Pressure has a count of 0 if all its failures are direct, and those are listed already.
        yield from (each for each in memory.lines.events(kind, node, limit=limit) if each.count)
    yield from memory.lines.moves(node)


def _entry(event: Event) -> Entry:
    kind, summary, detail = _describe_event(event)
    diff = event.data.get("diff", [])
    at = timestamp_of(event.time)
    return {"at": at, "kind": kind, "summary": summary, "detail": detail, "diff": diff}


def _describe_event(event: Event) -> tuple[str, str, str]:
    data, tests = event.data, plural(event.count, "test")
    match event.kind:
        case "failure":
            return "failure", f"{event.subject} failed here", data["message"]
        case "pressure":
            changed = ", after it changed" if data["changed"] else ""
            return "downstream", f"{tests} failed through it{changed}", data["first_test"]
        case "fix":
            return "fix", f"this change made {tests} pass", data["tests"][0]
        case "finding":
            label = f"{data['bucket_id']}, {data['severity']} {data['type']}"
            return "finding", f"{label}: {data['outcome']}", data["descriptions"][0]
        case "decision":
            kind = "dismissed" if data["status"] == "rejected" else "accepted"
            return kind, data["finding"]["descriptions"][0], data["reason"]
        case _:
            return "move", f"{event.node} became {event.subject}", ""


def export_memory(root: Path, target: Path | None) -> int:
    """Write the export, to standard output for None, and count its events."""
    if target and target.resolve() == store_path(root).resolve():
        raise InputError(f"{target} is the memory itself", remedy="Name another file with -o.")
    with open_memory(load_graph(root)) as memory:
        return write_export(memory.store, root, target)


def has_memory(root: Path) -> bool:
    return store_path(root).exists() or next(pending_runs(root), None) is not None


def reset(root: Path) -> Path | None:
    """Forget runs, reviews and decisions. A damaged store is kept, under the name returned."""
    path, kept = store_path(root), None
    try:
        with open_store(root) as store:
            store.check()
    except DamagedMemoryError:
        kept = path.rename(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
    for name in (path.name, f"{path.name}-journal", FAILING_MARKER, briefing_format.FILE_NAME):
        path.with_name(name).unlink(missing_ok=True)
    for _ in pending_runs(root):  # Reading a run removes it.
        pass
    return kept
