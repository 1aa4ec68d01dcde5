"""Reading findings, buckets and verdicts, also as Bug Hunter writes them."""

from collections.abc import Iterable
from pathlib import Path
from typing import cast

from bug_hunter.core import artifacts, schemas
from bug_hunter.core.contracts import (
    LOGIC,
    Buckets,
    Finding,
    Findings,
    Outcome,
    Verdict,
    VerdictItem,
    all_items,
)
from bug_hunter.core.files import source_name
from bug_hunter.findings.identity import fingerprints
from bug_hunter.findings.verdict import DISPUTED, borderline_from, worst_severity
from bug_hunter.findings.vote import conclusion


def load_findings(source: Path | None) -> Findings:
    data = artifacts.read_json(source)
    data = {"findings": data} if isinstance(data, list) else data
    schemas.require(data, "findings", source_name(source))
    _name_reviewers(data["findings"])
    return cast(Findings, data)


def load_buckets(source: Path | None) -> Buckets:
    buckets: Buckets = artifacts.load(source, "buckets")
    _name_reviewers(finding for bucket in buckets["buckets"] for finding in bucket["findings"])
    return buckets


def load_verdict(source: Path | None) -> Verdict:
    """A verdict with all our fields. Its scores, and what it accepted, stay as they are."""
    verdict: Verdict = artifacts.load(source, "verdict")
    verdict.setdefault("weights", {})
    items = all_items(verdict)
    _name_reviewers(finding for item in items for finding in item["findings"])
    for item in items:
        if "outcome" not in item:  # Bug Hunter's: it reports the most confident finding
            item["findings"].sort(key=lambda finding: -finding["confidence"])
    if not all("fingerprint" in item for item in items):
        for item, name in zip(items, fingerprints(items), strict=True):
            item.setdefault("fingerprint", name)
    for item in verdict["accepted"]:
        _complete(item, "accepted", verdict["threshold"])
    low = borderline_from(verdict["threshold"])
    for item in verdict["rejected"]:
        outcome: Outcome = "borderline" if item["score"] >= low else "below_threshold"
        _complete(item, outcome, verdict["threshold"])
    return verdict


def _complete(item: VerdictItem, outcome: Outcome, threshold: float) -> None:
    findings = item["findings"]
    item.setdefault("types", sorted({finding["type"] for finding in findings}))
    item.setdefault("severities", sorted({finding["severity"] for finding in findings}))
    item.setdefault("severity", worst_severity(findings))
    item.setdefault("outcome", outcome)
    item.setdefault("disputed", item["outcome"] in DISPUTED)
    item.setdefault("score_reasons", [f"{conclusion(outcome, item['score'], threshold)}."])
    item.setdefault("rank_reasons", [])


def _name_reviewers(findings: Iterable[Finding]) -> None:
    for finding in findings:
        finding.setdefault("agent", LOGIC.name)
