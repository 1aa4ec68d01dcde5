"""Pick the buckets that a debate or a person should settle."""

from collections.abc import Mapping

from bug_hunter.core.contracts import Buckets, Candidate, Candidates, Verdict, VerdictItem, ranked
from bug_hunter.findings.verdict import THRESHOLD, borderline_from, decide

LOW = borderline_from(THRESHOLD)
HIGH = THRESHOLD


def debate_picker(
    buckets: Buckets,
    *,
    low: float = LOW,
    high: float = HIGH,
    weights: Mapping[str, float] | None = None,
) -> Candidates:
    """The candidates of a vote whose threshold is `high`."""
    return candidates_of(decide(buckets, high, weights), low=low, high=high)


def candidates_of(
    verdict: Verdict, *, low: float | None = None, high: float | None = None
) -> Candidates:
    """Without bounds, borderline means just under the verdict's own threshold."""
    high = verdict["threshold"] if high is None else high
    low = borderline_from(high) if low is None else low
    items = (*verdict["accepted"], *verdict["rejected"])
    picked = ranked(item for item in items if _reason(item, low, high))
    return {"candidates": [_candidate(item, _reason(item, low, high)) for item in picked]}


def _reason(item: VerdictItem, low: float, high: float) -> str:
    outcome = item.get("outcome")
    if outcome in ("style", "dismissed"):
        return ""
    if outcome in ("outvoted", "unlocated"):
        return outcome
    if item["type_conflict"]:
        return "type_conflict"
    return "borderline_score" if low <= item["score"] < high else ""


def _candidate(item: VerdictItem, reason: str) -> Candidate:
    return {
        "bucket_id": item["bucket_id"],
        "file": item["file"],
        "line": item["line"],
        "score": item["score"],
        "type_conflict": item["type_conflict"],
        "reason": reason,
        "findings": item["findings"],
    }
