"""Reading scanners' reports: SARIF, rdjson and Semgrep's own JSON."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from bug_hunter.core.contracts import FINDING_TYPES, SEVERITIES
from bug_hunter.findings.normalise import type_named_in
from bug_hunter.findings.paths import is_absolute, tidy

Json = dict[str, Any]

NO_FILE = "(no file)"
_CONFIDENCE = 0.8
_CONFIDENCE_BY_PRECISION = {"very-high": 0.95, "high": 0.9, "medium": 0.75, "low": 0.55}
_CRITICAL_CVSS, _MAJOR_CVSS = 9.0, 4.0
_GRADES = {
    **dict.fromkeys(("critical", "blocker", "fatal"), "critical"),
    **dict.fromkeys(("high", "medium", "moderate", "major", "error"), "major"),
    **dict.fromkeys(("low", "minor", "info", "note", "warning"), "minor"),
}
_GRADE_PROPERTIES = ("security-severity", "severity", "issue_severity", "problem.severity")
_GRADE_TAGS = ("CRITICAL", "HIGH", "MEDIUM", "LOW")  # as Trivy and gosec write them
_SEMGREP = r"(?i)semgrep|opengrep"


class Place(NamedTuple):
    path: str
    lines: range | None  # None: the file as a whole


class Result(NamedTuple):
    finding: Json  # without its place
    places: list[Place]  # where it is reported, then the code that leads there
    is_silenced: bool = False  # by a comment in the code


class Scan(NamedTuple):
    name: str
    results: list[Result]
    files: list[str]  # the files that it lists as scanned
    rules: list[str]  # the rules that it lists as run
    succeeded: bool = True


def scans_in(report: Json) -> list[Scan]:
    if "runs" in report:
        return list(map(_sarif_scan, report["runs"]))
    return [_semgrep_scan(report)] if "results" in report else _rdjson_scans(report)


def _sarif_scan(run: Json) -> Scan:
    tool = run["tool"]
    components = [tool["driver"], *tool.get("extensions", [])]
    rules = {rule["id"]: rule for part in components for rule in part.get("rules") or []}
    results = [
        Result(
            _sarif_finding(each, run, rules), _sarif_places(each, run), bool(_suppressions(each))
        )
        for each in filter(_is_open, run.get("results") or [])
    ]
    files = [_sarif_path(each.get("location", {}), run) for each in run.get("artifacts") or []]
    # SARIF says "found nothing" with an empty list, and "did not run" with none.
    succeeded = run.get("results") is not None and all(
        call.get("executionSuccessful", True) for call in run.get("invocations", [])
    )
    return Scan(tool["driver"]["name"], results, files, list(rules), succeeded)


def _is_open(result: Json) -> bool:
    return (
        result.get("kind", "fail") in ("fail", "open", "review")
        and result.get("baselineState") not in ("absent", "unchanged")
        and all(each.get("kind") == "inSource" for each in _suppressions(result))
    )


def _suppressions(result: Json) -> list[Json]:
    given = result.get("suppressions") or []
    return [each for each in given if each.get("status", "accepted") == "accepted"]


def _sarif_finding(result: Json, run: Json, rules: dict[str, Json]) -> Json:
    driver = run["tool"]["driver"]
    rule_id = result.get("ruleId") or result.get("rule", {}).get("id")
    if rule_id is None and result.get("ruleIndex", -1) >= 0:
        rule_id = driver["rules"][result["ruleIndex"]]["id"]
    rule = rules.get(rule_id or "", {})
    properties = (rule.get("properties") or {}) | (result.get("properties") or {})
    tags = properties.get("tags") or []
    grades = [properties[key] for key in _GRADE_PROPERTIES if properties.get(key)]
    grades += [tag for tag in tags if tag.upper() in _GRADE_TAGS]
    level = result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning")
    # Semgrep writes CRITICAL and HIGH alike, as a rule of level error. Assume the worse.
    is_ungraded = not (grades or result.get("level"))
    if is_ungraded and level == "error" and re.match(_SEMGREP, driver["name"]):
        level = "critical"
    labels = [*tags, rule_id or "", rule.get("name", "")]
    return {
        "type": "security" if properties.get("security-severity") else _type_from(labels),
        "severity": _worst([level, *grades]),
        "description": _sarif_message(result.get("message", {}), rule),
        "confidence": _CONFIDENCE_BY_PRECISION.get(properties.get("precision", ""), _CONFIDENCE),
        "fix_code": _sarif_fix(result),
    } | ({"rule": rule_id} if rule_id else {})


def _sarif_places(result: Json, run: Json) -> list[Place]:
    steps = (
        step.get("location", {})
        for flow in result.get("codeFlows") or []
        for thread in flow.get("threadFlows", [])
        for step in thread.get("locations", [])
    )
    locations = [
        *(result.get("locations") or [{}]),
        *(result.get("relatedLocations") or []),
        *steps,
    ]
    return [_sarif_place(each.get("physicalLocation", {}), run) for each in locations]


def _sarif_place(location: Json, run: Json) -> Place:
    region = location.get("region") or {}
    path = _sarif_path(location.get("artifactLocation", {}), run)
    # An empty region at the very start is what Trivy writes when it knows no line.
    if (region.get("startLine"), region.get("endLine", 1), region.get("endColumn")) == (1, 1, 1):
        return Place(path, None)
    return _place(path, region.get("startLine"), region.get("endLine"))


def _sarif_path(location: Json, run: Json) -> str:
    if "uri" not in location and location.get("index", -1) >= 0:
        location = run["artifacts"][location["index"]]["location"]
    if not (path := unquote(location.get("uri") or "")):
        return NO_FILE
    for base in _sarif_bases(location, run):
        if base and not is_absolute(tidy(path)):
            path = f"{unquote(base).rstrip('/')}/{path}"
    return path


def _sarif_bases(location: Json, run: Json) -> Iterator[str]:
    """The folders that a location is relative to, from the innermost."""
    if "uriBaseId" not in location:
        for call in run.get("invocations", [])[:1]:
            yield call.get("workingDirectory", {}).get("uri", "")
    unused = dict(run.get("originalUriBaseIds") or {})
    while location := unused.pop(location.get("uriBaseId"), {}):
        yield location.get("uri", "")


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


def _rdjson_scans(report: Json) -> list[Scan]:
    """A whole report, or one diagnostic as rdjsonl has it on each line."""
    results: dict[str, list[Result]] = {}
    for each in [report] if "location" in report else report.get("diagnostics") or []:
        results.setdefault(_rdjson_source(report | each), []).append(_rdjson_result(report | each))
    named = results or {_rdjson_source(report): []}
    return [Scan(name, found, [], []) for name, found in sorted(named.items())]


def _rdjson_source(part: Json) -> str:
    return str((part.get("source") or {}).get("name") or "rdjson")


def _rdjson_result(diagnostic: Json) -> Result:
    rule = (diagnostic.get("code") or {}).get("value")
    fixes = (suggestion.get("text", "") for suggestion in diagnostic.get("suggestions") or [])
    grade = str(diagnostic.get("severity"))  # a name, or its number in the protocol
    finding = reported(rule, "error" if grade == "1" else grade, diagnostic.get("message"))
    finding["fix_code"] = "\n".join(filter(None, fixes)) or None
    parts = [diagnostic, *(diagnostic.get("related_locations") or [])]
    return Result(finding, [_rdjson_place(part.get("location") or {}) for part in parts])


def reported(rule: str | None, grade: str, message: str | None) -> Json:
    """The finding of a tool that gives no more than this."""
    return {
        "type": _type_from([rule or ""]),
        "severity": _worst([grade]),
        "description": message,
        "confidence": _CONFIDENCE,
    } | ({"rule": rule} if rule else {})


def _rdjson_place(location: Json) -> Place:
    span = location.get("range") or {}
    first, last = ((span.get(end) or {}).get("line") for end in ("start", "end"))
    return _place(location.get("path") or NO_FILE, first, last)


def _semgrep_scan(report: Json) -> Scan:
    succeeded = not any(each.get("level") == "error" for each in report["errors"])
    results = list(map(_semgrep_result, report["results"]))
    return Scan("Semgrep", results, report["paths"]["scanned"], [], succeeded)


def _semgrep_result(match: Json) -> Result:
    extra = match["extra"]
    about = extra.get("metadata") or {}
    finding = {
        "type": _type_from([str(about.get("category", "")), match["check_id"]]),
        "severity": _worst([extra["severity"], about.get("security-severity")]),
        "description": extra["message"],
        "confidence": _CONFIDENCE_BY_PRECISION["very-high"],  # as in its SARIF
        "fix_code": extra.get("fix"),
        "rule": match["check_id"],
    }
    place = _place(match["path"], match["start"]["line"], match["end"]["line"])
    return Result(finding, [place], bool(extra.get("is_ignored")))


def _place(path: str, first: int | None, last: int | None) -> Place:
    if not first or int(first) < 1:
        return Place(path, None)
    return Place(path, range(int(first), max(int(first), int(last or 0)) + 1))


def _type_from(labels: list[str]) -> str:
    named = {type_named_in(label) for label in labels}
    return next((kind for kind in FINDING_TYPES if kind in named), "logic")


def _worst(grades: list[object]) -> str:
    named = set(map(_severity, grades))
    return next(severity for severity in SEVERITIES if severity in named)


def _severity(grade: object) -> str:
    """Scanners grade with a word or with a CVSS score, even in one and the same property."""
    try:
        score = float(str(grade))
    except ValueError:
        return _GRADES.get(str(grade).strip().lower(), "minor")
    return "critical" if score >= _CRITICAL_CVSS else "major" if score >= _MAJOR_CVSS else "minor"
