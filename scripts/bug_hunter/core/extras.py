"""Heavy libraries are extras; a command that needs one says how to get it."""

import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec

from bug_hunter.core.errors import InputError

# As in pyproject.toml. A copied skill has no metadata of its own to read them from.
EXTRAS = {
    "browser": ("playwright>=1.50",),
    "dashboard": ("plotly>=6",),
    "hub": ("starlette>=1.0", "uvicorn>=0.30"),
    "mcp": ("mcp>=2.4", "pydantic>=2.7", "typing-extensions>=4.12"),
    "sheets": ("google-auth[requests]>=2.30",),
}


def has_extra(name: str) -> bool:
    return all(map(_is_met, EXTRAS[name]))


def require_extra(name: str) -> None:
    if not has_extra(name):
        raise InputError(
            f"this needs the {name!r} extra, which is missing or too old",
            remedy=f"Install it with:\n  {install_command(name)}",
        )


def install_command(name: str) -> str:
    """For this very installation, wherever it came from. Those made by uv have no pip."""
    python = sys.executable
    has_pip = find_spec("pip") is not None
    tool = [python, "-m", "pip", "install"] if has_pip else ["uv", "pip", "install", "-p", python]
    if os.name == "nt":
        return subprocess.list2cmdline(tool) + "".join(f' "{each}"' for each in EXTRAS[name])
    return shlex.join([*tool, *EXTRAS[name]])


def _is_met(requirement: str) -> bool:
    from importlib.metadata import PackageNotFoundError, version

    name, _, oldest = requirement.partition(">=")
    try:
        return _numbers(version(name.partition("[")[0])) >= _numbers(oldest)
    except PackageNotFoundError:
        return False


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
