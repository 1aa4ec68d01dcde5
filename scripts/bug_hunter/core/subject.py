"""Where a change comes from, as the user named it."""

from pathlib import Path
from typing import NamedTuple


class Subject(NamedTuple):
    repo: Path | None = None
    base: str | None = None
    staged: bool = False
    diff_file: Path | None = None  # `-` is standard input
    head: str | None = None  # with `base`: the last commit of a range, whatever is checked out
    whole_files: tuple[str, ...] = ()  # to be read as if they were new
