"""Writing reviews, their findings and the decisions on them to the memory."""

import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from bug_hunter.core.clock import seconds_of
from bug_hunter.core.contracts import Verdict, VerdictItem, all_items
from bug_hunter.findings.identity import Place, bug_of
from bug_hunter.graph.model import file_of
from bug_hunter.memory import sources
from bug_hunter.memory.decided import DECIDED_VIA, Places, branch_key, file_key
from bug_hunter.memory.events import Event, digest
from bug_hunter.memory.project_memory import Memory
from bug_hunter.memory.store import Store, open_store
from bug_hunter.memory.world_lines import WorldLines
from bug_hunter.redaction import redact_many, redact_text

_LONGEST_TEXT = 1500
_ROW_SECONDS = 1e-5  # between undated rows, so that the later row is the later decision


def remember_findings(verdict: Verdict, memory: Memory) -> None:
    """Record a review, and each finding on its node. The same review twice adds nothing."""
    items, graph = all_items(verdict), memory.graph
    buckets = {item["bucket_id"]: item["fingerprint"] for item in items}
    review_id = verdict.get("review_id") or digest(buckets).hex()
    places = Places(graph)
    placed = list(zip(items, map(places.of, items), strict=True))
    with memory.store.transaction():
        store, now = memory.store, memory.now
        new = [pair for pair in placed if not _is_recorded(store, review_id, *pair)]
        latest = store.latest("review")
        if not new and latest and (latest.subject, latest.data["buckets"]) == (review_id, buckets):
            return
        # A review that comes round again is the one that bare bucket ids now refer to,
        # but it counts only once.
        count = int(store.latest("review", review_id) is None)
        summary = {"buckets": buckets, **_summary(verdict)}
        store.append([Event("review", now, "", review_id, summary, count)])
        review = {"review_id": review_id, "branch": branch_key(graph.root) if new else ""}
        key_of = cache(lambda node: file_key(places.lines_of(file_of(node)), node))
        store.append(
            _finding(item, place, {**review, "file_key": key_of(place.node)}, now)
            for item, place in new
        )
        for node in filter(None, map(graph.node, {place.node for _, place in new})):
            sources.keep_source(store, graph, node)  # to recognise it after a rename


def _is_recorded(store: Store, review_id: str, item: VerdictItem, place: Place) -> bool:
    """An uncommitted edit can change a finding's code and leave the review's id as it was."""
    finding = _of_review(store.about("finding", item["fingerprint"]), review_id)
    return finding is not None and (finding.node, finding.data["body"]) == place[:2]


def _of_review(findings: list[Event], review_id: str | None) -> Event | None:
    return next((each for each in findings if each.data["review_id"] == review_id), None)


def _summary(verdict: Verdict) -> dict[str, object]:
    change = verdict.get("change")
    return {
        "threshold": verdict["threshold"],
        "accepted": len(verdict["accepted"]),
        "rejected": len(verdict["rejected"]),
        "base": change and change.get("base"),
        "head": change and change.get("head"),
    }


def _finding(item: VerdictItem, place: Place, review: Mapping[str, str], now: float) -> Event:
    bug = bug_of(item["findings"])
    data = {
        **review,
        "bucket_id": item["bucket_id"],
        "line": item["line"],
        "body": place.code,
        "anchor": place.anchor,
        "type": item["primary_type"],
        "severity": item["severity"],
        "outcome": item["outcome"],
        "score": item["score"],
        "descriptions": [text[:_LONGEST_TEXT] for text in redact_many(bug.descriptions)],
        "agents": sorted({finding.get("agent", "") for finding in item["findings"]}),
        "rules": sorted(bug.rules),
    }
    return Event("finding", now, place.node, item["fingerprint"], data)


def remember_decisions(root: Path, decisions: Iterable[Mapping[str, Any]]) -> int:
    """Put decisions on the world lines of their findings, and count those that are new.

    Rows that name no recorded finding are passed over.
    """
    now = time.time()
    with open_store(root) as store, store.transaction():
        lines, added = WorldLines(store), 0
        for index, (name, row) in enumerate(_with_stable_names(decisions)):
            dated = _seconds(row.get("timestamp"))
            finding = _finding_meant(store, row, dated)
            if finding and not store.latest("decision", name):
                node = lines.current_id(finding.node, finding.time)
                via = row.get("decided_via")
                data = {
                    "status": row["status"],
                    "agent": row["agent"],
                    "reason": redact_text(row.get("reason") or "")[:_LONGEST_TEXT],
                    "decided_via": via if via in DECIDED_VIA else "person",
                    "fingerprint": finding.subject,
                    "finding": finding.data,
                }
                when = dated or now + index * _ROW_SECONDS
                added += store.append([Event("decision", when, node, name, data)])
        return added


def _with_stable_names(
    rows: Iterable[Mapping[str, Any]],
) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each row with a name that is the same whenever it is imported again.

    An undated row is named by the rows up to it. So a file that has grown repeats nothing, and
    its old "BUG-001" is never taken for that of a later review.
    """
    so_far = ""
    for row in rows:
        # Release 0.1 named the same rows without this field.
        named = {key: value for key, value in row.items() if key != "decided_via"}
        so_far = digest([so_far, named]).hex()
        yield (digest(named).hex() if row.get("timestamp") else so_far), row


def _finding_meant(store: Store, row: Mapping[str, Any], dated: float | None) -> Event | None:
    review_id, fingerprint = row.get("review_id"), row.get("fingerprint")
    if not fingerprint:
        review = store.latest("review", review_id) if review_id else _review_before(store, dated)
        if review is None:
            return None
        review_id = review.subject
        fingerprint = review.data["buckets"].get(str(row.get("bucket_id")).strip().upper(), "")
    findings = store.about("finding", fingerprint)
    return _of_review(findings, review_id) or next(iter(findings), None)


def _review_before(store: Store, dated: float | None) -> Event | None:
    if dated is None:
        return store.latest("review")
    # Timestamps are often cut to whole seconds.
    return next(iter(store.on_node("review", "", until=dated + 1, limit=1)), None)


def _seconds(timestamp: object) -> float | None:
    """None for a bare date. A time without a zone is local, as on the clock of whoever typed it."""
    if isinstance(timestamp, int | float):
        return seconds_of(timestamp)
    if not isinstance(timestamp, str) or ":" not in timestamp:
        return None
    try:
        return datetime.fromisoformat(timestamp).astimezone(UTC).timestamp()
    except ValueError:
        return None
