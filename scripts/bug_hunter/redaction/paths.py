"""Secrets in the names of files and folders.

Such a file goes by its masked name from the moment that it is listed, so no output can hold the
real one. `real_path` leads back to it, for reading and writing.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from bug_hunter.core.digests import digest
from bug_hunter.core.files import read_regular_file
from bug_hunter.redaction.lines import MASK, Section, pattern
from bug_hunter.redaction.prefilter import suspects
from bug_hunter.redaction.scanner import scan

# A stretch of a name that reads the same in a path and in git's quoted header, or else an escape.
_PIECE = r"\\(?:[0-7]{3}|[abfnrtv\"\\])|([!#-.0-\[\]-~]{10,})"
_EXTENSION = r"(?:\.[A-Za-z][A-Za-z0-9]{0,9}){0,2}$"
_DIGEST_LENGTH = 6


def masked_path(path: str) -> str:
    """The path with each secret masked. It also takes a line of a diff's header."""
    return pattern(_PIECE).sub(_masked_match, path)


def masked_paths(paths: Iterable[str]) -> dict[str, str]:
    """`masked_path` of those that hold a secret, with one search through them all."""
    paths = list(paths)
    names = "\n".join({name for path in paths for name in path.split("/")})
    data = f"\n{names}\n".encode(errors="surrogatepass")
    starts = {data.rfind(b"\n", 0, at) + 1 for at, _ in suspects(data)}
    lines = (data[start : data.index(b"\n", start)] for start in starts)
    suspect = (line.decode(errors="surrogatepass") for line in lines)
    secret = [name for name in suspect if masked_path(name) != name]
    return {path: masked_path(path) for path in paths if any(name in path for name in secret)}


def real_path(root: Path | str, path: str) -> str:
    """The name on disk of a file under `root`, given its masked one."""
    if MASK not in path:
        return path
    real: list[str] = []
    for name in path.split("/"):
        names = []
        with suppress(OSError, ValueError):
            names = os.listdir(Path(root, *real)) if MASK in name else []  # noqa: PTH208
        real.append(next((each for each in names if masked_path(each) == name), name))
    return "/".join(real)


def on_disk(root: Path, path: str) -> Path:
    """Where a file is, also one whose name is masked."""
    return root / real_path(root, path)


def read_inside(root: Path, path: str) -> bytes | None:
    """`read_regular_file`, also for a file whose name is masked."""
    return read_regular_file(root, real_path(root, path))


def _masked_match(match: re.Match[str]) -> str:
    return _masked_piece(match[1]) if match[1] else match[0]


@lru_cache(maxsize=4096)
def _masked_piece(piece: str) -> str:
    """The extension stays, since it says how to read the file. A digest keeps two names apart."""
    if MASK in piece or not (
        hits := scan(piece.encode(), lambda data: [Section(0, len(data), "")])
    ):
        return piece
    extension = pattern(_EXTENSION).search(piece)
    stem_end = extension.start() if extension else len(piece)
    for hit in reversed(hits):
        end = min(hit.end, stem_end) if hit.start < stem_end else hit.end
        suffix = digest(piece[hit.start : end], _DIGEST_LENGTH)
        piece = f"{piece[: hit.start]}{MASK}-{suffix}{piece[end:]}"
    return piece
