"""`memory export`: events and their documents, without secrets or the paths of a machine.

Imports pass through the exporter too. They are therefore scrubbed in the same way, and every
document that they refer to is checked.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar, get_args

from bug_hunter.core import artifacts, schemas
from bug_hunter.core.errors import InputError
from bug_hunter.graph.model import file_of
from bug_hunter.memory import snapshots
from bug_hunter.memory.events import Event, Kind, digest
from bug_hunter.memory.store import Store
from bug_hunter.redaction import redact_many
from bug_hunter.redaction.scrub import map_texts, scrubbed

FORMAT = "bug-hunter-memory"
_START = r"(?:file://|(?<![\w.…/\\)\]}~-])|(?<=\\[nt]))"
_PART = r"""[^\s/\\'"`<>|:;,()\[\]{}]+"""
_STEP = rf"(?:/|\\+){_PART}"
_DRIVE = r"/?[A-Za-z]:"
_SYSTEM_FOLDERS = (
    "home|Users|root|tmp|var|private|usr|opt|etc|srv|mnt|media|nix|Volumes|Library"
    "|builds?|github|workspaces?|__w"
)
# Code and the names of tests are full of routes such as /users/7, which must stay as they are.
_HOME_PATH = re.compile(rf"{_START}(?:/home|/Users|{_DRIVE}\\+Users)(?:{_STEP}){{2,}}")
_ANY_PATH = re.compile(
    rf"{_START}(?:(?:/(?:{_SYSTEM_FOLDERS})|{_DRIVE}|\\\\{_PART})(?:{_STEP})+"
    rf"|(?:/{_PART}){{2,}}\.[A-Za-z]\w{{0,5}}\b)"
)
_Json = TypeVar("_Json")

# A snapshot event describes this checkout alone, so it is not exported.
EXPORTED_KINDS: tuple[Kind, ...] = tuple(kind for kind in get_args(Kind) if kind != "snapshot")
_ABOUT_A_TEST = ("failure", "pass", "flake")
_IDENTIFIERS = frozenset(
    ("run", "command", "file", "test_node", "path", "body", "broken_body", "anchor", "buckets")
) | {"review_id", "fingerprint", "base", "head"}
_LARGEST_EXACT_INTEGER = 2**53
_Shape = TypeVar("_Shape", list[str], dict[str, str])


class Scrubber:
    """Redacts text and shortens this machine's paths. Scrubbing it again changes nothing."""

    def __init__(self, root: Path) -> None:
        # A short root such as /app may be a URL route, so only a longer root is replaced.
        spellings = {str(root), root.as_posix(), repr(str(root))[1:-1]}
        self._root = re.compile(
            rf"{_START}(?:{'|'.join(map(re.escape, spellings))})(?:/|\\+|\b(?![.-]))"
        )
        self._is_distinctive = len(root.parts) > 2

    def prose(self, value: _Json) -> _Json:
        return map_texts(scrubbed(value), lambda text: self._shortened(text, _ANY_PATH))

    def names(self, texts: Sequence[str]) -> list[str]:
        """Only home folders are shortened in test ids, which must still match later runs."""
        return [self._shortened(text, _HOME_PATH) for text in redact_many(texts)]

    def diff(self, lines: Sequence[str], file: str) -> list[str]:
        code = scrubbed("\n".join(line[1:].replace("\n", " ") for line in lines), path=file)
        pairs = zip(lines, code.split("\n"), strict=False)
        return [line[0] + self._shortened(text, _ANY_PATH) for line, text in pairs]

    def _shortened(self, text: str, paths: re.Pattern[str]) -> str:
        if "/" not in text and "\\" not in text:
            return text
        if self._is_distinctive:
            text = self._root.sub("./", text)
        return paths.sub(_last_part, text)


def _last_part(path: re.Match[str]) -> str:
    parts = re.split(r"[/\\]+", path[0])
    is_user = parts[-2] in ("home", "Users")
    return "…" if is_user else f"…/{parts[-1]}"


class EventExporter:
    def __init__(self, store: Store, root: Path, source: str) -> None:
        self._store, self._scrubber, self._source = store, Scrubber(root), source
        self._lists: dict[str, str] = {}
        self._visited: set[str] = set()
        self.documents: dict[str, object] = {}

    def events(self) -> list[Event]:
        """All of them, in an order that depends on nothing but their content."""
        events = (self.event(each) for kind in EXPORTED_KINDS for each in self._store.every(kind))
        by_row = {event.row(): event for event in events}
        return [by_row[row] for row in sorted(by_row, key=lambda row: (row[1], row))]

    def event(self, event: Event) -> Event:
        if event.kind == "tally":  # A branch's open findings are tracked only in this store.
            event = replace(event, subject="", data={**event.data, "open": ""})
        elif event.kind in _ABOUT_A_TEST:
            event = replace(event, subject=self._scrubber.names([event.subject])[0])
        return replace(event, data=self._fields(event.data, file_of(event.node)))

    def _fields(self, data: Mapping[str, Any], file: str) -> dict[str, Any]:
        return {name: self._field(name, data[name], file) for name in sorted(data)}

    def _field(self, name: str, value: Any, file: str) -> Any:
        """Text is taken for prose unless it is known to be something else."""
        if not value or name in _IDENTIFIERS or isinstance(value, int | float):
            return _with_integers(value)
        match name, value:
            case "snapshot", str():
                return self._snapshot(value)
            case "passed_tests" | "ran", str():
                return self._list(value)
            case "diff", list():
                return self._scrubber.diff(value, file)
            case _, dict():
                return self._fields(value, file)
            case "tests" | "first_test", _:
                return map_texts(
                    _with_integers(value), lambda test: self._scrubber.names([test])[0]
                )
        return self._scrubber.prose(_with_integers(value))

    def _list(self, key: str) -> str:
        if key not in self._lists:
            names = sorted(self._scrubber.names(self._document(key, list)))
            self._lists[key] = digest(names).hex()
            self.documents[self._lists[key]] = names
        return self._lists[key]

    def _snapshot(self, key: str) -> str:
        if ("snapshot " + key) in self._visited:
            return key
        self._visited.add("snapshot " + key)
        shards = self.documents[key] = self._document(key, list)
        if len(shards) != snapshots.SHARDS:
            raise self._broken(key)
        for shard in set(shards) - self._visited:
            self._visited.add(shard)
            files = self.documents[shard] = self._document(shard, dict)
            for outline in filter(self._store.holds, map(snapshots.outline_key, files.values())):
                self.documents[outline] = self._document(outline, dict)
        return key

    def _document(self, key: str, shape: type[_Shape]) -> _Shape:
        document = self._store.document(key)
        if not isinstance(document, shape):
            raise self._broken(key)
        return document

    def _broken(self, key: str) -> InputError:
        return InputError(
            f"{self._source} refers to the document {key[:40]}, which is missing or was altered",
            remedy="Export it again from a sound memory.",
        )


def _with_integers(value: object) -> object:
    """Write 1.0 as 1. Other programs write either, and an event must keep its id."""
    if isinstance(value, list):
        return list(map(_with_integers, value))
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_EXACT_INTEGER:
        return int(value)
    return value


def write_export(store: Store, root: Path, target: Path | None) -> int:
    """Write the export, to standard output for None, and count its events."""
    store.check()
    name = f"the memory {store.path}"
    exporter = EventExporter(store, root, name)
    events = [asdict(event) for event in exporter.events()]
    documents = dict(sorted(exporter.documents.items()))
    export = {"format": FORMAT, "events": events, "documents": documents}
    require_export(export, name)
    artifacts.save(target, export)
    return len(events)


def require_export(export: Mapping[str, object], name: str) -> None:
    """Validate event by event, so that the first fault of a large file is named quickly."""
    events = export.get("events")
    if not isinstance(events, list):
        schemas.require(export, "memory_export", name)
        return
    schemas.require({**export, "events": []}, "memory_export", name)
    for index, event in enumerate(events):
        schemas.require(event, "memory_event", f"{name}: events[{index}]")
