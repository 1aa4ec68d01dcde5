"""SARIF and rdjson as findings, so that any scanner can join the vote."""

import re
from typing import Any
from urllib.parse import unquote

from bug_hunter.core.contracts import FINDING_TYPES
from bug_hunter.core.findings.normalise import type_named_in

Json = dict[str, Any]

_CONFIDENCE = 0.8
_CONFIDENCE_BY_PRECISION = {"very-high": 0.95, "high": 0.9, "medium": 0.75, "low": 0.55}
_CRITICAL_CVSS, _MAJOR_CVSS = 9.0, 4.0


def from_sarif(log: Json) -> Json:
    findings, reviewers = [], []
    for run in log["runs"]:
        tool = run["tool"]
        name = tool["driver"]["name"]
        components = [tool["driver"], *tool.get("extensions", [])]
        rules = {rule["id"]: rule for part in components for rule in part.get("rules") or []}
        results = filter(_is_open, run.get("results") or [])
        findings += [_sarif_finding(result, run, rules) | {"agent": name} for result in results]
        # SARIF says "found nothing" with an empty list, and "did not run" with none.
        succeeded = run.get("results") is not None and all(
            call.get("executionSuccessful", True) for call in run.get("invocations", [])
        )
        reviewers.append(
            {"name": name, "kind": "analyzer", "status": "ok" if succeeded else "failed"}
        )
    return {"findings": findings, "reviewers": reviewers}


def _is_open(result: Json) -> bool:
    suppressions = result.get("suppressions") or []
    return (
        result.get("kind", "fail") in ("fail", "open", "review")
        and result.get("baselineState") not in ("absent", "unchanged")
        and not any(each.get("status", "accepted") == "accepted" for each in suppressions)
    )


def _sarif_finding(result: Json, run: Json, rules: dict[str, Json]) -> Json:
    rule_id = result.get("ruleId") or result.get("rule", {}).get("id")
    if rule_id is None and result.get("ruleIndex", -1) >= 0:
        rule_id = run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"]
    rule = rules.get(rule_id or "", {})
    properties = rule.get("properties", {}) | result.get("properties", {})
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    region = place.get("region", {})
    level = result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning")
    cvss = float(properties.get("security-severity", 0))
    labels = [*properties.get("tags", []), rule_id or "", rule.get("name", "")]
    return {
        "file": _sarif_path(place.get("artifactLocation", {}), run),
        "line": region.get("startLine", 1),
        "end_line": region.get("endLine"),
        "type": "security" if cvss else _type_from(labels),
        "severity": _severity(cvss, is_error=level == "error"),
        "description": _sarif_message(result.get("message", {}), rule),
        "confidence": _CONFIDENCE_BY_PRECISION.get(properties.get("precision"), _CONFIDENCE),
        "fix_code": _sarif_fix(result),
    } | ({"rule": rule_id} if rule_id else {})


def _sarif_path(location: Json, run: Json) -> str | None:
    if "uri" not in location and location.get("index", -1) >= 0:
        location = run["artifacts"][location["index"]]["location"]
    if "uri" not in location:
        return None
    base = run.get("originalUriBaseIds", {}).get(location.get("uriBaseId"), {}).get("uri", "")
    # An absolute base is the checkout of the machine that scanned; a relative one is a subfolder.
    return unquote(location["uri"] if ":" in base else base + location["uri"])


def _sarif_message(message: Json, rule: Json) -> str:
    stored = rule.get("messageStrings", {}).get(message.get("id"), rule.get("shortDescription", {}))
    text = message.get("text") or message.get("markdown") or stored.get("text", "")
    arguments = dict(enumerate(message.get("arguments", [])))
    return re.sub(r"\{(\d+)\}", lambda slot: str(arguments.get(int(slot[1]), slot[0])), text)


def _sarif_fix(result: Json) -> str | None:
    inserted = (
        replacement.get("insertedContent", {}).get("text", "")
        for fix in (result.get("fixes") or [])[:1]
        for change in fix.get("artifactChanges", [])
        for replacement in change.get("replacements", [])
    )
    return "\n".join(filter(None, inserted)) or None


def from_rdjson(report: Json) -> Json:
    """A whole report, or one diagnostic as rdjsonl has it on each line."""
    diagnostics = [report] if "location" in report else report.get("diagnostics") or []
    findings = [_rdjson_finding(report | diagnostic) for diagnostic in diagnostics]
    names = sorted({finding["agent"] for finding in findings} or {_rdjson_source(report)})
    reviewers = [{"name": name, "kind": "analyzer", "status": "ok"} for name in names]
    return {"findings": findings, "reviewers": reviewers}


def _rdjson_source(part: Json) -> str:
    return str((part.get("source") or {}).get("name") or "rdjson")


def _rdjson_finding(diagnostic: Json) -> Json:
    location = diagnostic.get("location", {})
    span = location.get("range") or {}
    rule = (diagnostic.get("code") or {}).get("value")
    fixes = (suggestion.get("text", "") for suggestion in diagnostic.get("suggestions") or [])
    return {
        "file": location.get("path"),
        "line": span.get("start", {}).get("line") or 1,
        "end_line": (span.get("end") or {}).get("line") or None,
        "type": _type_from([rule or ""]),
        "severity": _severity(
            0, is_error=str(diagnostic.get("severity")).upper() in ("ERROR", "1")
        ),
        "description": diagnostic.get("message"),
        "confidence": _CONFIDENCE,
        "fix_code": "\n".join(filter(None, fixes)) or None,
        "agent": _rdjson_source(diagnostic),
    } | ({"rule": rule} if rule else {})


def _type_from(labels: list[str]) -> str:
    named = {type_named_in(label) for label in labels}
    return next((kind for kind in FINDING_TYPES if kind in named), "logic")


def _severity(cvss: float, *, is_error: bool) -> str:
    if cvss >= _CRITICAL_CVSS:
        return "critical"
    return "major" if cvss >= _MAJOR_CVSS or is_error else "minor"
