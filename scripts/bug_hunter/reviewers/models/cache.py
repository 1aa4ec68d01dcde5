"""The cache of models' answers, keyed by a digest of the question."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from bug_hunter import __version__
from bug_hunter.core import json_text
from bug_hunter.core.digests import digest
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import write_bytes
from bug_hunter.core.state import cache_dir

_KEPT_UNUSED_SECONDS = 30 * 86_400


def digest_of_all(*parts: object) -> str:
    """Pull requests and the memory store some of these, so the way it is made must not change."""
    return digest(ascii(parts), 32)


class Cache:
    """A review must not fail for its cache: what cannot be read or written is asked again."""

    def __init__(self, root: Path | None, *, readable: bool) -> None:
        self._folder: Path | None = None
        self._readable = readable
        with suppress(InputError, OSError):
            self._folder = root and cache_dir(root) / "models"

    def get(self, key: object) -> Any:
        if self._folder and self._readable:
            with suppress(OSError, json_text.JsonError):
                path = self._folder / digest_of_all(__version__, key)
                value = json_text.loads(path.read_bytes())
                path.touch()
                return value
        return None

    def put(self, key: object, value: object) -> None:
        if self._folder:
            with suppress(InputError, json_text.JsonError):
                write_bytes(self._folder / digest_of_all(__version__, key), json_text.dumps(value))

    def prune(self) -> None:
        oldest = time.time() - _KEPT_UNUSED_SECONDS
        with suppress(OSError):
            for path in self._folder.iterdir() if self._folder else ():
                if path.stat().st_mtime < oldest:
                    path.unlink()
