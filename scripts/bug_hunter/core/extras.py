"""A guarded import of the optional libraries, which says how to install one that is missing."""

import os
import shlex
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from bug_hunter.core.errors import InputError
from bug_hunter.core.resources import BUNDLE

# What we import from each extra of pyproject.toml.
MODULES = {
    "browser": ["playwright.sync_api"],
    "dashboard": ["plotly"],
    "encodings": ["chardet"],
    "hub": ["starlette.applications", "uvicorn"],
    "mcp": ["mcp.server.mcpserver"],
    "sheets": ["google.auth.transport.requests"],
}


def require_extra(extra: str) -> None:
    try:
        for module in MODULES[extra]:
            import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs the {extra!r} extra, which is missing or too old ({error})",
            remedy=f"Install it with:\n  {install_command(extra)}",
        ) from error


def has_extra(extra: str) -> bool:
    """Looks for its first module without importing it, which takes a second for `mcp`."""
    package, *inner = MODULES[extra][0].split(".")
    spec = find_spec(package)
    folders = (spec and spec.submodule_search_locations) or ()
    return any(Path(folder, *inner).is_dir() for folder in folders)


def install_command(extra: str) -> str:
    """For this very installation, wherever it came from. Those made by uv have no pip."""
    import tomllib

    project = tomllib.loads((BUNDLE / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    libraries, python = project["optional-dependencies"][extra], sys.executable
    has_pip = find_spec("pip") is not None
    tool = [python, "-m", "pip", "install"] if has_pip else ["uv", "pip", "install", "-p", python]
    if os.name == "nt":
        return subprocess.list2cmdline(tool) + "".join(f' "{each}"' for each in libraries)
    return shlex.join([*tool, *libraries])
