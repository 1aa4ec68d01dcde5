"""Following a node's world line when it is renamed or moved.

An event stays under the id that its node had at the time. `move` events link old ids to new ones.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bug_hunter.graph import Graph, Node
from bug_hunter.graph.model import ID_SEPARATOR, file_of
from bug_hunter.memory import snapshots, sources
from bug_hunter.memory.events import Event, Kind
from bug_hunter.memory.store import Store

_LEAST_SIMILARITY = 0.7
_MOST_COMPARED = 50  # candidates for one function whose body changed too


class _Span(NamedTuple):
    node: str
    since: float
    until: float


class WorldLines:
    """The store's events, by the id that each node has now."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._leaving: dict[str, list[Event]] = defaultdict(list)  # oldest first
        self._arriving: dict[str, list[Event]] = defaultdict(list)
        for move in reversed(store.every("move")):
            self._leaving[move.node].append(move)
            self._arriving[move.subject].append(move)

    def current_id(self, node: str, time: float) -> str:
        """Today's id of what was called `node` at `time`."""
        while move := next((m for m in self._leaving.get(node, ()) if m.time >= time), None):
            node, time = move.subject, math.nextafter(move.time, math.inf)
        return node

    def nodes(self, *kinds: Kind) -> set[str]:
        """The nodes with events of these kinds."""
        latest = ((n, time) for kind in kinds for n, time in self._store.last_times(kind).items())
        found = set()
        for node, time in latest:
            found.add(self.current_id(node, time))
            found.update(self.current_id(node, m.time) for m in self._leaving.get(node, ()))
        return found - {""}

    def events(self, kind: Kind, node: str, *, limit: int = -1) -> list[Event]:
        """Newest first."""
        found = [
            event
            for name, since, until in self._spans(node)
            for event in self._store.on_node(kind, name, since=since, until=until, limit=limit)
        ]
        found.sort(key=lambda event: -event.time)
        return found if limit < 0 else found[:limit]

    def latest(self, kind: Kind, node: str) -> Event | None:
        return next(iter(self.events(kind, node, limit=1)), None)

    def moves(self, node: str) -> list[Event]:
        return [
            move
            for name, since, until in self._spans(node)
            for move in self._arriving.get(name, ())
            if since <= move.time < until
        ]

    def total(self, kind: Kind, node: str) -> int:
        return sum(
            self._store.total_on_node(kind, name, since=since, until=until)
            for name, since, until in self._spans(node)
        )

    def _spans(self, node: str) -> Iterator[_Span]:
        """The node's ids, each with its span of time, since other code may reuse an old id."""
        pending, seen = [(node, math.inf)], set[tuple[str, float]]()
        while pending:
            node, until = pending.pop()
            left = (move.time for move in self._leaving.get(node, ()) if move.time < until)
            since = max(left, default=0)
            yield _Span(node, since, until)
            arrivals = self._arriving.get(node, ())
            earlier = {(m.node, m.time) for m in arrivals if since <= m.time < until} - seen
            seen |= earlier  # Merged memories can lead to one span by several ways.
            pending += sorted(earlier)


def follow_moves(store: Store, graph: Graph, now: float) -> None:
    """Record the state of the code if it is new, and the moves that led to it."""
    with store.transaction():
        last, snapshot = store.latest("snapshot"), snapshots.take_snapshot(store, graph)
        if last and last.subject == snapshot:
            return
        store.append([Event("snapshot", now, subject=snapshot)])
        if last:
            moves = moves_between(store, graph, last.subject, snapshot)
            store.append([Event("move", now, old, new) for old, new in moves])


