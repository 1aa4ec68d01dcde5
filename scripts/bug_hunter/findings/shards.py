"""Merges the reviewer records and costs of a review's shards, and finds missing shards."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bug_hunter.core import json_text
from bug_hunter.core.contracts import Finding, ReviewerRecord, RunContext, ShardMark, Spent


def merged_records(records: Iterable[ReviewerRecord]) -> list[ReviewerRecord]:
    """Records that differ only in their files become one."""
    merged: dict[tuple[bool, bytes], ReviewerRecord] = {}
    for record in records:
        rest = json_text.dumps({**record, "files": None}, sort_keys=True)
        first = merged.setdefault(("files" in record, rest), record)
        if first.get("files") != record.get("files"):
            first["files"] = sorted({*first["files"], *record["files"]})
    return list(merged.values())


def missing_shards(marks: Sequence[ShardMark]) -> Iterator[ReviewerRecord]:
    """Shards are counted for each plan, since another plan covers other files."""
    present = defaultdict(set)
    for mark in marks:
        present[mark["plan"], mark["total"]].add(mark["number"])
    detail = "its findings were not given"
    if len(present) > 1:
        detail += "; those given are of different changes, settings or numbers of shards"
    for (_, total), numbers in sorted(present.items()):
        for number in sorted(set(range(1, total + 1)) - numbers):
            yield {"name": f"shard {number}/{total}", "status": "missing", "detail": detail}


def add_spent(run: RunContext, more: Spent | None) -> None:
    if more is None or (spent := run.setdefault("spent", more)) is more:
        return
    mine, theirs = spent["cost"], more["cost"]
    run["spent"] = {
        "calls": spent["calls"] + more["calls"],
        "cached": spent["cached"] + more["cached"],
        "input_tokens": spent["input_tokens"] + more["input_tokens"],
        "output_tokens": spent["output_tokens"] + more["output_tokens"],
        "cost": None if mine is None or theirs is None else round(mine + theirs, 6),
        "seconds": round(spent["seconds"] + more["seconds"], 2),
    }


def claims_of(findings: Iterable[Finding]) -> list[str]:
    """Digests of the findings, by which a debate's ruling names them."""
    claims = ([f["agent"], f["file"], f["line"], f["severity"], f["description"]] for f in findings)
    return sorted(hashlib.sha256(json_text.dumps(claim)).hexdigest()[:16] for claim in claims)
