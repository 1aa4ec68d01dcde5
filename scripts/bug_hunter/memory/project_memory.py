"""A project's memory together with its graph. `diagnosis.refresh` also records waiting runs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

from bug_hunter.core.errors import IncompleteError
from bug_hunter.graph import Graph
from bug_hunter.memory.checkouts import Checkout, origin_of
from bug_hunter.memory.store import Store, open_store, store_path
from bug_hunter.memory.world_lines import WorldLines, follow_moves


@dataclass(frozen=True)
class Memory:
    store: Store
    graph: Graph
    lines: WorldLines
    now: float
    branch: str = ""  # the one that a detached HEAD stands for
    problems: list[str] = field(default_factory=list)  # the reasons why it is not up to date

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout(self.store, self.graph, origin_of(self.graph.root, self.branch))


@contextmanager
def open_stored_memory(
    graph: Graph, *, create: bool = False, now: float = 0, branch: str = ""
) -> Iterator[Memory]:
    """Pass `create` to record. Without it, a project that has no store reads as an empty one."""
    now = now or time.time()
    in_use = create or store_path(graph.root).exists()
    with open_store(graph.root, create=in_use) as store:
        if create:
            follow_moves(store, graph, now)
        elif in_use:
            # A store on a full or read-only disk can be read. Its moves are found another time.
            with suppress(IncompleteError):
                follow_moves(store, graph, now)
        yield Memory(store, graph, WorldLines(store), now, branch)
