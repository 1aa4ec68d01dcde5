"""Recognising the project's own files in paths and tracebacks."""

from __future__ import annotations

import dis
import os
import sys
import traceback
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType

MAX_FRAMES = 200
_INSTALLED = frozenset({"site-packages", "dist-packages", "__pypackages__"})
# Bound now: these run while a test may have replaced them, or the whole file system.
_normcase, _SEPARATOR = os.path.normcase, os.sep
_HERE = str(Path(__file__).parent)


class ProjectCode:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._prefixes = {_normcase(str(path / "_"))[:-1] for path in (root, self.root)}
        self._known: dict[str, str] = {}

    def add_alias(self, folder: str) -> None:
        """Accept an entry of `sys.path` that reaches the project through a symbolic link."""
        if self.root not in (Path(folder).resolve() / "_").parents:
            return
        for alias in (Path(folder), *Path(folder).parents):
            if alias.is_absolute() and alias.resolve() == self.root:
                self._prefixes.add(_normcase(str(alias / "_"))[:-1])

    def relative(self, filename: str) -> str:
        """The path of one of the project's files; empty for any other."""
        found = self._known.get(filename)
        if found is None:
            found = self._known[filename] = self._find(filename)
        return found

    def _find(self, filename: str) -> str:
        for prefix in self._prefixes:
            if _normcase(filename).startswith(prefix) and not filename.startswith(_HERE):
                parts = _collapse(filename[len(prefix) :].split(_SEPARATOR))
                return "/".join(parts) if _INSTALLED.isdisjoint(parts) else ""
        return ""

    def source_of(self, code: CodeType) -> str:
        file = self.relative(code.co_filename)
        return file if file.endswith(".py") else ""

    def frames(self, error: BaseException) -> list[list[Any]]:
        """The project's frames, innermost last. An original cause counts as deeper."""
        found: list[list[Any]] = []
        for link in _chain(error):
            places = [
                (self.source_of(frame.f_code), line, frame.f_code.co_name)
                for frame, line in traceback.walk_tb(link.__traceback__)
            ]
            if isinstance(link, SyntaxError) and link.filename:
                places.append((self.relative(link.filename), link.lineno or 1, "<module>"))
            found += [[file, line or 1, name] for file, line, name in places if file]
        return found[-MAX_FRAMES:]


def _collapse(parts: list[str]) -> list[str]:
    """Resolve `..`, as in `sys.path.insert(0, "tests/..")`. Empty if it leaves the root."""
    kept: list[str] = []
    for part in parts:
        if part == "..":
            if not kept:
                return []
            kept.pop()
        elif part not in ("", "."):
            kept.append(part)
    return kept


def _chain(error: BaseException) -> Iterator[BaseException]:
    seen: set[int] = set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        yield link
        is_group = type(link).__name__.endswith("ExceptionGroup")
        members = getattr(link, "exceptions", ()) if is_group else ()
        context = None if link.__suppress_context__ else link.__context__
        link = next((e for e in (*members, link.__cause__, context) if e is not None), None)


def environment() -> str:
    """A checksum of this Python's version and of the packages that are installed for it."""
    folders = [Path(entry) for entry in map(str, sys.path) if Path(entry).name in _INSTALLED]
    packages = sorted(path.name for folder in folders for path in folder.glob("*-info"))
    return f"{zlib.crc32(ascii([sys.version_info[:3], packages]).encode()):08x}"


def describe(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(type(error), error)).strip()


def inner_line(code: CodeType) -> int:
    """A line in a function's body. Its first line may be that of a decorator."""
    return max((line for _, line in dis.findlinestarts(code) if line), default=code.co_firstlineno)
