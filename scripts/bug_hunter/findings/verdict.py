"""Turning buckets into a verdict, in which each has a score and an outcome."""

from collections.abc import Mapping
from typing import cast

from bug_hunter.core.contracts import (
    SEVERITIES,
    Bucket,
    Buckets,
    Finding,
    Outcome,
    Severity,
    Verdict,
    VerdictItem,
    context_of,
    with_items,
)
from bug_hunter.findings.identity import fingerprints
from bug_hunter.findings.vote import SCORE_DIGITS, Tally, Voters, explain, explain_low_weights

THRESHOLD = 0.60
BORDERLINE_MARGIN = 0.10
DISPUTED: tuple[Outcome, ...] = ("borderline", "outvoted", "unlocated")


def borderline_from(threshold: float) -> float:
    return round(max(threshold - BORDERLINE_MARGIN, 0.0), SCORE_DIGITS)


def worst_severity(findings: list[Finding]) -> Severity:
    return min([finding["severity"] for finding in findings], key=SEVERITIES.index)


def bucket_of(number: int, findings: list[Finding]) -> Bucket:
    lead = findings[0]
    types = sorted({finding["type"] for finding in findings})
    return {
        "bucket_id": f"BUG-{number:03d}",
        "file": lead["file"],
        "line": lead["line"],
        "primary_type": lead["type"],
        "type_conflict": len(types) > 1,
        "types": types,
        "severities": sorted({finding["severity"] for finding in findings}),
        "evidence_count": len(findings),
        "findings": findings,
    }


def decide(buckets: Buckets, threshold: float, weights: Mapping[str, float] | None) -> Verdict:
    voters = Voters(buckets, weights)
    default_voters = Voters(buckets, None) if weights else None
    named = zip(buckets["buckets"], fingerprints(buckets["buckets"]), strict=True)
    items = (_item(bucket, name, voters, default_voters, threshold) for bucket, name in named)
    verdict = {**context_of(buckets), "threshold": threshold, "weights": voters.weights}
    return with_items(cast(Verdict, verdict), items)


def _item(
    bucket: Bucket, name: str, voters: Voters, default_voters: Voters | None, threshold: float
) -> VerdictItem:
    """`default_voters` have the default weights. They are None if `voters` have those too."""
    findings = bucket["findings"]
    tally = voters.tally(findings)
    outcome = _outcome(findings, tally, voters, threshold)
    reasons = explain(tally, outcome, threshold)
    is_dropped = outcome in ("borderline", "below_threshold")
    if default_voters and is_dropped and worst_severity(findings) == "critical":
        by_default = _outcome(findings, default_voters.tally(findings), default_voters, threshold)
        if by_default in ("accepted", "outvoted"):
            outcome, reasons[-1] = "outvoted", explain_low_weights(tally.score, threshold)
        elif by_default == "unlocated":
            outcome, reasons = by_default, explain(tally, by_default, threshold)
    item = {
        **bucket,
        "score": tally.score,
        "consensus_strength": round(tally.score * 10, 2),
        "severity": worst_severity(findings),
        "outcome": outcome,
        "disputed": outcome in DISPUTED,
        "fingerprint": name,
        "score_reasons": reasons,
        "rank_reasons": [],
    }
    return cast(VerdictItem, item)


def _outcome(findings: list[Finding], tally: Tally, voters: Voters, threshold: float) -> Outcome:
    if all(finding.get("style") for finding in findings):
        return "style"
    outcome: Outcome
    if tally.score >= threshold:
        outcome = "accepted"
    elif _critical_alone(findings, voters) >= threshold:
        outcome = "outvoted"
    elif tally.score >= borderline_from(threshold):
        outcome = "borderline"
    else:
        return "below_threshold"
    return "unlocated" if all(finding.get("unlocated") for finding in findings) else outcome


def _critical_alone(findings: list[Finding], voters: Voters) -> float:
    """What the critical findings would score with nobody silent."""
    critical = [finding for finding in findings if finding["severity"] == "critical"]
    return voters.unopposed(critical) if critical else 0.0
