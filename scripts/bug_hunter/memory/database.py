"""The memory's SQLite file: its tables, and opening it without changing a damaged one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bug_hunter.core.errors import BugHunterError, IncompleteError, InputError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"BUGH")
_LOCK_WAIT_SECONDS = 120
# Checking reads every page. A larger file is checked by `status`, and wherever it is read.
_ALWAYS_CHECKED_BYTES = 8 << 20

# `events` and `documents` are the record. `totals` and `tests` are sums and maxima over the
# events, so they come out the same in whatever order the events arrive.
_LAYOUT = (
    """CREATE TABLE events (
        id BLOB NOT NULL UNIQUE, kind TEXT NOT NULL, time REAL NOT NULL, node TEXT NOT NULL,
        subject TEXT NOT NULL, data TEXT NOT NULL, count INTEGER NOT NULL)""",
    "CREATE INDEX events_of_node ON events (kind, node, time)",
    "CREATE INDEX events_of_subject ON events (kind, subject, time)",
    "CREATE TABLE documents (key TEXT PRIMARY KEY, packed BLOB NOT NULL)",
    """CREATE TABLE totals (
        kind TEXT, node TEXT, count INTEGER NOT NULL, last REAL NOT NULL,
        PRIMARY KEY (kind, node)) WITHOUT ROWID""",
    """CREATE TABLE tests (
        test TEXT PRIMARY KEY, failed REAL NOT NULL, passed REAL NOT NULL) WITHOUT ROWID""",
    "CREATE INDEX failing_tests ON tests (failed) WHERE failed > passed",
    """CREATE TRIGGER add_to_totals AFTER INSERT ON events BEGIN
        INSERT INTO totals VALUES (new.kind, new.node, new.count, new.time)
        ON CONFLICT (kind, node) DO UPDATE SET
            count = count + new.count, last = max(last, new.time);
    END""",
    """CREATE TRIGGER add_to_tests AFTER INSERT ON events
    WHEN new.kind IN ('failure', 'pass') BEGIN
        INSERT INTO tests VALUES (
            new.subject, new.time * (new.kind = 'failure'), new.time * (new.kind = 'pass'))
        ON CONFLICT (test) DO UPDATE SET
            failed = max(failed, excluded.failed), passed = max(passed, excluded.passed);
    END""",
    *(
        f"""CREATE TRIGGER no_{action}_of_{table} BEFORE {action} ON {table}
        BEGIN SELECT RAISE(ABORT, 'the memory is append-only'); END"""
        for table in ("events", "documents")
        for action in ("update", "delete")
    ),
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_NOT_DAMAGE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
)


class DamagedMemoryError(InputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(
            f"the memory {path} is damaged ({reason}) and was left as it is.",
            remedy="Restore it from a copy, or set it aside with `bug-hunter reset`.",
        )


@contextmanager
def connect(path: Path | None) -> Iterator[sqlite3.Connection]:
    """A connection to a checked memory. For None, it is an empty one that is in no file."""
    target = path or Path(":memory:")
    with (
        translated_errors(target),
        closing(
            sqlite3.connect(target, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
        ) as database,
    ):
        _prepare(database, target)
        yield database


@contextmanager
def translated_errors(path: Path) -> Iterator[None]:
    """Turns SQLite's errors into ones that distinguish damage from a full or read-only disk."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise _translate(error, path) from error


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """All or nothing, with other writers kept waiting. Nested uses join the outer one."""
    if database.in_transaction:
        yield
        return
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def check_integrity(database: sqlite3.Connection, path: Path) -> None:
    (report,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if report != "ok":
        raise DamagedMemoryError(path, report.splitlines()[-1])


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    if _header(database) == (0, 0, 0):
        # SQLite also takes a file of one byte for a new database.
        if path.exists() and path.stat().st_size == 1:
            raise DamagedMemoryError(path, "file is not a database")
        with transaction(database):
            if _header(database) == (0, 0, 0):  # unless another process was faster
                for statement in _LAYOUT:
                    database.execute(statement)
        return
    application, version, _ = _header(database)
    if application != _APPLICATION_ID:
        raise DamagedMemoryError(path, "it is another program's database")
    if version > FORMAT_VERSION:
        raise InputError(
            f"the memory {path} has format {version}, and this release reads {FORMAT_VERSION}.",
            remedy="It was left as it is. Upgrade bug-hunter.",
        )
    if path.stat().st_size <= _ALWAYS_CHECKED_BYTES:
        check_integrity(database, path)


def _header(database: sqlite3.Connection) -> tuple[int, int, int]:
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    return application, version, tables


def _translate(error: sqlite3.DatabaseError, path: Path) -> BugHunterError:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if primary_code not in _NOT_DAMAGE:
        return DamagedMemoryError(path, str(error))
    return IncompleteError(
        f"cannot use the memory {path}: {error}.",
        remedy="What it held is intact. Check free space and permissions, then run this again.",
    )
