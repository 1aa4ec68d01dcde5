"""The `review` tool."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from bug_hunter.core.errors import InputError
from bug_hunter.core.state import state_dir
from bug_hunter.core.subject import Subject
from bug_hunter.integrations.mcp.grants import NO_NUL, Grants, Tool
from bug_hunter.pipeline import run_review
from bug_hunter.reports.entry import Entry
from bug_hunter.reports.phrases import clip, some_of
from bug_hunter.reports.view import ReportView
from bug_hunter.stages.review import ReviewOptions

_LONGEST_TEXT = 600
_FILES_NAMED = 5


class Bug(TypedDict):
    id: str
    place: str
    severity: str
    type: str
    score: float
    description: str
    fix: str


class Reviewed(TypedDict):
    status: Literal["failed", "incomplete", "passed", "ungated"]
    summary: str
    accepted: list[Bug]
    disputed: list[Bug]
    incomplete: list[str]
    notes: list[str]
    report: str


def tools(grants: Grants) -> list[Tool]:
    def review(
        base: Annotated[
            str | None,
            Field(description="Review all since this git revision", pattern=NO_NUL),
        ] = None,
        staged: Annotated[bool, Field(description="Review only what is staged")] = False,
        thorough: Annotated[
            bool, Field(description="Add the reviewers that the user allowed; they may cost money")
        ] = False,
        fail_on_severity: Literal["none", "critical", "major", "minor"] | None = None,
        limit: Annotated[int, Field(description="Findings to list", ge=1, le=200)] = 20,
    ) -> Reviewed:
        """Review the project's current change for bugs, worst first.

        A review whose `incomplete` is not empty has not passed. `report` is the full report's path.
        """
        done = run_review(
            ReviewOptions(
                Subject(grants.root, base or None, staged),
                out_dir=state_dir(grants.root) / "review",
                reviewers=_allowed_reviewers(grants) if thorough else (),
                fail_on_severity=fail_on_severity,
                trust_config=grants.trust_config,
            )
        )
        return _compact(ReportView(done.verdict), str(done.written["report"]), limit)

    return [Tool(review)]


def _allowed_reviewers(grants: Grants) -> list[str]:
    if not grants.reviewers:
        raise InputError(
            "the user has allowed no reviewer beyond the built-in ones",
            remedy="Leave `thorough` out, or ask the user to start the server with --reviewer.",
        )
    return list(grants.reviewers)


def _compact(view: ReportView, report: str, limit: int) -> Reviewed:
    notes = view.remarks
    if view.unreviewed:
        notes.append(f"No reviewer read {some_of(view.unreviewed, _FILES_NAMED)}.")
    if max(len(view.accepted), len(view.disputed)) > limit:
        notes.append(f"Only the first {limit} are listed. The report has them all.")
    sentences = [view.scope, view.headline, view.gate_line, view.spent_line]
    return {
        "status": view.status,
        "summary": " ".join(filter(None, sentences)),
        "accepted": [_bug(entry) for entry in view.accepted[:limit]],
        "disputed": [_bug(entry) for entry in view.disputed[:limit]],
        "incomplete": view.gate.incomplete,
        "notes": notes,
        "report": report,
    }


def _bug(entry: Entry) -> Bug:
    fix = f"{entry.fix_label}: {entry.fix['fix_code']}" if entry.fix else ""
    return {
        "id": entry.id,
        "place": entry.place,
        "severity": entry.severity,
        "type": entry.type,
        "score": round(entry.score, 2),
        "description": clip(entry.description, _LONGEST_TEXT),
        "fix": clip(fix, _LONGEST_TEXT),
    }
