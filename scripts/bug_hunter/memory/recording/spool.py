"""Opting in, and the folder where ordinary pytest runs wait until the memory stores them."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bug_hunter.core.errors import InputError
from bug_hunter.core.files import write_text
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.languages.facts import digest
from bug_hunter.memory.checkouts import origin_of
from bug_hunter.memory.events import safe_ids
from bug_hunter.redaction import redact_many
from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing.results import Frame, Origin, TestResult, TestRun

MARKER = "record"
FORMAT = 1
_RUN_FIELDS = ("id", "started", "exit_status", "problem", "sources")


def opt_in(root: Path) -> None:
    write_text(state_dir(root) / MARKER, "While this file exists, pytest runs are recorded.\n")


def opt_out(root: Path) -> None:
    (state_path(root) / MARKER).unlink(missing_ok=True)


def is_opted_in(root: Path) -> bool:
    return (state_path(root) / MARKER).is_file()


def deposit(root: Path, run: TestRun, loaded: Iterable[str]) -> None:
    """Leave a run for the memory, whole or not at all. Parallel runs share no file."""
    _write(root, replace(run, sources=_hashes(root.resolve(), run, loaded)))


def rescue(root: Path, run: TestRun, hashes: Mapping[str, str]) -> bool:
    """Keep a run that the store has no room for. The cache is deleted if that makes room."""
    run = replace(run, sources=hashes)
    with suppress(InputError, OSError):
        _write(root, run)
        return True
    shutil.rmtree(state_path(root) / "cache", ignore_errors=True)
    with suppress(InputError, OSError):
        _write(root, run)
        return True
    return False


def _write(root: Path, run: TestRun) -> None:
    document = _encode(replace(run, origin=origin_of(root)))
    name = f"{int(run.started * 1000):015}-{run.id}.json"
    write_text(state_dir(root) / "spool" / name, json.dumps(document, separators=(",", ":")))


def waiting(root: Path) -> list[Path]:
    return sorted((state_path(root) / "spool").glob("*.json"))


def pending_runs(root: Path) -> Iterator[TestRun]:
    """The waiting runs, oldest first. Each is deleted when the caller asks for the next one."""
    for file in waiting(root):
        try:
            run = _decode(json.loads(file.read_bytes()))
        except FileNotFoundError:  # Another process has stored it.
            continue
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"cannot read the recorded run {file}: {error}",
                remedy="Upgrade bug-hunter if a newer one wrote it; otherwise delete the file.",
            ) from error
        yield run
        file.unlink(missing_ok=True)


def _hashes(root: Path, run: TestRun, loaded: Iterable[str]) -> dict[str, str]:
    named = {file for r in run.results for file in (r.file, *r.lines, *(f.file for f in r.frames))}
    contents = {file: read_inside(root, file) for file in sorted(named.union(loaded))}
    return {file: digest(content) for file, content in contents.items() if content is not None}


def _encode(run: TestRun) -> dict[str, Any]:
    ids = safe_ids([result.id for result in run.results])
    rows = [
        [ids[r.id], r.outcome, r.message, r.frames, r.file, {f: [*n] for f, n in r.lines.items()}]
        for r in run.results
    ]
    fields = {name: getattr(run, name) for name in _RUN_FIELDS}
    fields |= {"environment": run.environment, "origin": run.origin}
    marks = {
        ids[r.id]: [r.copies, redact_many([*r.place])]
        for r in run.results
        if r.place or r.copies > 1
    }
    return {"format": FORMAT, **fields, "results": rows, "namesakes": marks}


def _decode(document: dict[str, Any]) -> TestRun:
    if document["format"] != FORMAT:
        raise ValueError(f"its format is {document['format']}, not {FORMAT}")
    results = [
        TestResult(
            test,
            outcome,
            message,
            tuple(Frame(*frame) for frame in frames),
            file,
            {name: frozenset(numbers) for name, numbers in dict(lines).items()},
        )
        for test, outcome, message, frames, file, lines in document["results"]
    ]
    fields = {name: document[name] for name in _RUN_FIELDS}
    for index, result in enumerate(results):
        if marks := document.get("namesakes", {}).get(result.id):
            results[index] = replace(result, copies=marks[0], place=tuple(marks[1]))
    fields["origin"] = Origin(*document["origin"]) if "origin" in document else None
    return TestRun(results=results, environment=document.get("environment", ""), **fields)
