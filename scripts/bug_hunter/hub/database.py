"""The hub's SQLite file: keys, and what each has contributed."""

import hashlib
import re
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import json_text
from bug_hunter.core.clock import now
from bug_hunter.core.errors import InputError
from bug_hunter.memory.database import transaction
from bug_hunter.memory.sharing.pool import SECTIONS, Experience, Section, experience_of

FORMAT_VERSION = 1
# The most that one key adds to a rule or a kind of fix, however much it reports.
MOST_PER_KEY: dict[Section, int] = {"rules": 10, "fixes": 50}
_APPLICATION_ID = int.from_bytes(b"BHUB")
_KEY_PREFIX, _KEY_BYTES = "bh_", 24
_NAME = re.compile(r"\w[\w.@+-]{0,63}")
_CREATE_STATEMENTS = (
    """CREATE TABLE keys (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, hash BLOB NOT NULL UNIQUE,
        issued TEXT NOT NULL, used TEXT, revoked TEXT)""",
    "CREATE UNIQUE INDEX names_in_use ON keys (name) WHERE revoked IS NULL",
    """CREATE TABLE tallies (
        key INTEGER, section TEXT, subject TEXT, counts TEXT NOT NULL, total INTEGER NOT NULL,
        PRIMARY KEY (key, section, subject)) WITHOUT ROWID""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Key(NamedTuple):
    name: str
    issued: str
    used: str | None
    revoked: str | None


class Hub:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def issue(self, name: str) -> str:
        """A new key. Only its hash is stored, and the key is too random to be guessed from it."""
        if not _NAME.fullmatch(name):
            raise InputError("a key's name has up to 64 letters, digits and the signs _ . @ + -")
        key = _KEY_PREFIX + secrets.token_hex(_KEY_BYTES)
        insert = "INSERT OR IGNORE INTO keys (name, hash, issued) VALUES (?, ?, ?)"
        if not self._connection.execute(insert, (name, _hash(key), now())).rowcount:
            raise InputError(f"{name} has a key already", remedy="Revoke it, or use another name.")
        return key

    def keys(self) -> list[Key]:
        rows = self._connection.execute("SELECT name, issued, used, revoked FROM keys ORDER BY id")
        return [Key(*row) for row in rows]

    def revoke(self, name: str) -> None:
        """Also removes the key's contributions from the pool."""
        with transaction(self._connection):
            update = "UPDATE keys SET revoked = ? WHERE name = ? AND revoked IS NULL"
            if not self._connection.execute(update, (now(), name)).rowcount:
                raise InputError(f"{name} has no key", remedy="`bug-hunter hub keys` lists them.")
            self._connection.execute(
                "DELETE FROM tallies WHERE key IN (SELECT id FROM keys WHERE revoked IS NOT NULL)"
            )

    def key_id(self, key: str) -> int | None:
        query = "SELECT id FROM keys WHERE hash = ? AND revoked IS NULL"
        row = self._connection.execute(query, (_hash(key),)).fetchone()
        return row[0] if row else None

    def contribute(self, key_id: int, experience: Experience) -> None:
        """A key's new totals replace its earlier ones, unless those are larger.

        So nothing counts twice, even if another clone sends it, and the hub need not know which
        project the totals are from.
        """
        rows = [
            (key_id, section, subject, json_text.dumps(counts).decode(), sum(counts.values()))
            for section in SECTIONS
            for subject, counts in experience[section].items()
            if any(counts.values())
        ]
        with transaction(self._connection):
            update = "UPDATE keys SET used = ? WHERE id = ? AND revoked IS NULL"
            if self._connection.execute(update, (now(), key_id)).rowcount:
                self._connection.executemany(
                    """INSERT INTO tallies VALUES (?, ?, ?, ?, ?)
                    ON CONFLICT (key, section, subject) DO UPDATE
                    SET counts = excluded.counts, total = excluded.total
                    WHERE excluded.total >= total""",
                    rows,
                )

    def pool(self) -> Experience:
        return experience_of(self._pooled("rules"), self._pooled("fixes"))

    def _pooled(self, section: Section) -> dict[str, dict[str, float]]:
        query = "SELECT subject, counts FROM tallies WHERE section = ?"
        rows = self._connection.execute(query, (section,))
        return capped_sum(
            ((s, json_text.loads(counts)) for s, counts in rows), MOST_PER_KEY[section]
        )


def capped_sum(
    tallies: Iterable[tuple[str, Mapping[str, int]]], most: int
) -> dict[str, dict[str, float]]:
    """Sums the counts by subject, after scaling each tally down to a total of `most`."""
    pooled: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for subject, counts in tallies:
        share = most / max(sum(counts.values()), most)
        for outcome, count in counts.items():
            pooled[subject][outcome] += share * count
    return pooled


@contextmanager
def open_hub(path: Path, *, create: bool = False) -> Iterator[Hub]:
    if create and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    elif not path.is_file():
        raise InputError(f"there is no hub at {path}", remedy="Run `bug-hunter hub issue NAME`.")
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            _prepare(connection, path)
            yield Hub(connection)
    except sqlite3.DatabaseError as error:
        raise InputError(f"cannot use the hub {path}: {error}. It was left as it is.") from error


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    if not path.stat().st_size:
        with transaction(connection):
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _CREATE_STATEMENTS:
                    connection.execute(statement)
    query = "SELECT * FROM pragma_application_id, pragma_user_version"
    application, version = connection.execute(query).fetchone()
    if application != _APPLICATION_ID:
        raise InputError(f"{path} is not a hub's database, and was left as it is")
    if version > FORMAT_VERSION:
        raise InputError(
            f"the hub {path} has format {version}, and this release reads {FORMAT_VERSION}",
            remedy="Upgrade bug-hunter.",
        )


def _hash(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
