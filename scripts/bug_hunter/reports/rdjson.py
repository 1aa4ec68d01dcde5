"""reviewdog's diagnostic format."""

from bug_hunter.reports.diagnostics import (
    TOOL,
    Diagnostic,
    IncompleteReview,
    as_json,
    diagnostics,
    incomplete_review,
)
from bug_hunter.reports.view import ReportView

_SEVERITIES = {"error": "ERROR", "warning": "WARNING", "note": "INFO"}


def render(view: ReportView) -> str:
    found = [_diagnostic(each) for each in diagnostics(view)]
    if incomplete := incomplete_review(view):
        found.insert(0, _incomplete(incomplete))
    return as_json({"source": {"name": TOOL}, "diagnostics": found})


def _diagnostic(each: Diagnostic) -> dict[str, object]:
    # Without columns, a range is whole lines and includes the last one.
    lines = {"start": {"line": each.line}, "end": {"line": each.end_line}}
    return {
        "message": each.message,
        "severity": _SEVERITIES[each.level],
        "code": {"value": each.rule},
        "location": {"path": each.path, "range": lines},
        **({"suggestions": [{"range": lines, "text": each.edit.text}]} if each.edit else {}),
    }


def _incomplete(incomplete: IncompleteReview) -> dict[str, object]:
    return {
        "message": incomplete.message,
        "severity": "ERROR",
        "code": {"value": incomplete.rule},
        "location": {"path": incomplete.path},
    }
