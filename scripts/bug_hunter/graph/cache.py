"""The graph's cache files. One that is damaged or from another version counts as missing."""

import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from bug_hunter.core.errors import InputError
from bug_hunter.core.files import open_output
from bug_hunter.core.state import cache_dir, state_path
from bug_hunter.languages.facts import digest

KEPT_WORK_TREES = 6


@cache
def _version() -> bytes:
    """Changes with the code that fills the cache, so that no upgrade can misread it."""
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("graph/*.py"), *package.glob("languages/**/*.py")])
    return digest(b"".join([sys.version.encode(), *map(Path.read_bytes, sources)])).encode()


def _header(data: bytes) -> bytes:
    return b"%s %08x\n" % (_version(), zlib.crc32(data))


def _own_name(root: Path, kind: str) -> str:
    return f"{kind}-{digest(os.fsencode(root))}"


def _newest_first(folder: Path, kind: str) -> list[Path]:
    return sorted(folder.glob(f"{kind}-*"), key=lambda path: -path.stat().st_mtime_ns)


def exists(root: Path, kind: str) -> bool:
    return any((state_path(root) / "cache").glob(f"{kind}-*"))


def load(root: Path, kind: str) -> bytes | None:
    """This work tree's cache, or else another's: most of its files will be the same."""
    folder = state_path(root) / "cache"
    try:
        own = folder / _own_name(root, kind)
        chosen = own if own.exists() else next(iter(_newest_first(folder, kind)), own)
        with chosen.open("rb") as stream:
            header, data = stream.readline(), stream.read()
    except OSError:
        return None
    return data if header == _header(data) else None


def save(root: Path, kind: str, data: bytes) -> None:
    # A read-only checkout or a full disk costs time on the next run, and nothing else.
    with suppress(OSError, InputError):
        folder = cache_dir(root)
        with open_output(folder / _own_name(root, kind)) as stream:
            stream.writelines((_header(data), data))
        for old in _newest_first(folder, kind)[KEPT_WORK_TREES:]:
            old.unlink()
