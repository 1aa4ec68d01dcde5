"""Detecting a project's workspaces, checks and dev server from its files. Nothing is run."""

import re
import shutil
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from bug_hunter.change.skipping import matches
from bug_hunter.core.artifacts import parse_json
from bug_hunter.core.config import Values, parse_yaml, section
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes, read_text
from bug_hunter.fix.config.model import TESTS
from bug_hunter.testing.environment import search_path

_MANIFESTS = ("package.json", "pyproject.toml")
_DEEPEST = 4  # how many folder levels `**` matches


def manifest(path: Path) -> Values:
    """The settings in a JSON, TOML or YAML file, which are empty if it is missing."""
    if not path.is_file():
        return {}
    if path.suffix == ".json":
        values = parse_json(read_text(path), str(path))
    elif path.suffix == ".yaml":
        values = parse_yaml(read_bytes(path), str(path))
    else:
        try:
            values = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}") from error
    return values if isinstance(values, dict) else {}


def declared_patterns(root: Path) -> list[str]:
    """The workspace globs that the project declares for npm, yarn, pnpm or uv."""
    node = manifest(root / "package.json").get("workspaces")
    uv = section(section(manifest(root / "pyproject.toml"), "tool"), "uv")
    lists = (
        node.get("packages") if isinstance(node, dict) else node,
        manifest(root / "pnpm-workspace.yaml").get("packages"),
        section(uv, "workspace").get("members"),
    )
    patterns = [str(each) for listed in lists if isinstance(listed, list) for each in listed]
    return [pattern for pattern in patterns if stays_inside(pattern)]


def stays_inside(relative: str) -> bool:
    path = PureWindowsPath(relative)  # it knows both separators
    return not path.anchor and ".." not in path.parts


def find_workspaces(root: Path, patterns: Sequence[str]) -> tuple[str, ...]:
    excluded = [pattern[1:].removesuffix("/**") for pattern in patterns if pattern.startswith("!")]
    folders = {
        folder.relative_to(root).as_posix()
        for pattern in patterns
        if stays_inside(pattern)
        for folder in _expand(root, PureWindowsPath(pattern).parts)
        if folder != root and any((folder / name).is_file() for name in _MANIFESTS)
    }
    return tuple(sorted(folder for folder in folders if not matches(folder, excluded)))


def _expand(root: Path, parts: Sequence[str]) -> list[Path]:
    """Like `glob`, but it never walks through node_modules."""
    folders = [root]
    for part in parts:
        if part == "**":
            level = folders
            for _ in range(_DEEPEST):
                level = _children(level, "*")
                folders = folders + level
        else:
            folders = _children(folders, part.replace("**", "*"))
    return folders


def _children(folders: list[Path], pattern: str) -> list[Path]:
    return [
        child
        for folder in folders
        for child in folder.glob(pattern)
        if child.is_dir() and child.name != "node_modules" and not child.name.startswith(".")
    ]


def package_name(folder: Path) -> str:
    project = manifest(folder / "package.json") or section(
        manifest(folder / "pyproject.toml"), "project"
    )
    return str(project.get("name", ""))


def locate_workspace(root: Path, workspaces: Sequence[str], name: str) -> str | None:
    """The folder of a workspace, which a config may name by its path, package or folder name."""
    if not stays_inside(name):
        return None
    path = "/".join(PureWindowsPath(name).parts)
    if (root / path).is_dir():
        return path
    named = [folder for folder in workspaces if package_name(root / folder) == name]
    named = named or [folder for folder in workspaces if Path(folder).name == name]
    return named[0] if len(named) == 1 else None


_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn"}
_TYPE_CHECK_SCRIPTS = ("typecheck", "type-check", "check-types", "check:types")
_PYTHON_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "requirements.txt")
_PYTHON_TESTS = ("test_*.py", "test*/*.py", "test*/*/*.py")
_WEB_FRAMEWORKS = {"vite", "next", "nuxt", "astro", "react-scripts", "@angular/core", "parcel"}
_WEB_FRAMEWORKS |= {"webpack-dev-server", "express", "fastify"}
_PAGES = ("index.html", "public/index.html")
# These take their port from a flag, and not from $PORT.
_NEEDS_PORT_FLAG = re.compile(
    r"(?:^|\s)(?:vite|astro|ng serve|webpack serve|webpack-dev-server|parcel|next)\b[^&|;]*$"
)
_OWN_PORT = re.compile(r"(?:--port[ =]|\s-p |\bPORT=)(\d{2,5})\b")


def detect(root: Path, workspaces: Sequence[str]) -> Values:
    found = {
        "quality_checks": _checks(root, workspaces),
        "dev_server": _dev_server(root, workspaces),
        "shared_paths": _shared_workspaces(root, workspaces),
    }
    return {key: value for key, value in found.items() if value}


