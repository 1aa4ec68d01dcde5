"""Reading findings and buckets, also as Bug Hunter writes them."""

from collections.abc import Iterable
from pathlib import Path
from typing import cast

from bug_hunter.core import artifacts, schemas
from bug_hunter.core.contracts import Buckets, Finding, Findings
from bug_hunter.core.files import read_text, source_name
from bug_hunter.core.personas import LOGIC


def load_findings(source: Path | None) -> Findings:
    name = source_name(source)
    data = artifacts.parse_json(read_text(source), name)
    artifacts.check_version(data, name)
    data = {"findings": data} if isinstance(data, list) else data
    schemas.require(data, "findings", name)
    _name_reviewers(data["findings"])
    return cast(Findings, data)


def load_buckets(source: Path | None) -> Buckets:
    buckets: Buckets = artifacts.load(source, "buckets")
    _name_reviewers(finding for bucket in buckets["buckets"] for finding in bucket["findings"])
    return buckets


def _name_reviewers(findings: Iterable[Finding]) -> None:
    for finding in findings:
        finding.setdefault("agent", LOGIC.name)
