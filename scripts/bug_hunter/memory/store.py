"""Appending events and documents to the memory, and querying them."""

import math
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bug_hunter.core import json_text
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.memory.database import (
    DamagedMemoryError,
    check_integrity,
    connect,
    transaction,
    translated_errors,
)
from bug_hunter.memory.events import Event, Kind, digest, encode, identity

FAILING_MARKER = "failing"  # tells the pytest plugin that the next run may be a fix
_FILE_NAME = "memory.sqlite"
_COLUMNS = "id, kind, time, node, subject, data, count"


class Store:
    """Events, and the documents that they refer to by key."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection = connection
        self.path = path

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with translated_errors(self.path), transaction(self._connection):
            yield

    def check(self) -> None:
        check_integrity(self._connection, self.path)

    def append(self, events: Iterable[Event]) -> int:
        """Add the events that are not there yet, all or none, and count them."""
        rows = ((identity(row), *row) for row in map(Event.row, events))
        with self.transaction():
            insert = "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?)"
            return self._connection.executemany(insert, rows).rowcount

    def keep(self, document: object, key: str = "") -> str:
        """Store a document once, by default under the hash of its content."""
        key = key or digest(document).hex()
        if not self.holds(key):
            packed = zlib.compress(encode(document), level=1)
            self._connection.execute("INSERT OR IGNORE INTO documents VALUES (?, ?)", (key, packed))
        return key

    def holds(self, key: str) -> bool:
        query = "SELECT 1 FROM documents WHERE key = ?"
        return self._connection.execute(query, (key,)).fetchone() is not None

    def document(self, key: str) -> Any:
        """The document kept under `key`, or None."""
        query = "SELECT packed FROM documents WHERE key = ?"
        row = self._connection.execute(query, (key,)).fetchone()
        return json_text.loads(zlib.decompress(row[0])) if row else None

    def on_node(
        self, kind: Kind, node: str, *, since: float = 0, until: float = math.inf, limit: int = -1
    ) -> list[Event]:
        """Events filed under a node id, newest first. Runs and reviews are filed under ""."""
        where = "WHERE kind = ? AND node = ? AND time > ? AND time <= ?"
        return self._newest(f"INDEXED BY events_of_node {where}", limit, kind, node, since, until)

    def about(self, kind: Kind, subject: str, *, limit: int = -1) -> list[Event]:
        """Events with one subject, newest first."""
        where = "WHERE kind = ? AND subject = ?"
        return self._newest(f"INDEXED BY events_of_subject {where}", limit, kind, subject)

    def latest(self, kind: Kind, subject: str | None = None) -> Event | None:
        """The newest event about a subject or, with none given, the newest without a node."""
        if subject is None:
            return next(iter(self.on_node(kind, "", limit=1)), None)
        return next(iter(self.about(kind, subject, limit=1)), None)

    def every(self, kind: Kind) -> list[Event]:
        return self._newest("WHERE kind = ?", -1, kind)

    def open_failures(self, limit: int) -> list[Event]:
        """The last failure of each test that has not passed since, newest first."""
        failing = "SELECT * FROM tests WHERE failed > passed ORDER BY failed DESC LIMIT ?"
        source = f"""({failing}) CROSS JOIN events INDEXED BY events_of_subject
            ON kind = 'failure' AND subject = test AND time = failed
            GROUP BY test HAVING min(id) IS NOT NULL"""  # of two at one time, always the same
        return self._read(f"{source} ORDER BY time DESC, test", limit)

    def is_failing(self, test: str) -> bool:
        query = "SELECT 1 FROM tests WHERE test = ? AND failed > passed"
        return self._connection.execute(query, (test,)).fetchone() is not None

    def last_times(self, kind: Kind) -> dict[str, float]:
        """When each node id last had an event of this kind."""
        query = "SELECT node, last FROM totals WHERE kind = ?"
        return dict(self._connection.execute(query, (kind,)))

    def subjects(self, kind: Kind, *, since: float) -> set[str]:
        """The subjects of recent events without a node."""
        query = """SELECT DISTINCT subject FROM events INDEXED BY events_of_node
            WHERE kind = ? AND node = '' AND time > ?"""
        return {subject for (subject,) in self._connection.execute(query, (kind, since))}

    def total(self, kind: Kind) -> int:
        query = "SELECT total(count) FROM totals WHERE kind = ?"
        return int(self._connection.execute(query, (kind,)).fetchone()[0])

    def total_on_node(
        self, kind: Kind, node: str, *, since: float = 0, until: float = math.inf
    ) -> int:
        if (since, until) == (0, math.inf):
            query, span = "SELECT total(count) FROM totals WHERE kind = ? AND node = ?", []
        else:
            query = """SELECT total(count) FROM events INDEXED BY events_of_node
                WHERE kind = ? AND node = ? AND time > ? AND time <= ?"""
            span = [since, until]
        return int(self._connection.execute(query, (kind, node, *span)).fetchone()[0])

    def _newest(self, selection: str, limit: int, *values: object) -> list[Event]:
        return self._read(f"events {selection} ORDER BY time DESC, id LIMIT ?", *values, limit)

    def _read(self, source: str, *values: object) -> list[Event]:
        events = []
        for row in self._connection.execute(f"SELECT {_COLUMNS} FROM {source}", values):
            checksum, kind, time, node, subject, data, count = row
            if checksum != identity(row[1:]):
                raise DamagedMemoryError(self.path, "an event does not match its id")
            events.append(Event(kind, time, node, subject, json_text.loads(data), count))
        return events


def store_path(root: Path) -> Path:
    return state_path(root) / _FILE_NAME


@contextmanager
def scratch_store() -> Iterator[Store]:
    """An empty store that is in no file."""
    with connect(None) as connection:
        yield Store(connection, Path())


@contextmanager
def open_store(root: Path, *, create: bool = False) -> Iterator[Store]:
    """A project's store. Without `create`, a missing file reads as an empty store."""
    if create:
        state_dir(root)
    path = store_path(root)
    with connect(path if create or path.exists() else None) as connection:
        try:
            yield Store(connection, path)
        except zlib.error as error:
            raise DamagedMemoryError(path, str(error)) from error