def _checks(root: Path, workspaces: Sequence[str]) -> Values:
    """A check runs in each workspace that has it, else at the top. Tests prefer the top."""
    top = _commands(root, "")
    inner = {folder: _commands(root, folder) for folder in workspaces}
    covered = {kind for commands in inner.values() for kind in commands} - {TESTS}
    checks: Values = {kind: {"command": top[kind]} for kind in top if kind not in covered}
    if "eslint" in top:  # its config also covers the workspaces without one of their own
        checks["eslint"] = {"command": top["eslint"]}
    for folder, commands in inner.items():
        for kind, command in commands.items():
            if not (kind == TESTS and TESTS in top):
                checks[f"{kind}:{folder}"] = {"command": command, "workspace": folder}
    return checks


def _commands(root: Path, workspace: str) -> dict[str, str]:
    return _python_commands(root, workspace) | _node_commands(root, root / workspace)


def _python_commands(root: Path, workspace: str) -> dict[str, str]:
    folder = root / workspace
    is_plain = _has(folder, "*.py") and not _has(folder, "package.json")
    if not (is_plain or _has(folder, *_PYTHON_MARKS, *_PYTHON_TESTS)):
        return {}
    tools = section(manifest(folder / "pyproject.toml"), "tool")
    commands = {TESTS: "python -m pytest"}
    if "ruff" in tools or _has(folder, "ruff.toml", ".ruff.toml"):
        commands["ruff"] = "ruff check --no-fix --no-cache --output-format concise ."
    wants_mypy = "mypy" in tools or _has(folder, "mypy.ini", ".mypy.ini")
    if wants_mypy and shutil.which("mypy", path=search_path(root, root, workspace)):
        has_targets = section(tools, "mypy").keys() & {"files", "packages", "modules"}
        commands["mypy"] = "mypy" if has_targets else "mypy ."
    return commands


def _node_commands(root: Path, folder: Path) -> dict[str, str]:
    if not (package := manifest(folder / "package.json")):
        return {}
    scripts, run, commands = _scripts(package), f"{_package_manager(root)} run", {}
    if script := next(filter(scripts.__contains__, _TYPE_CHECK_SCRIPTS), None):
        commands["typescript"] = f"{run} {script}"
    elif (settings := folder / "tsconfig.json").is_file():
        # Only a build follows references, and one with --noEmit may refuse to check anything.
        has_references = '"references"' in read_text(settings)
        commands["typescript"] = "tsc --build" if has_references else "tsc --noEmit"
    if _has(folder, "eslint.config.*", ".eslintrc*") or "eslintConfig" in package:
        commands["eslint"] = "eslint ."  # a `lint` script may rewrite files, or refuse warnings
    if "test" in scripts and "no test specified" not in scripts["test"]:
        commands[TESTS] = f"{run} test"
    return commands


def _has(folder: Path, *patterns: str) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def _scripts(package: Values) -> dict[str, str]:
    scripts = package.get("scripts")
    return {name: str(line) for name, line in scripts.items()} if isinstance(scripts, dict) else {}


def _dependencies(package: Values) -> set[str]:
    lists = (package.get("dependencies"), package.get("devDependencies"))
    return {name for listed in lists if isinstance(listed, dict) for name in listed}


def _package_manager(root: Path) -> str:
    named = str(manifest(root / "package.json").get("packageManager", "")).partition("@")[0]
    if named in ("npm", "pnpm", "yarn"):
        return named
    return next((name for file, name in _LOCK_FILES.items() if (root / file).exists()), "npm")


def _dev_server(root: Path, workspaces: Sequence[str]) -> Values:
    """The dev server of the first web app. Workspaces such as `web` and `app` are tried first."""
    likely = sorted(workspaces, key=lambda each: Path(each).name not in ("web", "app", "frontend"))
    for workspace in (*likely, ""):
        if server := server_of(root, workspace, only_web=True):
            return server
    return {}


def server_of(root: Path, workspace: str, *, only_web: bool = False) -> Values:
    package = manifest(root / workspace / "package.json")
    scripts = _scripts(package)
    script = next(filter(scripts.__contains__, ("dev", "start", "serve")), None)
    is_web = _dependencies(package) & _WEB_FRAMEWORKS or _has(root / workspace, *_PAGES)
    if not script or (only_web and (not is_web or re.search(r"\bbuild\b", scripts[script]))):
        return {}
    manager = _package_manager(root)
    server: Values = {"command": f"{manager} run {script}"}
    if _NEEDS_PORT_FLAG.search(scripts[script]) and not _OWN_PORT.search(scripts[script]):
        server["command"] += f"{' --' if manager == 'npm' else ''} --port {{port}}"
    elif port := _OWN_PORT.search(scripts[script]):
        server["port"] = int(port[1])
    return server | ({"workspace": workspace} if workspace else {})


def _shared_workspaces(root: Path, workspaces: Sequence[str]) -> list[str]:
    """The workspaces that several others depend on."""
    packages = {folder: manifest(root / folder / "package.json") for folder in workspaces}
    users = Counter(name for package in packages.values() for name in _dependencies(package))
    return [f"{folder}/" for folder, each in packages.items() if users[str(each.get("name"))] > 1]
