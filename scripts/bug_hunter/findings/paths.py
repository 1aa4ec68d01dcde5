"""The repository's name for a path that a reviewer wrote its own way."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from bug_hunter.core.files import on_disk

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_DIFF_PREFIXES = ("a/", "b/")
_LONGEST_PATH = 4096


class PathResolver:
    def __init__(self, root: Path, known: Iterable[str]) -> None:
        self._root, self._known = root, set(known)
        self._resolved: dict[str, str] = {}

    def resolve(self, written: str) -> str:
        if written not in self._resolved:
            as_it_is = written in self._known or len(written) > _LONGEST_PATH
            self._resolved[written] = written if as_it_is else self._search(tidy(written))
        return self._resolved[written]

    def _search(self, path: str) -> str:
        root = f"{self._root.as_posix().rstrip('/')}/"
        if path.startswith(root):
            return path.removeprefix(root)
        if is_absolute(path):  # on another machine: the longest end of it that we have
            parts = path.split("/")
            ends = ("/".join(parts[start:]) for start in range(1, len(parts)))
            return next(filter(self._exists, ends), path)
        if self._exists(path):
            return path
        path = path[2:] if path.startswith(_DIFF_PREFIXES) else path
        alike = [] if self._exists(path) else self._by_ending.get(path.lower(), [])
        return alike[0] if len(alike) == 1 else path

    def _exists(self, path: str) -> bool:
        return path in self._known or os.path.isfile(on_disk(self._root, path))  # noqa: PTH113

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        endings = defaultdict(list)
        for path in self._known:
            parts = path.lower().split("/")
            for start in range(len(parts)):
                endings["/".join(parts[start:])].append(path)
        return endings


def tidy(written: str) -> str:
    return posixpath.normpath(written.strip("`").replace("\\", "/").removeprefix("file://"))


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))
