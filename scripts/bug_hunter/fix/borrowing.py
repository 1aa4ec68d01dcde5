"""What a fresh checkout needs from the user's, so that tests run there and on its own code."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from bug_hunter.core import git, processes
from bug_hunter.core.files import make_self_ignoring
from bug_hunter.fix.checks import project_environment
from bug_hunter.fix.config import FixConfig

_MODULES = "node_modules"
# Ignored by git, yet imported. Other ignored Python files may be private settings.
_BUILT = re.compile(r"\w*version\w*\.py|.*_pb2\w*\.py|.*\.(?:so|pyd)")
_SHARED_DOT_FOLDERS = (".bin", ".pnpm", ".prisma")  # the others are caches, which get written to
_PROBE_SECONDS = 30
# An editable install is a folder on the path, or a finder that maps packages to folders.
_WHERE_PYTHON_LOOKS = """\
import os, sys
finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
mapped = [place for finder in finders for place in getattr(finder, "MAPPING", {}).values()]
print("\\n".join(sys.path + [os.path.dirname(place) for place in mapped]))
"""


class SharedDependencies:
    def __init__(self, config: FixConfig) -> None:
        self._root, self._secret_names = config.root, config.secret_names
        self._pass_env = config.settings.get("pass_env", ())

    def lend(self, folder: Path) -> None:
        for name in self._untracked:
            source, target = self._root / name, folder / name
            if os.path.lexists(target) or not target.parent.is_dir():
                continue
            if source.name == _MODULES:
                self._link_modules(source, target, folder)
            else:
                shutil.copy2(source, target)

    def environment(
        self, folder: Path, workspace: str = "", pass_env: Sequence[str] = ()
    ) -> dict[str, str]:
        """For commands that run in `folder`. It holds no credentials."""
        passed = [*pass_env, *self._pass_env]
        env = project_environment(self._root, folder, workspace, passed, self._secret_names)
        places = [
            str(folder / name) for name in ("src", *self.import_roots) if (folder / name).is_dir()
        ]
        places += env["PYTHONPATH"].split(os.pathsep)
        return env | {"PYTHONPATH": os.pathsep.join(dict.fromkeys(places))}

    @cached_property
    def import_roots(self) -> list[str]:
        """The project's folders from which its Python imports, relative to the project."""
        env = project_environment(self._root, self._root, secret_names=self._secret_names)
        found = (shutil.which(name, path=env["PATH"]) for name in ("python", "python3"))
        command = [next(filter(None, found), sys.executable), "-c", _WHERE_PYTHON_LOOKS]
        probe = processes.run(command, cwd=self._root, timeout=_PROBE_SECONDS, env=env)
        places = [(self._root / line).resolve() for line in probe.stdout.splitlines() if line]
        inside = [p.relative_to(self._root) for p in places if p.is_relative_to(self._root)]
        tracked = (p.as_posix() for p in inside if git.ask(self._root, "ls-files", "--", str(p)))
        return list(dict.fromkeys(tracked))

    @cached_property
    def _untracked(self) -> list[str]:
        listing = ("ls-files", "-z", "--others", "--exclude-standard", "--directory")
        ignored = git.paths(self._root, *listing, "--ignored", f"--exclude={_MODULES}")
        return [
            name.rstrip("/")
            for name in ignored
            if Path(name).name == _MODULES or _is_built(self._root / name)
        ]

    def _link_modules(self, source: Path, target: Path, folder: Path) -> None:
        """A folder of links, not one link: packages of this very project must lead to the copy."""
        make_self_ignoring(target)
        for entry in source.iterdir():
            if entry.name.startswith("@") and not entry.is_symlink():
                self._link_modules(entry, target / entry.name, folder)
            elif not entry.name.startswith(".") or entry.name in _SHARED_DOT_FOLDERS:
                (target / entry.name).symlink_to(self._twin(entry, folder), entry.is_dir())

    def _twin(self, entry: Path, folder: Path) -> Path:
        real = entry.resolve() if entry.is_symlink() else entry
        is_own = real.is_relative_to(self._root) and _MODULES not in real.parts
        return folder / real.relative_to(self._root) if is_own else real


def _is_built(path: Path) -> bool:
    return _BUILT.fullmatch(path.name) is not None and path.is_file()
