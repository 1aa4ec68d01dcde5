"""Noticing that a remembered function was renamed or moved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from bug_hunter.graph import Graph, Node
from bug_hunter.graph.model import ID_SEPARATOR, file_of
from bug_hunter.memory import snapshots, sources
from bug_hunter.memory.events import Event
from bug_hunter.memory.store import Store
from bug_hunter.memory.world_lines import WorldLines

_LEAST_LIKENESS = 0.7
_MOST_COMPARED = 50  # candidates for one function whose body changed too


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
    lost = _lost(store, graph, vanished)
    heirs = _Heirs(store, graph, appeared)
    for search in (heirs.by_body, heirs.by_name, heirs.by_likeness):  # surest first
        for node, body in sorted(lost.items()):
            if heir := search(node, body):
                heirs.taken.add(heir.id)
                del lost[node]
                yield node, heir.id


def _lost(store: Store, graph: Graph, vanished: Mapping[str, str]) -> dict[str, str]:
    """Remembered nodes that are not in the graph, each with its last known body hash."""
    lines = WorldLines(store)
    lost = {}
    for node in lines.nodes("failure", "pressure", "fix", "finding"):
        if node in vanished:
            lost[node] = vanished[node]
        elif node not in graph:  # It was cut earlier, and may have been pasted only now.
            seen = (lines.latest(kind, node) for kind in ("pressure", "fix", "finding"))
            last = max(filter(None, seen), key=lambda event: event.time, default=None)
            lost[node] = last.data.get("body", "") if last else ""
    return lost


class _Heirs:
    """The new nodes that may carry on a world line. Where two fit equally, neither does."""

    def __init__(self, store: Store, graph: Graph, appeared: list[Node]) -> None:
        self._store, self._graph = store, graph
        self.taken: set[str] = set()
        self._index: dict[tuple[str, str], list[Node]] = defaultdict(list)
        for node in appeared:
            for key in ("body", node.body_hash), ("name", _own_name(node.id)), ("file", node.file):
                self._index[key].append(node)

    def by_body(self, lost: str, body: str) -> Node | None:
        same = self._free("body", body, lost)
        named = [node for node in same if _own_name(node.id) == _own_name(lost)]
        return _only(same) or _only(named) or _only([n for n in same if n.file == file_of(lost)])

    def by_name(self, lost: str, _body: str) -> Node | None:
        """The same name in the file that git says its file became."""
        file, separator, name = lost.partition(ID_SEPARATOR)
        successor = self._graph.renames.get(file, "")
        wanted = f"{successor}{separator}{name}"
        return _only([node for node in self._free("file", successor, lost) if node.id == wanted])

    def by_likeness(self, lost: str, body: str) -> Node | None:
        from difflib import SequenceMatcher

        namesakes = self._free("name", _own_name(lost), lost)
        source = sources.kept_source(self._store, body)
        if source is None:
            name = lost.partition(ID_SEPARATOR)[2]
            file_is_gone = file_of(lost) not in self._graph
            return _only([node for node in namesakes if file_is_gone and node.name == name])
        candidates = list(dict.fromkeys([*namesakes, *self._free("file", file_of(lost), lost)]))
        words = " ".join(source).split()

        def is_like(node: Node) -> bool:
            other = " ".join(sources.source_of(self._graph, node) or ()).split()
            return SequenceMatcher(None, words, other).ratio() >= _LEAST_LIKENESS

        return _only(list(filter(is_like, candidates[:_MOST_COMPARED])))

    def _free(self, aspect: str, value: str, lost: str) -> list[Node]:
        is_file = ID_SEPARATOR not in lost
        nodes = self._index.get((aspect, value), ())
        return [n for n in nodes if n.id not in self.taken and (n.kind == "file") == is_file]


def _own_name(node: str) -> str:
    file, _, name = node.partition(ID_SEPARATOR)
    return name.rpartition(".")[2] or file.rpartition("/")[2]


def _only(nodes: list[Node]) -> Node | None:
    return nodes[0] if len(nodes) == 1 else None
