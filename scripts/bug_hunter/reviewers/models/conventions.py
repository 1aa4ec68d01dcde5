"""The project's written rules: the REVIEW.md, AGENTS.md and CLAUDE.md above each changed file."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from bug_hunter.agents.workspace import shown
from bug_hunter.core.terminal import printable
from bug_hunter.reviewers.models.code import Code

_NAMES = ("review.md", "agents.md", "claude.md", ".claude/claude.md")
_ROOM = 32_000  # characters in one prompt
_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.md)\b")  # as in CLAUDE.md


class Convention(NamedTuple):
    path: str
    folder: str  # where it holds
    text: str
    is_cut: bool = False


class Conventions:
    def __init__(self, code: Code) -> None:
        self._code, self._change = code, code.change
        self._by_folder: dict[PurePosixPath, list[Convention]] = {}

    def of(self, paths: Collection[str]) -> list[Convention]:
        """The nearest first. Those that are too long share the room that the others leave."""
        folders = {folder for path in paths for folder in PurePosixPath(path).parents}
        found: dict[tuple[str, str], Convention] = {}
        for folder in sorted(folders, key=lambda each: (-len(each.parts), each)):
            for each in self._in(folder):
                found.setdefault((each.folder, each.text), each)
        room, longest = _ROOM, _ROOM
        for left, length in zip(
            range(len(found), 0, -1), sorted(len(t) for _, t in found), strict=True
        ):
            longest = room // left
            if length > longest:
                break
            room -= length
        return [
            each._replace(text=each.text[:longest], is_cut=len(each.text) > longest)
            for each in found.values()
        ]

    def _in(self, folder: PurePosixPath) -> list[Convention]:
        if folder not in self._by_folder:
            self._by_folder[folder] = list(self._read_all(folder))
        return self._by_folder[folder]

    def _read_all(self, folder: PurePosixPath) -> Iterator[Convention]:
        wanted = [str(folder / name) for name in _NAMES]
        seen = set()
        for name in wanted:  # it grows by the files that these import
            path = self._documents.get(posixpath.normpath(name).lower())
            if path and path not in seen:
                seen.add(path)
                if target := self._target_of(path):
                    wanted.append(target)
                elif text := self._text_of(path):
                    wanted += [f"{PurePosixPath(path).parent}/{n}" for n in _IMPORT.findall(text)]
                    yield Convention(path, str(folder), text)

    @cached_property
    def _documents(self) -> dict[str, str]:
        """By lower-case name. An ignored file is private, and a deleted one may still hold."""
        deleted = (file.old_path for file in self._change.files if self._change.distrust)
        paths = (*self._code.listed, *deleted) if self._code.root else ()
        return {path.lower(): path for path in paths if path.lower().endswith(".md")}

    def _target_of(self, path: str) -> str | None:
        """Where a symbolic link leads. A change must not point one at rules of its own."""
        assert self._code.root
        link = self._code.root / path
        if not link.is_symlink():
            return None
        is_distrusted = self._change.distrust and path in self._change.by_path
        target = self._text_of(path) if is_distrusted else link.readlink().as_posix()
        return None if "\n" in target else f"{PurePosixPath(path).parent}/{target}"

    def _text_of(self, path: str) -> str:
        data = self._change.trusted_file(path) or b""
        text = data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")
        return printable(shown(text.encode(), path) or "").strip()
