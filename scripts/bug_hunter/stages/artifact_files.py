"""How each kind of artifact is read from a file and written to one."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """The functions are imported when they are used, so that a script loads only its own."""

    title: str
    reader: str | None
    writer: str = "core.artifacts:save"


KINDS = {
    "diff": Kind("a diff", "change.diff:read_diff", "core.files:write_bytes"),
    "redacted": Kind("a redacted diff", "change.diff:read_diff", "core.files:write_bytes"),
    "passes": Kind("shuffled passes", "change.passes:load_passes", "change.passes:save_passes"),
    "raw": Kind("raw findings", "findings.reading:read_raw"),
    "findings": Kind("validated findings", "findings.loading:load_findings"),
    "buckets": Kind("buckets", "findings.loading:load_buckets"),
    "verdict": Kind("a verdict", "findings.loading:load_verdict"),
    "candidates": Kind("debate candidates", None),
    "report": Kind("a report", None, "core.files:write_text"),
}


def load(kind: str, source: Path | None) -> Any:
    """None is standard input."""
    return resolve_name(f"bug_hunter.{KINDS[kind].reader}")(source)


def save(kind: str, target: Path | None, artifact: object) -> None:
    """None is standard output."""
    resolve_name(f"bug_hunter.{KINDS[kind].writer}")(target, artifact)
