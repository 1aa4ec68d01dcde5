"""Finding the node that a person means."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from bug_hunter.core.errors import InputError
from bug_hunter.graph import Node
from bug_hunter.memory.project import Memory

_SUGGESTED = 8
_PLACE = re.compile(r"(.+):(\d{1,9})")
_SEPARATORS = re.compile(r"[:/\\#.]+")


def find_node(memory: Memory, written: str) -> Node:
    """By id, former id, `file:line`, or any ending of `package.module.Class.method`."""
    graph, text = memory.graph, written.strip().removesuffix("()").replace("\\", "/")
    if exact := next(filter(None, _exact(memory, text)), None):
        return exact
    nodes = list(graph.nodes())
    matches = _ending_in(text, nodes) or _formerly(memory, text)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{written!r} fits {len(matches)} nodes:",
            problems=[node.id for node in matches[:_SUGGESTED]],
            remedy="Give one of them, or FILE:LINE.",
        )
    near = _near(text, nodes)
    raise InputError(
        f"no function or file is called {written!r}{'. Did you mean:' if near else ''}",
        problems=near,
        remedy="" if near else "`bug-hunter scan` lists nodes. FILE:LINE works too.",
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


def _formerly(memory: Memory, text: str) -> list[Node]:
    ids = {
        memory.lines.current_id(move.node, move.time)
        for move in memory.store.every("move")
        if any(each.endswith(_dotted(text)) for each in _spellings(move.node))
    }
    return list(filter(None, map(memory.graph.node, sorted(ids))))


def _near(text: str, nodes: list[Node]) -> list[str]:
    by_name: dict[str, list[str]] = {}
    for node in nodes:
        own = node.name if node.kind == "file" else node.name.rpartition(".")[2]
        by_name.setdefault(own.lower(), []).append(node.id)
    last = _dotted(text).rpartition(".")[2]
    close = (get_close_matches(w.lower(), by_name) for w in (last, text.rpartition("/")[2]))
    names = dict.fromkeys(name for names in close for name in names)
    return [node for name in names for node in by_name[name]][:_SUGGESTED]
