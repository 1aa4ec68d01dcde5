"""World lines across renames: events stay under the id of their day, and moves link the ids."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bug_hunter.memory.events import Event, Kind
from bug_hunter.memory.store import Store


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
        """An id that was left may be taken by other code, so each holds for a span of time."""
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
