"""`memory export`: the same memory always gives the same bytes."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from bug_hunter.core import artifacts, schemas
from bug_hunter.core.errors import InputError
from bug_hunter.graph import load_graph
from bug_hunter.memory.project import open_memory
from bug_hunter.memory.sharing.portable import Portable
from bug_hunter.memory.store import store_path

FORMAT = "bug-hunter-memory"


def export_memory(root: Path, target: Path | None) -> int:
    """Write the export, to standard output for None, and count its events."""
    if target and target.resolve() == store_path(root).resolve():
        raise InputError(f"{target} is the memory itself", remedy="Name another file with -o.")
    with open_memory(load_graph(root)) as memory:
        memory.store.check()
        name = f"the memory {memory.store.path}"
        portable = Portable(memory.store, root, name)
        events = [asdict(event) for event in portable.events()]
    documents = dict(sorted(portable.documents.items()))
    export = {"format": FORMAT, "events": events, "documents": documents}
    require_export(export, name)
    artifacts.save(target, export)
    return len(events)


def require_export(export: Mapping[str, object], name: str) -> None:
    """Event by event, so that a large file's first fault is named at once."""
    events = export.get("events")
    if not isinstance(events, list):
        schemas.require(export, "memory_export", name)
        return
    schemas.require({**export, "events": []}, "memory_export", name)
    for index, event in enumerate(events):
        schemas.require(event, "memory_event", f"{name}: events[{index}]")
