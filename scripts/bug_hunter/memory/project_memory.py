"""A project's memory beside its graph, up to date with the code and the recorded runs."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.graph import Graph
from bug_hunter.memory.checkouts import Checkout, origin_of
from bug_hunter.memory.recording.spool import pending_runs
from bug_hunter.memory.renames import follow_moves
from bug_hunter.memory.store import Store, open_store, store_path
from bug_hunter.memory.world_lines import WorldLines
from bug_hunter.testing.results import TestRun


@dataclass(frozen=True)
class Memory:
    store: Store
    graph: Graph
    lines: WorldLines
    now: float
    branch: str = ""  # the one that a detached HEAD stands for
    problems: list[str] = field(default_factory=list)  # why it is not up to date

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout(self.store, self.graph, origin_of(self.graph.root, self.branch))


@contextmanager
def open_memory(
    graph: Graph, *, create: bool = False, now: float = 0, branch: str = ""
) -> Iterator[Memory]:
    """Pass `create` to record. Without it, a project that has no memory is given none."""
    now = now or time.time()
    waiting = pending_runs(graph.root)
    first = next(waiting, None)
    in_use = create or first is not None or store_path(graph.root).exists()
    with open_store(graph.root, create=in_use) as store:
        if create:
            follow_moves(store, graph, now)
        elif in_use:
            # A memory on a full or read-only disk can be read. Its moves are found another time.
            with suppress(IncompleteError):
                follow_moves(store, graph, now)
        memory = Memory(store, graph, WorldLines(store), now, branch)
        if first is not None:
            _take_in(memory, chain([first], waiting))
        yield memory
        if create or first is not None:
            from bug_hunter.diagnosis.briefing import write_briefing

            with suppress(InputError):  # Hooks can do without it; a full disk must not fail a scan.
                write_briefing(memory)


def _take_in(memory: Memory, runs: Iterable[TestRun]) -> None:
    from bug_hunter.diagnosis.intake import remember_run

    try:
        for run in runs:
            remember_run(memory, run)
    except IncompleteError as error:  # They go on waiting, and the rest can still be read.
        memory.problems.append(f"a recorded run is still in the spool: {error}")
