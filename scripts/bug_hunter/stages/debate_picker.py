"""Pick the buckets that a debate or a person should settle.

They are the borderline, outvoted and unlocated ones, and those whose reviewers differ on the type.

example:
  debate_picker.py buckets.json -o debate_candidates.json
"""

from argparse import ArgumentParser

from bug_hunter.core.contracts import Buckets, Candidate, Candidates, Verdict, VerdictItem, ranked
from bug_hunter.core.errors import InputError
from bug_hunter.findings.verdict import borderline_from
from bug_hunter.stages.arguments import (
    add_fraction,
    add_subject,
    add_weights,
)
from bug_hunter.stages.review import Review


def configure(parser: ArgumentParser) -> None:
    add_fraction(parser, "--low", None, "the least score that is borderline (default: 0.5)")
    add_fraction(parser, "--high", None, "the least score that is accepted (default: 0.6)")
    add_weights(parser)
    add_subject(parser)


def run(
    buckets: Buckets, review: Review, *, low: float | None = None, high: float | None = None
) -> Candidates:
    """Both bounds follow the config's threshold, if it sets one."""
    verdict = review.results.get("verdict") or review.vote(buckets, high)
    if low is None and high is not None:
        low = borderline_from(review.settings(buckets)["threshold"])
    if low is not None and low >= verdict["threshold"]:
        raise InputError(f"--low ({low}) must be smaller than --high ({verdict['threshold']})")
    return candidates_of(verdict, low=low)


def candidates_of(verdict: Verdict, *, low: float | None = None) -> Candidates:
    """Borderline is from `low`, by default just under the threshold, up to the threshold."""
    high = verdict["threshold"]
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
