"""Grouping the findings that describe one bug."""

from collections.abc import Sequence
from typing import NamedTuple

from bug_hunter.core.contracts import Finding


class Limits(NamedTuple):
    sim_threshold: float
    same_type_threshold: float
    line_window: int


def cluster(findings: Sequence[Finding], limits: Limits) -> list[list[Finding]]:
    groups: dict[tuple[str, int, str], list[Finding]] = {}
    for finding in findings:
        key = finding["file"], finding["line"], finding["description"]
        groups.setdefault(key, []).append(finding)
    return [groups[key] for key in sorted(groups)]
