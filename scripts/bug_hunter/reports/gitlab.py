"""GitLab's Code Quality report."""

from bug_hunter.reports.diagnostics import (
    Diagnostic,
    IncompleteReview,
    as_json,
    diagnostics,
    incomplete_review,
)
from bug_hunter.reports.view import ReportView


def render(view: ReportView) -> str:
    issues = [_issue(each, each.summary, each.severity, each.line) for each in diagnostics(view)]
    if incomplete := incomplete_review(view):
        issues.insert(0, _issue(incomplete, incomplete.message, "blocker", 1))
    return as_json(issues)


def _issue(
    about: Diagnostic | IncompleteReview, text: str, severity: str, line: int
) -> dict[str, object]:
    return {
        "description": text,
        "check_name": about.rule,
        "fingerprint": about.fingerprint,
        "severity": severity,
        "location": {"path": about.path, "lines": {"begin": line}},
    }
