"""What a copy of a project needs from the user's checkout: tools, packages and built files."""

import ast
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.files import make_self_ignoring
from bug_hunter.redaction.environment import environment
from bug_hunter.redaction.paths import read_inside

SCRIPTS = "Scripts" if os.name == "nt" else "bin"
_VIRTUAL_ENVIRONMENTS = (".venv", "venv")
# For a shell line of the user's: run once and do not watch, and open nothing.
UNATTENDED = {"CI": "true", "BROWSER": "none"}
_SITES = ("lib/*/site-packages", "Lib/site-packages")
_MODULES = "node_modules"
# Files that git ignores, and that tests may import. The first kind may be private settings.
_IMPORTABLE = re.compile(r".*\.(?:py|so|pyd)")
_BUILT = re.compile(r"\w*version\w*\.py|.*_pb2\w*\.py|.*\.(?:so|pyd)")
_SHARED_DOT_FOLDERS = (".pnpm", ".prisma")  # the others are caches, which get written to
# An editable install is a .pth file that names a folder, or a finder that maps packages to folders.
_MAPPING = re.compile(r"^MAPPING\b.*?= *(\{.*\})$", re.M)


def project_environment(
    root: Path,
    folder: Path,
    workspace: str = "",
    pass_env: Sequence[str] = (),
    secret_names: Sequence[str] = (),
) -> dict[str, str]:
    """For a check or a server in `folder`, a copy of the checkout `root`, whose output is read."""
    env = _test_environment(root, folder, workspace, pass_env, secret_names)
    if "FORCE_COLOR" not in pass_env:
        env.pop("FORCE_COLOR", None)
    return env | UNATTENDED | {"NO_COLOR": "1"}


def _test_environment(
    root: Path, folder: Path, workspace: str, pass_env: Sequence[str], secret_names: Sequence[str]
) -> dict[str, str]:
    """The user's own, without credentials. Tests may look at any variable, even NO_COLOR."""
    withheld = set(secret_names) - set(pass_env)
    env = {name: value for name, value in environment(pass_env).items() if name not in withheld}
    # An editable install points at the checkout, and the copy's code must win.
    code = [place / "src" for place in (folder / workspace, folder) if (place / "src").is_dir()]
    imports = [*map(str, [*code, folder / workspace]), *filter(None, [env.get("PYTHONPATH")])]
    paths = {"PATH": search_path(root, folder, workspace), "PYTHONPATH": os.pathsep.join(imports)}
    return env | paths | {"PYTHONDONTWRITEBYTECODE": "1"}


def virtual_environments(*places: Path) -> Iterator[Path]:
    found = (place / name for place in dict.fromkeys(places) for name in _VIRTUAL_ENVIRONMENTS)
    return filter(Path.is_dir, found)


def search_path(root: Path, folder: Path, workspace: str) -> str:
    """The project's own tools, then the user's, then those installed with bug-hunter."""
    places = dict.fromkeys((folder / workspace, folder, root / workspace, root))
    tools = [place / "node_modules" / ".bin" for place in places]
    tools += [each / SCRIPTS for each in virtual_environments(*places)]
    entries = [*filter(Path.is_dir, tools), *map(Path, os.get_exec_path())]
    return os.pathsep.join(str(each.absolute()) for each in [*entries, Path(sys.executable).parent])


