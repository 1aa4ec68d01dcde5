"""The repository's names for the paths in a scanner's report, which may be of any folder."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.findings.paths import is_absolute, tidy


class ScannedTree:
    def __init__(self, root: Path, changed: Collection[str]) -> None:
        self._root, self._changed = root, changed

    def resolve(self, written: Iterable[str], report: Path) -> dict[str, str]:
        """A path that fits no file, or several equally well, is left out."""
        inside = (each.resolve() for each in (Path.cwd(), self._root, report.parent))
        likely = [
            each.relative_to(self._root).as_posix()
            for each in dict.fromkeys(inside)
            if each.is_relative_to(self._root)
        ]
        options = {path: self._options(tidy(path), likely) for path in written}
        # One scan has one folder, so its other paths settle a path that fits several.
        votes = Counter(folder for fitting in options.values() for folder in fitting)
        rank = {folder: -index for index, folder in enumerate(likely)}
        resolved = {}
        for path, fitting in options.items():
            fits = {folder: (votes[folder], rank.get(folder, -len(likely))) for folder in fitting}
            top = max(fits.values(), default=None)
            if len(best := [folder for folder in fits if fits[folder] == top]) == 1:
                resolved[path] = fitting[best[0]]
        return resolved

    def _options(self, path: str, likely: list[str]) -> dict[str, str]:
        """The file that the path would name, by the folder that it would be relative to."""
        if not is_absolute(path):
            alike = self._by_name.get(posixpath.basename(path), [])
            below = {each[: -len(path) - 1]: each for each in alike if each.endswith(f"/{path}")}
            return below | self._existing(path, likely)
        if Path(path).is_relative_to(self._root):
            return self._existing(Path(path).relative_to(self._root).as_posix(), ["."])
        parts = path.split("/")  # on another machine: the longest end of it that we have
        ends = ("/".join(parts[start:]) for start in range(1, len(parts)))
        return next(filter(None, (self._existing(end, likely) for end in ends)), {})

    def _existing(self, path: str, folders: list[str]) -> dict[str, str]:
        joined = {folder: posixpath.normpath(f"{folder}/{path}") for folder in folders}
        return {
            folder: file
            for folder, file in joined.items()
            if not file.startswith("../")
            and (file in self._changed or os.path.isfile(self._root / file))  # noqa: PTH113 (never raises)
        }

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        tracked = git.paths(self._root, "ls-files", "-z") if git.top_level(self._root) else []
        files = defaultdict(list)
        for path in {*tracked, *self._changed}:
            files[posixpath.basename(path)].append(path)
        return files
