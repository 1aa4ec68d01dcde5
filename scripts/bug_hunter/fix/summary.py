"""The result of a batch, as JSON and as text."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, Required, TypedDict

from bug_hunter.agents import Usage
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.terminal import Style, Terminal, inert
from bug_hunter.fix.approval import waiting_approval
from bug_hunter.fix.job import Job, Project
from bug_hunter.fix.places import reports_folder
from bug_hunter.fix.state import Json, Status, phase_of

_STYLES: dict[str, Style] = {"fixed": "green", "unverified": "yellow"}
_DIFF_STYLES: dict[str, tuple[Style]] = {"+": ("green",), "-": ("red",)}
_DIFF_LINES = 80


class Row(TypedDict, total=False):
    """One issue. A row with the status "error" has only the required keys and `is_bad_input`."""

    issue_id: Required[str]
    status: Required[Literal[Status, "error"]]
    reasons: Required[list[str]]
    is_bad_input: bool
    phase: str
    branch: str
    commit: str | None
    worktree: str | None
    reports: str
    changed_files: list[str]
    approval: Json | None  # what a person must approve for it to go on
    tokens: int
    dollars: float | None


class Conflict(TypedDict):
    file: str
    issues: list[str]


class Summary(TypedDict):
    batch_id: str
    issues: list[Row]
    conflicts: list[Conflict]


def summary_row(job: Job) -> Row:
    case = job.case
    last = case.rulings[-1] if case.rulings else None
    spent = sum((Usage(**each) for each in case.spent.values()), Usage())
    return {
        "issue_id": case.issue_id,
        "status": case.status,
        "phase": phase_of(last["step"] if last and case.status != "open" else case.step),
        "reasons": [*last["reasons"], *last["notes"]] if last else [],
        "branch": case.branch,
        "commit": case.commit,
        "worktree": case.worktree if job.worktree.exists() else None,
        "reports": str(reports_folder(job.root, case)),
        "changed_files": case.evidence["implement"]["changed_files"] if case.commit else [],
        "approval": waiting_approval(case),
        "tokens": spent.tokens,
        "dollars": spent.dollars,
    }


def error_row(project: Project, issue_id: str, error: Exception) -> Row:
    return {
        "issue_id": issue_id,
        "status": "error",
        "reasons": [project.clean(str(error))],
        "is_bad_input": isinstance(error, InputError),
    }


def summarise(batch_id: str, rows: Sequence[Row]) -> Summary:
    by_file: dict[str, list[str]] = {}
    for row in rows:
        for path in row.get("changed_files", ()):
            by_file.setdefault(path, []).append(row["issue_id"])
    shared = [Conflict(file=f, issues=ids) for f, ids in sorted(by_file.items()) if len(ids) > 1]
    return {"batch_id": batch_id, "issues": list(rows), "conflicts": shared}


def exit_code(rows: Sequence[Row]) -> ExitCode:
    if all(row["status"] == "fixed" for row in rows):
        return ExitCode.OK
    return (
        ExitCode.BAD_INPUT if all(row.get("is_bad_input") for row in rows) else ExitCode.INCOMPLETE
    )


def for_people(summary: Summary, terminal: Terminal) -> str:
    rows = summary["issues"]
    lines = [line for row in rows for line in _row_lines(row, terminal)]
    for conflict in summary["conflicts"]:
        warning = f"{', '.join(conflict['issues'])} change the same file, {conflict['file']}"
        lines.append(terminal.paint(f"{warning}: test them together before you merge.", "yellow"))
    if stopped := [row for row in rows if row["status"] in ("checkpoint", "unverified")]:
        again = f"bug-hunter fix --batch-id {shlex.quote(summary['batch_id'])} --retry"
        is_asked = all(row.get("approval") for row in stopped)
        how = "To decline, edit the worktree" if is_asked else "To go on, make any edits of yours"
        lines.append(terminal.paint(f"{how} and run: {again}"))
    fixed = sum(row["status"] == "fixed" for row in rows)
    lines.append(terminal.paint(f"{fixed} of {len(rows)} fixed. Nothing was pushed.", "bold"))
    return inert("\n".join(["", *lines, ""]))


def _row_lines(row: Row, terminal: Terminal) -> Iterator[str]:
    status = row["status"]
    place = f" on {row['branch']} ({commit[:8]})" if (commit := row.get("commit")) else ""
    place = f" in {row['phase']}" if status == "checkpoint" else place
    word = terminal.paint(status, "bold", _STYLES.get(status, "red"))
    yield f"{terminal.paint(row['issue_id'], 'bold')}  {word}{place}"
    asked = row.get("approval")
    reasons = asked["reasons"] if asked else row["reasons"]
    lines = (line for reason in reasons for line in reason.splitlines())
    yield from (terminal.wrap(line, indent="  ") for line in lines if line.strip())
    if status == "error":
        return
    if asked:
        yield from diff_lines(asked["diff"], terminal, _DIFF_LINES)
        yield terminal.paint(f"  If that is right, approve it: {asked['command']}", "bold")
    facts = {"reports": _relative(Path(row["reports"])), "worktree": row["worktree"]}
    yield from (terminal.paint(f"  {k + ':':10}{v}", "dim") for k, v in facts.items() if v)


def diff_lines(diff: str, terminal: Terminal, most: int | None = None) -> Iterator[str]:
    lines = [line for line in diff.splitlines() if not line.startswith(("diff --git", "index "))]
    for line in lines[:most]:
        yield "    " + terminal.paint(line, *_DIFF_STYLES.get(line[:1], ()))
    if most is not None and len(lines) > most:
        yield f"    ... the report has the other {len(lines) - most} lines"


def _relative(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
