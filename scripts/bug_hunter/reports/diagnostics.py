"""The fields that all formats for machines share, and the two formats that only rename them."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import Literal, NamedTuple

from bug_hunter.core import json_text
from bug_hunter.core.contracts import FindingType, Severity, is_proven
from bug_hunter.core.terminal import printable
from bug_hunter.findings.edits import Edit
from bug_hunter.reports.entry import LONGEST_DESCRIPTION, Entry
from bug_hunter.reports.phrases import clip, sentences, some_of
from bug_hunter.reports.proof import ShownProof
from bug_hunter.reports.view import ReportView

TOOL = "bug-hunter"
Level = Literal["error", "warning", "note"]
_LEVELS: dict[Severity, Level] = {"critical": "error", "major": "warning", "minor": "note"}
_RDJSON_SEVERITIES = {"error": "ERROR", "warning": "WARNING", "note": "INFO"}
_LONGEST_FIX = 1000
_MOST_REPORTERS = 4
_MOST_BLOCK_LINES, _LONGEST_BLOCK = 30, 900


class Diagnostic(NamedTuple):
    id: str
    rule: str
    type: FindingType
    severity: Severity
    level: Level
    path: str
    line: int
    end_line: int
    summary: str  # one line
    message: str  # the summary, the fix and the reviewers
    score: float
    fingerprint: str
    edit: Edit | None
    entry: Entry


class IncompleteReview(NamedTuple):
    """An incomplete review, for formats that can only say so as one more finding."""

    rule: str
    path: str
    message: str
    fingerprint: str


def diagnostics(view: ReportView) -> list[Diagnostic]:
    """The accepted findings, the most important first. What fails the gate is an error."""
    blocking = {item["bucket_id"] for item in view.gate.blocking}
    return [_diagnostic(entry, blocks=entry.id in blocking) for entry in view.accepted]


def _diagnostic(entry: Entry, *, blocks: bool) -> Diagnostic:
    edit = entry.edit
    mark = f"{entry.mark.capitalize()}: " if entry.mark else ""
    summary = mark + printable(" ".join(entry.description.split()))
    return Diagnostic(
        id=entry.id,
        rule=entry.rule,
        type=entry.type,
        severity=entry.severity,
        level="error" if blocks else _LEVELS[entry.severity],
        path=entry.file.removeprefix("./"),
        # A forge puts a suggestion in place of the lines that its comment is on.
        line=edit.line if edit else entry.line,
        end_line=edit.end_line if edit else entry.end_line,
        summary=summary,
        message=printable("\n\n".join(filter(None, [summary, *_details(entry)]))),
        score=entry.score,
        fingerprint=entry.item["fingerprint"],
        edit=edit,
        entry=entry,
    )


def _details(entry: Entry) -> list[str]:
    fix = entry.shown_fix
    code = clip(fix["fix_code"].strip("\r\n"), _LONGEST_FIX) if fix else ""
    reporters = some_of(entry.reporters, _MOST_REPORTERS)
    return [
        entry.also_at_line,
        entry.unproven_line,
        *(_proof_text(entry.proof) if entry.proof else ()),
        code and f"{entry.fix_label}:\n{code}",
        entry.debate_line,
        f"Reported by {reporters}; score {entry.score_text}.",
    ]


def _proof_text(proof: ShownProof) -> Iterator[str]:
    """The command comes first, because a forge cuts a long message."""
    yield " ".join(filter(None, [f"{proof.title}:", proof.reason, proof.evidence, *proof.caveats]))
    for block in sorted(proof.blocks, key=lambda block: block.title != "Rerun"):
        text = block.shortened(_MOST_BLOCK_LINES, _LONGEST_BLOCK).text
        yield f"{block.heading}\n{text}".rstrip()


def incomplete_review(view: ReportView) -> IncompleteReview | None:
    if not view.gate.incomplete:
        return None
    reasons = " ".join(sentences(view.gate.incomplete).split())
    message = printable(clip(f"This review is incomplete. {reasons}", LONGEST_DESCRIPTION))
    path = view.change["files"][0] if view.change and view.change["files"] else "."
    # GitLab hides what the target branch has too, so the same failure there must not match.
    basis = f"{view.verdict.get('review_id')}\0{message}".encode()
    return IncompleteReview(
        "review-incomplete", path, message, blake2b(basis, digest_size=8).hexdigest()
    )


def as_json(document: object) -> str:
    return json_text.pretty(document).decode()


def render_gitlab(view: ReportView) -> str:
    """GitLab's Code Quality report."""
    blockers = {item["bucket_id"] for item in view.gate.blocking if is_proven(item)}
    issues = [
        _gitlab_issue(
            each, each.summary, "blocker" if each.id in blockers else each.severity, each.line
        )
        for each in diagnostics(view)
    ]
    if incomplete := incomplete_review(view):
        issues.insert(0, _gitlab_issue(incomplete, incomplete.message, "blocker", 1))
    return as_json(issues)


def _gitlab_issue(
    about: Diagnostic | IncompleteReview, text: str, severity: str, line: int
) -> dict[str, object]:
    return {
        "description": text,
        "check_name": about.rule,
        "fingerprint": about.fingerprint,
        "severity": severity,
        "location": {"path": about.path, "lines": {"begin": line}},
    }


def render_rdjson(view: ReportView) -> str:
    """reviewdog's diagnostic format."""
    found = [_rdjson_diagnostic(each) for each in diagnostics(view)]
    if incomplete := incomplete_review(view):
        found.insert(0, _rdjson_incomplete(incomplete))
    return as_json({"source": {"name": TOOL}, "diagnostics": found})


def _rdjson_diagnostic(each: Diagnostic) -> dict[str, object]:
    # Without columns, a range is whole lines and includes the last one.
    lines = {"start": {"line": each.line}, "end": {"line": each.end_line}}
    return {
        "message": each.message,
        "severity": _RDJSON_SEVERITIES[each.level],
        "code": {"value": each.rule},
        "location": {"path": each.path, "range": lines},
        **({"suggestions": [{"range": lines, "text": each.edit.text}]} if each.edit else {}),
    }


def _rdjson_incomplete(incomplete: IncompleteReview) -> dict[str, object]:
    return {
        "message": incomplete.message,
        "severity": "ERROR",
        "code": {"value": incomplete.rule},
        "location": {"path": incomplete.path},
    }
