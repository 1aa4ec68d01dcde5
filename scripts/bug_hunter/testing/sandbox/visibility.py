"""Chooses what a sandboxed command sees. Whatever is not chosen is absent."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.testing.sandbox import private
from bug_hunter.testing.sandbox.home import TOOL_VARIABLES, named_folders, toolchains
from bug_hunter.testing.sandbox.platforms import View

_SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix/store",
    "/snap", "/home/linuxbrew/.linuxbrew", "/System/Library", "/System/Cryptexes",
    "/System/Volumes/Preboot", "/Library/Apple", "/Library/Developer", "/Library/Frameworks",
    "/Library/Java", "/Applications/Xcode.app", "/private/var/db/timezone", "/private/var/select",
)  # fmt: skip
# One of these shows that the folder above a `bin` is a tool's own, and not the user's.
_INSTALLATION_SIGNS = (
    "pyvenv.cfg", "conda-meta", "lib/python3*", "lib/pypy3*", "lib/node_modules", "include/node",
    "pkg/tool", "lib/rustlib", "lib/ruby", "lib/modules", "lib/*.jar", "lib/gcc", "lib/clang",
)  # fmt: skip
_HISTORY = ("HEAD", "objects", "refs", "packed-refs", "shallow", "worktrees")  # but not `config`
_INJECTED = Path(__file__).resolve().parents[1] / "injected"
_MOST_LINKS = 8


class Visibility:
    def __init__(self, root: Path) -> None:
        self._root, self._home = root, Path.home().resolve()
        self._guarded = [root, self._home, Path(tempfile.gettempdir()).resolve()]
        self._guarded += [self._home / name for name in (".local/share", ".config", ".cargo")]
        self._tools: dict[Path, list[Path]] = {}
        self._scratch_history: list[Path] = []

    def add_repository(self, scratch: Path) -> None:
        self._scratch_history += (scratch.resolve() / ".git" / name for name in _HISTORY)

    def view(
        self, env: Mapping[str, str], cwd: Path, writable: Sequence[Path], readable: Sequence[Path]
    ) -> View:
        own = [*writable, cwd, *(path.resolve() for path in readable)]
        tools = [tool for entry in _entries(env, ["PATH"], own) for tool in self._tools_in(entry)]
        named = (p for p in _entries(env, TOOL_VARIABLES, own) if not p.is_relative_to(self._root))
        found = [*self._always, *self._allowed([*tools, *named])]
        pointers = [path / ".git" for path in writable if _is_plain(path / ".git")]
        if any(map(Path.is_file, pointers)):
            found += [*self._history, *self._scratch_history]
        # A user's folder may lie among the system's, as /usr/src/app does.
        system = [Path(name) for name in _SYSTEM if os.access(name, os.F_OK)]
        covered = [path for path in (self._root, self._home) if _within(path, system)]
        shown = _outermost(
            path
            for path in [*found, *own]
            if not _within(path, writable) and (_within(path, covered) or not _within(path, system))
        )
        secrets = (p for p in self._secrets if _within(p, [*shown, *system]))
        hidden = [path for path in (*covered, *secrets) if path not in own]
        return View([*system, *shown, *pointers], writable, hidden)

    @cached_property
    def _always(self) -> list[Path]:
        python = [Path(sys.prefix), Path(sys.base_prefix), _INJECTED]
        packages = private.installed_packages(self._root)
        interpreters = (tool for each in packages for tool in self._tools_in(each / "bin"))
        users = [*toolchains().values(), *named_folders()]
        return self._allowed([*users, *python, *packages, *interpreters])

    @cached_property
    def _secrets(self) -> list[Path]:
        places = (*private.credentials(), *private.system_credentials())
        return [path.resolve() for path in places if os.access(path, os.R_OK)]

    @cached_property
    def _history(self) -> list[Path]:
        """What git needs in a copy that is a worktree."""
        common = git.common_folder(self._root)
        return [common / name for name in _HISTORY] if common else []

    def _allowed(self, paths: Iterable[Path]) -> list[Path]:
        """Each under its own name and its real one, unless it holds more than a tool."""
        real = {path: Path(os.path.realpath(path)) for path in set(paths)}
        return [
            name
            for path, target in real.items()
            if os.access(target, os.R_OK) and not any(_within(g, [target]) for g in self._guarded)
            for name in (path, target)
        ]

    def _tools_in(self, folder: Path) -> list[Path]:
        """A folder of programs, and the installations that they belong to."""
        if folder not in self._tools:
            programs = [folder / "program"]
            if folder.parent not in (Path("/"), Path("/usr")):
                with suppress(OSError), os.scandir(folder) as entries:
                    links = [Path(entry) for entry in entries if entry.is_symlink()]
                    programs += (step for link in links for step in _steps(link))
            found = list(filter(None, map(_installation, {each.parent for each in programs})))
            # In the checkout, the change may have put links to anything, and false signs.
            if not folder.is_relative_to(self._root):
                found += [folder, *filter(_is_program, programs)]
            outside = (p for p in found if not _within(Path(os.path.realpath(p)), [self._root]))
            self._tools[folder] = _outermost(self._allowed(outside))
        return self._tools[folder]


def _entries(env: Mapping[str, str], names: Sequence[str], own: Sequence[Path]) -> list[Path]:
    values = (value for name in names for value in env.get(name, "").split(os.pathsep))
    paths = (Path(os.path.normpath(value)) for value in values)
    return [path for path in paths if path.is_absolute() and not _within(path, own)]


def _steps(link: Path) -> Iterator[Path]:
    for _ in range(_MOST_LINKS):
        if not os.path.islink(link):  # noqa: PTH114 (a folder that we may not enter is no error)
            return
        yield (link := Path(os.path.normpath(link.parent / link.readlink())))


def _installation(programs: Path) -> Path | None:
    if "node_modules" in programs.parts:
        modules = Path(*programs.parts[: programs.parts.index("node_modules") + 1])
        return modules if modules.resolve().name == modules.name else None
    prefix = programs.parent
    is_one = programs.name == "bin" and any(any(prefix.glob(s)) for s in _INSTALLATION_SIGNS)
    return prefix if is_one else None


def _is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()


def _is_plain(path: Path) -> bool:
    return path.exists() and not path.is_symlink()


def _within(path: Path, folders: Iterable[Path]) -> bool:
    name = f"{path}{os.sep}"  # many times faster than `is_relative_to`
    return any(name.startswith(f"{str(folder).rstrip(os.sep)}{os.sep}") for folder in folders)


def _outermost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if not _within(path, kept[-1:]):
            kept.append(path)
    return kept


@contextmanager
def history_protected(copies: Sequence[Path]) -> Iterator[None]:
    """Removes a `.git` that appears. Our own git would run the programs that its settings name."""
    absent = [copy / ".git" for copy in copies if not os.path.lexists(copy / ".git")]
    try:
        yield
    finally:
        for path in filter(os.path.lexists, absent):
            # Moved first, since that works whatever it is and whatever it forbids us to delete.
            path.parent.chmod(0o700)
            aside = Path(tempfile.mkdtemp(dir=path.parent))
            if path.is_dir() and not path.is_symlink():
                path.chmod(0o700)
            path.rename(aside / "removed")
            shutil.rmtree(aside, ignore_errors=True)
