"""Where a change comes from, as the user named it."""

from pathlib import Path
from typing import NamedTuple


class Subject(NamedTuple):
    repo: Path | None = None
    base: str | None = None
    staged: bool = False
    diff_file: Path | None = None  # `-` is standard input
