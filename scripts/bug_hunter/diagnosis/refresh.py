"""Opening the memory up to date: waiting test runs are recorded, and the briefing is rewritten."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.diagnosis.briefing import write_briefing
from bug_hunter.graph import Graph
from bug_hunter.memory.project_memory import Memory, open_stored_memory
from bug_hunter.memory.recording.spool import pending_runs, waiting
from bug_hunter.memory.store import open_store, store_path


@contextmanager
def open_memory(
    graph: Graph, *, create: bool = False, now: float = 0, branch: str = ""
) -> Iterator[Memory]:
    """Pass `create` to record. Without it, a store is created only for runs that are waiting."""
    has_waiting_runs = bool(waiting(graph.root))
    if has_waiting_runs and not store_path(graph.root).exists():
        with open_store(graph.root, create=True):
            pass
    with open_stored_memory(graph, create=create, now=now, branch=branch) as memory:
        if has_waiting_runs:
            _record_waiting_runs(memory)
        yield memory
        if create or has_waiting_runs:
            with suppress(InputError):  # Hooks can do without it; a full disk must not fail a scan.
                write_briefing(memory)


def _record_waiting_runs(memory: Memory) -> None:
    from bug_hunter.diagnosis.intake import remember_run  # Most reviews need no localising code.

    try:
        for run in pending_runs(memory.graph.root):
            remember_run(memory, run)
    except IncompleteError as error:  # The runs go on waiting, and the rest can still be read.
        memory.problems.append(f"a recorded run is still in the spool: {error}")
