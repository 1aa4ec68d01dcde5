"""`memory import`: events go to the memory, and the decisions among them to the weights."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core.state import state_dir
from bug_hunter.diagnosis.intake import mark_failing
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.feedback.decisions import count, voters_key
from bug_hunter.feedback.history import Decision
from bug_hunter.feedback.review_paths import ReviewPaths, find_review_paths, review_paths_at
from bug_hunter.graph import load_graph
from bug_hunter.memory.events import Event
from bug_hunter.memory.sharing.importing import MemoryImport, merge, read_import
from bug_hunter.memory.sharing.pool import voters_of
from bug_hunter.memory.store import Store


class Imported(NamedTuple):
    source: MemoryImport
    new: list[Event]


def import_memory(root: Path, sources: Sequence[Path | None]) -> list[Imported]:
    """Import all the files, or nothing if one fails. None stands for standard input."""
    graph = load_graph(root)
    imports = [read_import(source, graph) for source in sources]
    with open_memory(graph, create=True) as memory:
        memory.store.check()
        imported = _merge_all(memory.store, root, imports)
    with open_memory(graph, create=True) as memory:  # so that hooks are briefed on the whole
        mark_failing(memory.store)
    return imported


def _merge_all(store: Store, root: Path, imports: list[MemoryImport]) -> list[Imported]:
    """The store commits last, so a history that cannot be written leaves it as it was."""
    imported: list[Imported] = []
    with ExitStack() as pending:

        def merge_and_list(_: Sequence[Decision] = ()) -> list[Decision]:
            pending.enter_context(store.transaction())  # after the history's lock, as `decide` does
            imported.extend(Imported(each, merge(store, root, each)) for each in imports)
            new = [event for each in imported for event in each.new]
            for finding in (event for event in new if event.kind == "finding"):
                store.keep(voters_of(finding.data), voters_key(finding.subject))
            return _rows([event for event in new if event.kind == "decision"])

        if any(event.kind == "decision" for each in imports for event in each.events):
            count(_learning_paths(root), [], prepare=merge_and_list)
        else:
            merge_and_list()
    return imported


def _learning_paths(root: Path) -> ReviewPaths:
    """A project without weights gets them beside its memory, not among its files."""
    paths = find_review_paths(repo=root)
    is_in_use = paths.weights.exists() or paths.history.exists()
    return paths if is_in_use else review_paths_at(state_dir(root), root)


def _rows(decisions: list[Event]) -> list[Decision]:
    """The latest decision on each finding, for each of its reviewers."""
    rows: dict[tuple[str, str], Decision] = {}
    for event in sorted(decisions, key=lambda event: (event.time, event.data["status"])):
        finding, fingerprint = event.data["finding"], event.data["fingerprint"]
        for agent, rule in voters_of(finding).items():
            row: Decision = {
                "agent": agent,
                "status": event.data["status"],
                "timestamp": event.time,
                "review_id": finding["review_id"],
                "fingerprint": fingerprint,
            }
            rows[agent, fingerprint] = {**row, "rule": rule} if rule else row
    return list(rows.values())
