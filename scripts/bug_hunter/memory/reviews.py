"""Reviews, their findings, and what the user decided about them."""

import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.core.contracts import Snippet, Verdict, VerdictItem
from bug_hunter.graph import Graph, Node
from bug_hunter.graph.model import file_of
from bug_hunter.memory import sources
from bug_hunter.memory.decided import branch_key, file_key
from bug_hunter.memory.events import Event, digest
from bug_hunter.memory.project_memory import open_stored_memory
from bug_hunter.memory.store import Store, open_store
from bug_hunter.memory.world_lines import WorldLines
from bug_hunter.redaction import redact_many, redact_text

_CONTEXT_LINES = 2
_LONGEST_TEXT = 1500
_ROW_SECONDS = 1e-5  # between undated rows, so that the later row is the later decision
_LATEST_YEAR = 253e9


class Place(NamedTuple):
    """Where a finding is, in terms that survive moved lines and renames."""

    node: str
    code: str  # changes when the code that the finding is about does
    anchor: str  # tells its line from the node's other lines


class Places:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._lines: dict[str, list[str]] = {}

    def of(self, item: VerdictItem) -> Place:
        node = self._graph.node_at(item["file"], item["line"])
        lines, index = self._text(item, node)
        own = lines[index : index + 1]
        if node and node.kind != "file":
            repeats = lines[node.start - 1 : index].count("".join(own))
            return Place(node.id, node.body_hash, digest([own, repeats]).hex())
        # The rest of a file is not this finding's code.
        context = _context(lines, index)
        # Equal blocks in one file are told apart by their order.
        earlier = (n for n in range(min(index, len(lines))) if own and lines[n] == own[0])
        repeats = sum(_context(lines, n) == context for n in earlier)
        anchor = digest([own, repeats] if repeats else own or item["line"]).hex()
        return Place(item["file"], digest(context).hex(), anchor)

    def file_key(self, node: str) -> str:
        return file_key(self._lines.get(file_of(node), ()), node)

    def _text(self, item: VerdictItem, node: Node | None) -> tuple[list[str], int]:
        """Lines without their indentation, and the index of the finding's line."""
        if node is None:  # a diff was reviewed without its checkout
            snippet = item["findings"][0].get("snippet") or Snippet(start=1, lines=[])
            return [line.strip() for line in snippet["lines"]], item["line"] - snippet["start"]
        if node.file not in self._lines:
            lines = sources.file_lines(self._graph, node.file)
            self._lines[node.file] = [line.strip() for line in lines]
        return self._lines[node.file], item["line"] - 1


def _context(lines: list[str], index: int) -> list[list[str]]:
    before = list(filter(None, lines[max(0, index - _CONTEXT_LINES) : index]))
    after = list(filter(None, lines[index + 1 : index + 1 + _CONTEXT_LINES]))
    return [before, lines[index : index + 1], after]


def remember_review(verdict: Verdict, graph: Graph) -> None:
    """Record a review, and each finding on its node. The same review twice adds nothing."""
    items = [*verdict["accepted"], *verdict["rejected"]]
    buckets = {item["bucket_id"]: item["fingerprint"] for item in items}
    review_id = verdict.get("review_id") or digest(buckets).hex()
    places = Places(graph)
    placed = list(zip(items, map(places.of, items), strict=True))
    with open_stored_memory(graph, create=True) as memory, memory.store.transaction():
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
        key_of = cache(places.file_key)
        store.append(
            _finding(item, place, {**review, "file_key": key_of(place.node)}, now)
            for item, place in new
        )
        for node in filter(None, map(graph.node, {place.node for _, place in new})):
            sources.keep_source(store, graph, node)  # to know it again if it is renamed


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


def _finding(item: VerdictItem, place: Place, origin: Mapping[str, str], now: float) -> Event:
    descriptions = redact_many(list(dict.fromkeys(f["description"] for f in item["findings"])))
    data = {
        **origin,
        "bucket_id": item["bucket_id"],
        "line": item["line"],
        "body": place.code,
        "anchor": place.anchor,
        "type": item["primary_type"],
        "severity": item["severity"],
        "outcome": item["outcome"],
        "score": item["score"],
        "descriptions": [text[:_LONGEST_TEXT] for text in descriptions],
        "agents": sorted({finding.get("agent", "") for finding in item["findings"]}),
        "rules": sorted(rules_of(item)),
    }
    return Event("finding", now, place.node, item["fingerprint"], data)


def rules_of(item: VerdictItem) -> set[str]:
    return {rule for finding in item["findings"] if (rule := finding.get("rule"))}


def remember_decisions(root: Path, decisions: Iterable[Mapping[str, Any]]) -> int:
    """Put decisions on the world lines of their findings, and count those that are new.

    Rows that name no recorded finding are passed over.
    """
    now = time.time()
    with open_store(root) as store, store.transaction():
        lines, added = WorldLines(store), 0
        for index, (origin, row) in enumerate(_with_origins(decisions)):
            dated = _seconds(row.get("timestamp"))
            finding = _finding_meant(store, row, dated)
            if finding and not store.latest("decision", origin):
                node = lines.current_id(finding.node, finding.time)
                data = {
                    "status": row["status"],
                    "agent": row["agent"],
                    "reason": redact_text(row.get("reason") or "")[:_LONGEST_TEXT],
                    "fingerprint": finding.subject,
                    "finding": finding.data,
                }
                when = dated or now + index * _ROW_SECONDS
                added += store.append([Event("decision", when, node, origin, data)])
        return added


def _with_origins(rows: Iterable[Mapping[str, Any]]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each row with a name that is the same whenever it is imported again.

    An undated row is named by the rows up to it. So a file that has grown repeats nothing, and
    its old "BUG-001" is never taken for that of a later review.
    """
    so_far = ""
    for row in rows:
        so_far = digest([so_far, row]).hex()
        yield (digest(row).hex() if row.get("timestamp") else so_far), row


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
    """None for what names no moment, a bare date included."""
    if isinstance(timestamp, int | float):
        return float(timestamp) if 0 < timestamp < _LATEST_YEAR else None
    if not isinstance(timestamp, str) or ":" not in timestamp:
        return None
    try:
        return datetime.fromisoformat(timestamp).astimezone(UTC).timestamp()
    except ValueError:
        return None
