"""The packages of a monorepo."""

import tomllib
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from bug_hunter.core.artifacts import parse_json
from bug_hunter.core.change.skipping import matches
from bug_hunter.core.config import parse_yaml
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes, read_text
from bug_hunter.fix.config.forms import section

_MANIFESTS = ("package.json", "pyproject.toml")
_DEEPEST = 4  # what `**` stands for


def manifest(path: Path) -> dict[str, Any]:
    """A JSON, TOML or YAML file of settings; nothing if it is missing."""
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
    """As npm, yarn, pnpm and uv have them."""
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


def locate(root: Path, workspaces: Sequence[str], name: str) -> str | None:
    """The folder that a config means by a path, a package's name or a folder's last part."""
    if not stays_inside(name):
        return None
    path = "/".join(PureWindowsPath(name).parts)
    if (root / path).is_dir():
        return path
    named = [folder for folder in workspaces if package_name(root / folder) == name]
    named = named or [folder for folder in workspaces if Path(folder).name == name]
    return named[0] if len(named) == 1 else None