class SharedDependencies:
    """Makes tests run in a copy of the checkout `root`, and on the copy's own code."""

    def __init__(
        self, root: Path, pass_env: Sequence[str] = (), secret_names: Sequence[str] = ()
    ) -> None:
        self.root, self._pass_env, self._secret_names = root, pass_env, secret_names

    def add_to(self, folder: Path, *, with_private: bool = False) -> None:
        """`with_private` is for a copy that no model reads, which may have the user's settings."""
        wanted = _IMPORTABLE if with_private else _BUILT
        for name in self._ignored:
            source, target = self.root / name, folder / name
            if os.path.lexists(target) or not target.parent.is_dir():
                continue
            if source.name == _MODULES and source.is_dir():
                self._link_modules(source, target, folder)
            elif source.name == "vendor" and source.is_dir():
                _link_vendored(source, target)
            elif wanted.fullmatch(source.name) and source.is_file():
                shutil.copy2(source, target)
            elif source.parent != self.root and _is_entry_folder(source):
                shutil.copytree(source, target, symlinks=True)

    def environment(
        self, folder: Path, workspace: str = "", pass_env: Sequence[str] = ()
    ) -> dict[str, str]:
        """For commands that run in `folder`. It holds no credentials."""
        passed = [*pass_env, *self._pass_env]
        env = _test_environment(self.root, folder, workspace, passed, self._secret_names)
        places = [
            str(folder / name) for name in ("src", *self._import_roots) if (folder / name).is_dir()
        ]
        places += env["PYTHONPATH"].split(os.pathsep)
        return env | {"PYTHONPATH": os.pathsep.join(dict.fromkeys(places))}

    @cached_property
    def _import_roots(self) -> list[str]:
        """The project's folders from which its Python imports, relative to the project."""
        places = [place.resolve() for place in _editable_folders(self.root)]
        inside = [p.relative_to(self.root) for p in places if p.is_relative_to(self.root)]
        tracked = (p.as_posix() for p in inside if git.ask(self.root, "ls-files", "--", str(p)))
        return list(dict.fromkeys(tracked))

    @cached_property
    def _ignored(self) -> list[str]:
        listing = ("ls-files", "-z", "--others", "--exclude-standard", "--directory")
        ignored = git.paths(self.root, *listing, "--ignored", f"--exclude={_MODULES}")
        return [name.rstrip("/") for name in ignored]

    def _link_modules(self, source: Path, target: Path, folder: Path) -> None:
        """A folder of links, not one link: packages of this very project must lead to the copy."""
        make_self_ignoring(target)
        for entry in source.iterdir():
            if entry.name.startswith(("@", ".bin")) and entry.is_dir() and not entry.is_symlink():
                self._link_modules(entry, target / entry.name, folder)
            elif not entry.name.startswith(".") or entry.name in _SHARED_DOT_FOLDERS:
                (target / entry.name).symlink_to(self._link_target(entry, folder), entry.is_dir())

    def _link_target(self, entry: Path, folder: Path) -> Path:
        real = entry.resolve() if entry.is_symlink() else entry
        is_own = real.is_relative_to(self.root) and _MODULES not in real.parts
        return folder / real.relative_to(self.root) if is_own else real


def _link_vendored(source: Path, target: Path) -> None:
    """Composer's loader and PHPUnit find the project by their own real path, so they are copied."""
    make_self_ignoring(target)
    for entry in (each for each in source.iterdir() if not each.name.startswith(".")):
        if entry.is_file():
            shutil.copy2(entry, target, follow_symlinks=False)
        elif entry.name in ("composer", "bin", "phpunit") and not entry.is_symlink():
            shutil.copytree(entry, target / entry.name, symlinks=True)
        else:
            (target / entry.name).symlink_to(entry, target_is_directory=True)


def _is_entry_folder(folder: Path) -> bool:
    """Whether other packages of a monorepo import this one from here, as from its `dist`."""
    manifest = (read_inside(folder.parent, "package.json") or b"").decode(errors="replace")
    entry = (
        rf'"(?:main|module|import|require|default|\.[^"]*)": *"(?:\./)?{re.escape(folder.name)}/'
    )
    return re.search(entry, manifest) is not None and folder.is_dir() and not folder.is_symlink()


def _editable_folders(root: Path) -> Iterator[Path]:
    """Read from the environment's files. To ask its Python would run code outside any sandbox."""
    on_path = (shutil.which(name) for name in ("python", "python3"))
    homes = [*virtual_environments(root), *(Path(each).parents[1] for each in on_path if each)]
    for site in (each for home in homes for pattern in _SITES for each in home.glob(pattern)):
        for file in site.glob("*.pth"):
            lines = file.read_text("utf-8", "replace").splitlines()
            yield from (Path(line) for line in lines if Path(line).is_absolute())
        for file in site.glob("__editable__*.py"):
            for mapping in _MAPPING.findall(file.read_text("utf-8", "replace")):
                with suppress(SyntaxError, ValueError):
                    yield from (Path(each).parent for each in ast.literal_eval(mapping).values())
    yield from (
        root / entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry
    )
