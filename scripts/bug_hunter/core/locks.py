"""A lock between processes that the system releases when its holder is killed."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bug_hunter.core.errors import InputError
from bug_hunter.core.terminal import say

_RETRY_SECONDS = 0.5


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for the lock file `path`. SQLite locks on every system, and loads in a millisecond."""
    if path.is_symlink():
        raise InputError(f"{path} is a symbolic link", remedy="Remove it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    with closing(sqlite3.connect(path, timeout=_RETRY_SECONDS, isolation_level=None)) as holder:
        if not _acquire(holder, path):
            say(f"waiting for another run that holds {path}")
            while not _acquire(holder, path):
                pass
        yield


def _acquire(holder: sqlite3.Connection, path: Path) -> bool:
    try:
        holder.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return False
        raise InputError(f"cannot lock {path}: {error}", remedy="Remove it.") from error
    return True
