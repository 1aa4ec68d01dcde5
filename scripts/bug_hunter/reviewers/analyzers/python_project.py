"""The two facts that we take from a Python project's settings. Neither can switch a rule off."""

import re
import tomllib
from typing import Any, NamedTuple

from bug_hunter.change import Change

_KNOWN_TARGETS = range(7, 15)


class PythonProject(NamedTuple):
    target: str | None = None  # the oldest supported version, as ruff names it
    builtins: tuple[str, ...] = ()


def read_project(change: Change) -> PythonProject:
    trusted = change.trusted_file
    pyproject = _table(trusted("pyproject.toml"))
    own = _table(trusted(".ruff.toml")) or _table(trusted("ruff.toml"))
    ruff = own or _lookup(pyproject, "tool", "ruff")
    # Which Pythons the project supports is a fact about the new code, so the change may alter it.
    edited = change.by_path.get("pyproject.toml")
    current = _table(edited.new_text) if edited else pyproject
    version = _lookup(current, "project", "requires-python") or _lookup(ruff, "target-version")
    minor = re.search(r"(?:[>~=]=\s*3\.|py3)(\d+)", str(version))
    names = _lookup(ruff, "builtins")
    return PythonProject(
        f"py3{minor[1]}" if minor and int(minor[1]) in _KNOWN_TARGETS else None,
        tuple(n for n in map(str, names) if n.isidentifier()) if isinstance(names, list) else (),
    )


def _table(content: bytes | None) -> dict[str, Any]:
    """A broken file states no facts. It is the project's, and must not stop the review."""
    try:
        return tomllib.loads((content or b"").decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return {}


def _lookup(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