def moves_between(store: Store, graph: Graph, before: str, after: str) -> Iterator[tuple[str, str]]:
    """Old and new ids of remembered nodes. `after` is the snapshot of the graph."""
    vanished: dict[str, str] = {}
    appeared: list[Node] = []
    for change in snapshots.changed_files(store, before, after):
        old = snapshots.bodies(store, change.file, change.before) or {}
        vanished |= {node: body for node, body in old.items() if node not in graph}
        appeared += (node for node in graph.nodes_in(change.file) if node.id not in old)
    if not appeared:
        return
    missing = _missing_nodes(store, graph, vanished)
    successors = _Successors(store, graph, appeared)
    surest_first = successors.by_body, successors.by_name, successors.by_similarity
    for search in surest_first:
        for node, body in sorted(missing.items()):
            if found := search(node, body):
                successors.claimed.add(found.id)
                del missing[node]
                yield node, found.id


def _missing_nodes(store: Store, graph: Graph, vanished: Mapping[str, str]) -> dict[str, str]:
    """Remembered nodes that are not in the graph, each with its last known body hash."""
    lines = WorldLines(store)
    missing = {}
    for node in lines.nodes("failure", "pressure", "fix", "finding"):
        if node in vanished:
            missing[node] = vanished[node]
        elif node not in graph:  # It was cut earlier, and may have been pasted only now.
            seen = (lines.latest(kind, node) for kind in ("pressure", "fix", "finding"))
            last = max(filter(None, seen), key=lambda event: event.time, default=None)
            missing[node] = last.data.get("body", "") if last else ""
    return missing


class _Successors:
    """Finds the new node that a missing one became. If two fit equally, neither is chosen."""

    def __init__(self, store: Store, graph: Graph, appeared: list[Node]) -> None:
        self._store, self._graph = store, graph
        self.claimed: set[str] = set()
        self._index: dict[tuple[str, str], list[Node]] = defaultdict(list)
        for node in appeared:
            for key in ("body", node.body_hash), ("name", _own_name(node.id)), ("file", node.file):
                self._index[key].append(node)

    def by_body(self, missing: str, body: str) -> Node | None:
        same = self._unclaimed("body", body, missing)
        named = [node for node in same if _own_name(node.id) == _own_name(missing)]
        return _only(same) or _only(named) or _only([n for n in same if n.file == file_of(missing)])

    def by_name(self, missing: str, _body: str) -> Node | None:
        """The node of the same name in the file to which git says its file was renamed."""
        file, separator, name = missing.partition(ID_SEPARATOR)
        new_file = self._graph.renames.get(file, "")
        wanted = f"{new_file}{separator}{name}"
        return _only(
            [node for node in self._unclaimed("file", new_file, missing) if node.id == wanted]
        )

    def by_similarity(self, missing: str, body: str) -> Node | None:
        from rapidfuzz.distance import Indel

        same_name = self._unclaimed("name", _own_name(missing), missing)
        source = sources.kept_source(self._store, body)
        if source is None:
            name = missing.partition(ID_SEPARATOR)[2]
            file_is_gone = file_of(missing) not in self._graph
            return _only([node for node in same_name if file_is_gone and node.name == name])
        candidates = list(
            dict.fromkeys([*same_name, *self._unclaimed("file", file_of(missing), missing)])
        )
        words = " ".join(source).split()

        def is_similar(node: Node) -> bool:
            other = " ".join(sources.source_of(self._graph, node) or ()).split()
            return Indel.normalized_similarity(words, other) >= _LEAST_SIMILARITY

        return _only(list(filter(is_similar, candidates[:_MOST_COMPARED])))

    def _unclaimed(self, aspect: str, value: str, missing: str) -> list[Node]:
        is_file = ID_SEPARATOR not in missing
        nodes = self._index.get((aspect, value), ())
        return [n for n in nodes if n.id not in self.claimed and (n.kind == "file") == is_file]


def _own_name(node: str) -> str:
    file, _, name = node.partition(ID_SEPARATOR)
    return name.rpartition(".")[2] or file.rpartition("/")[2]


def _only(nodes: list[Node]) -> Node | None:
    return nodes[0] if len(nodes) == 1 else None
