"""SARIF 2.1.0, within the rules and limits of GitHub code scanning."""

import gzip
import re
from collections import defaultdict
from urllib.parse import quote

from bug_hunter import __version__
from bug_hunter.core.terminal import plural
from bug_hunter.reports.diagnostics import TOOL, Diagnostic, as_json, diagnostics
from bug_hunter.reports.phrases import clip
from bug_hunter.reports.view import ReportView

Json = dict[str, object]

MOST_RESULTS = 25_000
MOST_GZIPPED_BYTES = 10_000_000
_LONGEST_NAME, _LONGEST_DESCRIPTION = 255, 1024
_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# GitHub shows these as critical, high and low.
_SECURITY_SEVERITIES = {"critical": "9.5", "major": "7.5", "minor": "3.0"}
_TYPES = {
    "security": "A flaw at a trust boundary, an injection or a leak.",
    "concurrency": "A race, a wrong order of locks or a step that is not atomic.",
    "performance": "Needless complexity, a blocking call or a resource held too long.",
    "logic": "A wrong result, a missed boundary or a broken error path.",
}
_HELP = "Each alert says what is wrong at its place, who reported it and, if known, how to fix it."
# Even in plain text, SARIF reads `[words](target)` as a link and `{0}` as a placeholder.
_LINK = re.compile(r"\[([^\[\]]*)\](?=\()")
_PLACEHOLDER = re.compile(r"\{\d+\}")


def render(view: ReportView) -> str:
    found = diagnostics(view)
    kept = min(len(found), MOST_RESULTS)
    while not _fits(text := as_json(_log(view, found[:kept], len(found) - kept))) and kept:
        kept = kept * 2 // 3
    return text


def _fits(text: str) -> bool:
    data = text.encode()
    return len(data) < MOST_GZIPPED_BYTES or len(gzip.compress(data, 1)) < MOST_GZIPPED_BYTES


def _log(view: ReportView, found: list[Diagnostic], left_out: int) -> Json:
    by_rule = defaultdict(list)
    for each in found:
        by_rule[clip(each.rule, _LONGEST_NAME)].append(each)
    rules = [_rule(name, by_rule[name]) for name in sorted(by_rule)]
    run = {
        "tool": {"driver": {"name": TOOL, "version": __version__, "rules": rules}},
        "invocations": [_invocation(view, left_out)],
        "results": [_result(each) for each in found],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _invocation(view: ReportView, left_out: int) -> Json:
    notices = [("error", f"This review is incomplete: {reason}") for reason in view.gate.incomplete]
    if left_out:
        notices.append(("warning", f"Left out to fit GitHub: {plural(left_out, 'finding')}."))
    notices += [
        ("note", text) for text in filter(None, [view.gate_line, view.unread_phrase, *view.remarks])
    ]
    return {
        "executionSuccessful": not view.gate.incomplete,
        "exitCode": int(view.gate.exit_code),
        "toolExecutionNotifications": [
            {"level": level, "message": _message(clip(text, _LONGEST_DESCRIPTION))}
            for level, text in notices
        ],
    }


def _rule(name: str, found: list[Diagnostic]) -> Json:
    """`found` has the worst first. GitHub takes a security severity from the rule alone."""
    worst = found[0]
    title = f"{worst.type.capitalize()} bug" + ("" if name == worst.type else f": {name}")
    properties: Json = {"tags": [worst.type]}
    if worst.type == "security" and worst.severity == found[-1].severity:
        properties["security-severity"] = _SECURITY_SEVERITIES[worst.severity]
    return {
        "id": name,
        "shortDescription": {"text": title},
        "fullDescription": {"text": _TYPES[worst.type]},
        "help": {"text": f"{_TYPES[worst.type]} {_HELP}"},
        "defaultConfiguration": {"level": worst.level},
        "properties": properties,
    }


def _result(each: Diagnostic) -> Json:
    file = {"uri": quote(each.path)}
    region = {"startLine": each.line, "endLine": each.end_line}
    properties: Json = {"id": each.id, "severity": each.severity, "score": each.score}
    if each.entry.mark:
        properties["proven"] = each.entry.is_proven
    if proof := each.entry.item.get("proof"):
        properties["proof"] = proof
    result: Json = {
        "ruleId": clip(each.rule, _LONGEST_NAME),
        "level": each.level,
        "message": _message(each.message),
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        # upload-sarif adds `primaryLocationLineHash`, and warns of any value but its own.
        "partialFingerprints": {"bugHunter/v1": each.fingerprint},
        "properties": properties,
    }
    if each.edit:
        # Without columns, a region ends before the line break of its last line.
        replacement = {"deletedRegion": region, "insertedContent": {"text": each.edit.text}}
        change = {"artifactLocation": file, "replacements": [replacement]}
        result["fixes"] = [{"description": {"text": "Checked fix"}, "artifactChanges": [change]}]
    return result


def _message(text: str) -> Json:
    return {"text": _PLACEHOLDER.sub(r"{\g<0>}", _LINK.sub(r"\\[\1\\]", text))}
