"""A broken use, and the finding that reports it."""

from collections.abc import Iterable
from typing import NamedTuple

from bug_hunter.core.contracts import Finding, Severity
from bug_hunter.languages.facts import Site

AGENT = "graph"
_MOST_LINES_LISTED = 8


class Rule(NamedTuple):
    id: str
    confidence: float


REMOVED_SYMBOL = Rule("removed-symbol", 0.95)
REMOVED_MODULE = Rule("removed-module", 0.95)
CHANGED_SIGNATURE = Rule("changed-signature", 0.95)
REORDERED_PARAMETERS = Rule("reordered-parameters", 0.8)
UNAWAITED_CALL = Rule("unawaited-call", 0.9)
RULES = (REMOVED_SYMBOL, REMOVED_MODULE, CHANGED_SIGNATURE, REORDERED_PARAMETERS, UNAWAITED_CALL)


class Fault(NamedTuple):
    rule: Rule
    description: str
    severity: Severity = "major"


class Breakage(NamedTuple):
    file: str
    site: Site
    fault: Fault


def findings_of(breakages: Iterable[Breakage]) -> list[Finding]:
    """One finding for each fault in each file, at its first use."""
    groups: dict[tuple[str, Fault], list[Site]] = {}
    for file, site, fault in breakages:
        groups.setdefault((file, fault), []).append(site)
    findings = [_finding(file, fault, sites) for (file, fault), sites in groups.items()]
    return sorted(findings, key=lambda each: (each["file"], each["line"], each["description"]))


def _finding(file: str, fault: Fault, sites: list[Site]) -> Finding:
    first = min(sites, key=lambda site: (site.is_import, site.line))
    others = sorted({site.line for site in sites} - {first.line})
    listed = ", ".join(map(str, others[:_MOST_LINES_LISTED]))
    if len(others) > _MOST_LINES_LISTED:
        listed += f" and {len(others) - _MOST_LINES_LISTED} more"
    also = f" See also line{'s' * (len(others) > 1)} {listed}." if others else ""
    return {
        "file": file,
        "line": first.line,
        "type": "logic",
        "severity": "major" if any(site.is_for_types for site in sites) else fault.severity,
        "description": fault.description + also,
        "confidence": fault.rule.confidence,
        "agent": AGENT,
        "rule": fault.rule.id,
    }
