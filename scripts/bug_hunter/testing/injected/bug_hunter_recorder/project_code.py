"""Recognising the project's own files in paths and tracebacks."""

from __future__ import annotations

import dis
import os
import sys
import traceback
import zlib
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType

MAX_FRAMES = 200
_INSTALLED = frozenset({"site-packages", "dist-packages", "__pypackages__"})
# Bound now: these run while a test may have replaced them, or the whole file system.
_normcase, _SEPARATOR = os.path.normcase, os.sep
_open, _read, _close = os.open, os.read, os.close
_HERE = str(Path(__file__).parent.parent)
_LONGEST_SOURCE = 1 << 24


class ProjectCode:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._prefixes = {_normcase(str(path / "_"))[:-1] for path in (root, self.root)}
        self._known: dict[str, str] = {}
        self.start = Path.cwd()
        # Where each top-level name would be imported from, if the project were not installed.
        tops = [top for top in (self.root, self.start) if self.root in (top, *top.parents)]
        homes = [top / name for top in tops for name in ("", "lib", "src")]
        self._homes = {
            path.name: str(home)
            for home in homes
            for path in home.glob("*")
            if not path.name.startswith("test")
        }
        self.outdated = ""  # a file of the project whose installed copy ran, and differs from it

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
        parts = filename.split(_SEPARATOR)
        installed = [at for at, part in enumerate(parts[:-1]) if part in _INSTALLED]
        original = installed and self._find_original(filename, parts[installed[-1] + 1 :])
        return original or self._find_inside(filename)

    def _find_original(self, filename: str, inside: list[str]) -> str:
        """tox tests an installed copy. That is the project's code if it has the same text."""
        if inside[0] not in self._homes or not filename.endswith(".py"):
            return ""
        original = _SEPARATOR.join([self._homes[inside[0]], *inside])
        text, file = _content(original), self._find_inside(original)
        if text is not None and text != _content(filename):
            self.outdated = self.outdated or file
            return ""
        return "" if text is None else file

    def _find_inside(self, filename: str) -> str:
        for prefix in self._prefixes:
            if _normcase(filename).startswith(prefix) and not filename.startswith(_HERE):
                parts = _collapse(filename[len(prefix) :].split(_SEPARATOR))
                return "/".join(parts) if _INSTALLED.isdisjoint(parts) else ""
        return ""

    def source_of(self, code: CodeType) -> str:
        file = self.relative(code.co_filename)
        return file if file.endswith(".py") else ""

    def loaded(self) -> list[str]:
        """The project's files that this process has imported."""
        modules = [module for module in [*sys.modules.values()] if type(module) is ModuleType]
        files = (vars(module).get("__file__") for module in modules)
        return [*filter(None, (self.relative(file) for file in files if isinstance(file, str)))]

    def frames(self, error: BaseException, trace: Any = None) -> list[list[Any]]:
        """The project's frames, innermost last. An original cause counts as deeper.

        Django and Twisted keep an error's `trace` apart from it, and Twisted's is an imitation.
        """
        found: list[list[Any]] = []
        for link in _chain(error):
            own = trace if trace and link is error else link.__traceback__
            places = [
                (self.source_of(frame.f_code), line, frame.f_code.co_name)
                for frame, line in traceback.walk_tb(own)
            ]
            if isinstance(link, SyntaxError) and link.filename:
                places.append((self.relative(link.filename), link.lineno or 1, "<module>"))
            found += [[file, line or 1, name] for file, line, name in places if file]
        return found[-MAX_FRAMES:]


def _content(filename: str) -> bytes | None:
    try:
        descriptor = _open(filename, os.O_RDONLY)
    except OSError:
        return None
    try:
        return _read(descriptor, _LONGEST_SOURCE)
    finally:
        _close(descriptor)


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


def surroundings(project: ProjectCode) -> dict[str, str]:
    """What the tests ran with, for the event that ends a session."""
    project.loaded()
    return {"environment": _environment(), "outdated": project.outdated}


def _environment() -> str:
    """A checksum of this Python's version and of the packages that are installed for it."""
    folders = [Path(entry) for entry in map(str, sys.path) if Path(entry).name in _INSTALLED]
    packages = sorted(path.name for folder in folders for path in folder.glob("*-info"))
    return f"{zlib.crc32(ascii([sys.version_info[:3], packages]).encode()):08x}"


def describe(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(type(error), error)).strip()


def inner_line(code: CodeType) -> int:
    """A line in a function's body. Its first line may be that of a decorator."""
    return max((line for _, line in dis.findlinestarts(code) if line), default=code.co_firstlineno)
