"""Jinja, set up once for reports and prompts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import (
    Environment,
    FileSystemBytecodeCache,
    FileSystemLoader,
    StrictUndefined,
    select_autoescape,
)


def environment(folder: Path, **filters: Callable[..., Any]) -> Environment:
    """Templates named `*.html.j2` escape what they are given."""
    jinja = Environment(
        loader=FileSystemLoader(folder),
        autoescape=select_autoescape(["html.j2"]),
        bytecode_cache=FileSystemBytecodeCache(),  # compiling costs more than a small review
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters.update(filters)
    return jinja
