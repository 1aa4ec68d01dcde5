"""Finds the repository's file for a path that a reviewer or a scanner wrote in its own way."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.redaction.paths import on_disk

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_DIFF_PREFIXES = ("a/", "b/")
_LONGEST_PATH = 4096


class PathResolver:
    def __init__(self, root: Path, changed: Iterable[str]) -> None:
        self._root, self._changed = root, set(changed)
        self._resolved = {path: path for path in self._changed}

    def resolve(self, written: str) -> str:
        """A reviewer's path. It may be only the end of a changed file's path, in any case."""
        if written not in self._resolved:
            is_too_long = len(written) > _LONGEST_PATH
            self._resolved[written] = written if is_too_long else self._search(tidy(written))
        return self._resolved[written]

    def resolve_scan(self, written: Iterable[str], report: Path) -> dict[str, str]:
        """The paths of one scan, which may be relative to any folder of the repository.

        A path that fits no file, or several files equally well, is left out.
        """
        places = (each.resolve() for each in (Path.cwd(), self._root, report.parent))
        likely = [
            each.relative_to(self._root).as_posix()
            for each in dict.fromkeys(places)
            if each.is_relative_to(self._root)
        ]
        options = {path: self._scan_options(tidy(path), likely) for path in written}
        # A scan ran in one folder, so a path that fits several goes with the scan's other paths.
        votes = Counter(folder for files in options.values() for folder in files)
        rank = {folder: -index for index, folder in enumerate(likely)}
        resolved = {}
        for path, files in options.items():
            scores = {folder: (votes[folder], rank.get(folder, -len(likely))) for folder in files}
            top = max(scores.values(), default=None)
            if len(best := [folder for folder in scores if scores[folder] == top]) == 1:
                resolved[path] = files[best[0]]
        return resolved

    def _search(self, path: str) -> str:
        if found := self._existing(path, ["."]):
            return found["."]
        if is_absolute(path):
            return path.removeprefix(self._root_prefix)
        path = path[2:] if path.startswith(_DIFF_PREFIXES) else path
        if self._existing(path, ["."]):
            return path
        namesakes = self._changed_by_name.get(posixpath.basename(path).lower(), [])
        fitting = [each for each in namesakes if f"/{each}".lower().endswith(f"/{path}".lower())]
        return fitting[0] if len(fitting) == 1 else path

    def _scan_options(self, path: str, likely: Sequence[str]) -> dict[str, str]:
        namesakes = self._all_by_name.get(posixpath.basename(path).lower(), [])
        below = {each[: -len(path) - 1]: each for each in namesakes if each.endswith(f"/{path}")}
        return below | self._existing(path, likely)

    def _existing(self, path: str, folders: Sequence[str]) -> dict[str, str]:
        """The file that the path names in each of these folders, where there is one."""
        if path.startswith(self._root_prefix):
            return self._existing(path.removeprefix(self._root_prefix), ["."])
        if is_absolute(path):  # it is from another machine, so take its longest end that exists
            parts = path.split("/")
            ends = ("/".join(parts[start:]) for start in range(1, len(parts)))
            return next(filter(None, (self._in_folders(end, folders) for end in ends)), {})
        return self._in_folders(path, folders)

    def _in_folders(self, path: str, folders: Sequence[str]) -> dict[str, str]:
        files = {folder: posixpath.normpath(f"{folder}/{path}") for folder in folders}
        return {folder: file for folder, file in files.items() if self._is_file(file)}

    def _is_file(self, path: str) -> bool:
        if path.startswith("../"):
            return False
        return path in self._changed or os.path.isfile(on_disk(self._root, path))  # noqa: PTH113 - never raises

    @cached_property
    def _root_prefix(self) -> str:
        return f"{self._root.as_posix().rstrip('/')}/"

    @cached_property
    def _changed_by_name(self) -> dict[str, list[str]]:
        return _by_name(self._changed)

    @cached_property
    def _all_by_name(self) -> dict[str, list[str]]:
        tracked = git.paths(self._root, "ls-files", "-z") if git.top_level(self._root) else []
        return _by_name({*tracked, *self._changed})


def _by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path in paths:
        groups[posixpath.basename(path).lower()].append(path)
    return groups


def tidy(written: str) -> str:
    return posixpath.normpath(written.strip("`").replace("\\", "/").removeprefix("file://"))


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))
