"""Heavy libraries are extras; a command that needs one says how to get it."""

from importlib.util import find_spec

from bug_hunter.core.errors import InputError

_MODULES = {
    "browser": ("playwright",),
    "dashboard": ("plotly",),
    "hub": ("starlette", "uvicorn"),
    "mcp": ("mcp",),
    "sheets": ("google", "google.auth"),
}


def require_extra(name: str) -> None:
    if not all(map(find_spec, _MODULES[name])):
        raise InputError(
            f"this needs the {name!r} extra, which is not installed",
            remedy=f'In a clone of bug-hunter, run `pip install ".[{name}]"` '
            f'or `uv tool install ".[{name}]"`.',
        )
