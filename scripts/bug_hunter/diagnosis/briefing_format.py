"""The format of the briefing file. Every hook loads this module, so keep its imports few."""

from pathlib import Path
from typing import NotRequired, TypedDict

from bug_hunter.core.digests import digest

FILE_NAME = "briefing.json"
FORMAT = 1
LIKELY = 0.6  # From this confidence, a suspect is called the likely cause.


class Span(TypedDict):
    node: str
    file: str
    start: int
    end: int


class Lead(TypedDict):
    """The best suspect for some failing tests."""

    cause: str
    confidence: NotRequired[float | None]  # Earlier releases stored none.
    line: int
    code: str
    reasons: list[str]
    runners_up: list[str]
    tests: list[str]
    test_count: int
    message: str
    failed_at: float
    passed_at: float
    rules: list[str]  # the experience rules that apply
    symptoms: list[Span]  # where the failure shows, if the cause is hidden elsewhere
    files: dict[str, str]  # The cause is valid while these files keep these hashes.


class Briefing(TypedDict):
    format: int
    seal: str
    leads: list[Lead]


def seal_of(state: Path) -> str:
    """Ties a briefing to its folder on this disk, so that one from a clone is ignored."""
    return f"{state.resolve()}:{state.stat().st_ino}"


def hash_of(file: Path) -> str:
    return digest(file.read_bytes()) if file.is_file() else ""
