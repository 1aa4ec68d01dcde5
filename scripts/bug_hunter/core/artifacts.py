"""Loading and saving JSON artifacts."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bug_hunter.core import json_text, schemas
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, source_name, write_bytes

SCHEMA_VERSION = "1.0"


def parse_json(text: str, name: str) -> Any:
    if not text.strip():
        raise InputError(f"{name} is empty", remedy="Run the step that writes it again.")
    try:
        return json_text.loads(text)
    except json_text.JsonError as error:
        byte = re.search(r" \(byte (\d+)\)$", problem := str(error))
        before = text.encode(errors="replace")[: int(byte[1]) if byte else None]
        lines = before.decode(errors="ignore").split("\n")
        is_placed = byte or "truncated" in problem
        place = f":{len(lines)}:{len(lines[-1]) + 1}" if is_placed else ""
        problem = problem[: byte.start()] if byte else problem
        raise InputError(f"{name}{place}: not valid JSON: {problem}") from error


def check_version(data: object, name: str) -> None:
    """Later minor versions only add fields; another major version is refused."""
    version = str(data.get("schema_version", SCHEMA_VERSION)) if isinstance(data, dict) else "1"
    if version.partition(".")[0] != SCHEMA_VERSION.partition(".")[0]:
        raise InputError(
            f"{name} has schema_version {version[:20]}, and this release reads {SCHEMA_VERSION}",
            remedy="Upgrade bug-hunter.",
        )


def read_json(source: Path | None) -> Any:
    """A JSON file of a version that this release reads. None is standard input."""
    data = parse_json(read_text(source), source_name(source))
    check_version(data, source_name(source))
    return data


def load(source: Path | None, schema: str) -> Any:
    """An artifact, checked against its contract."""
    schemas.require(data := read_json(source), schema, source_name(source))
    return data


def save(target: Path | None, artifact: Mapping[str, object]) -> None:
    """Write an artifact atomically, or to standard output for None."""
    stamped = {"schema_version": SCHEMA_VERSION, **artifact}
    write_bytes(target, json_text.pretty(stamped))
