"""Put the findings that describe one bug into one bucket."""

from bug_hunter.core.contracts import Bucket, Buckets, Finding, Findings, context_of
from bug_hunter.findings.clustering import Limits, cluster

SIM_THRESHOLD = 0.88
SAME_TYPE_THRESHOLD = 0.35
LINE_WINDOW = 3


def semantic_bucket(
    findings: Findings,
    *,
    sim_threshold: float = SIM_THRESHOLD,
    same_type_threshold: float = SAME_TYPE_THRESHOLD,
    line_window: int = LINE_WINDOW,
) -> Buckets:
    limits = Limits.of(sim_threshold, same_type_threshold, line_window)
    groups = cluster(findings["findings"], limits)
    buckets = [_bucket(number, group) for number, group in enumerate(groups, start=1)]
    return {**context_of(findings), "buckets": buckets}


def _bucket(number: int, findings: list[Finding]) -> Bucket:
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
