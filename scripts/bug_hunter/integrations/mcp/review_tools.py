"""The tools `review` and `prepare_review`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from bug_hunter.core.errors import InputError
from bug_hunter.core.output_folder import MANIFEST
from bug_hunter.core.state import state_dir
from bug_hunter.core.subject import Subject
from bug_hunter.integrations.mcp.grants import NO_NUL, Grants, Tool
from bug_hunter.pipeline import run_review
from bug_hunter.reports.entry import Entry
from bug_hunter.reports.phrases import clip, some_of
from bug_hunter.reports.view import ReportView
from bug_hunter.reviewers.models.options import NO_DEBATE, Effort, ModelOptions
from bug_hunter.stages.review import ReviewOptions

_LONGEST_TEXT = 600
_FILES_NAMED = 5
_TASK_KEYS = ("kind", "prompt", "reply", "workspace", "problem")

Base = Annotated[
    str | None, Field(description="Review all since this git revision", pattern=NO_NUL)
]
Staged = Annotated[bool, Field(description="Review only what is staged")]
Level = Literal["none", "critical", "major", "minor"] | None
Debate = Annotated[bool, Field(description="Debate the doubtful findings")]
Prove = Annotated[bool, Field(description="Have a test written for each finding, and run it")]
Fix = Annotated[bool, Field(description="Prove, and have a tested patch made for each proven bug")]
Depth = Annotated[
    Effort, Field(description="low: one reader. high: the full panel; with prove, boundary probes")
]
Intent = Annotated[str, Field(description="What the change is meant to do", pattern=NO_NUL)]


class Bug(TypedDict):
    id: str
    place: str
    severity: str
    type: str
    score: float
    description: str
    fix: str
    proof: str


class Tasks(TypedDict):
    tasks: list[dict[str, str]]
    next: dict[str, Any] | None  # the arguments of `review`


class Reviewed(Tasks):
    status: Literal["failed", "incomplete", "passed", "ungated"]
    summary: str
    accepted: list[Bug]
    disputed: list[Bug]
    incomplete: list[str]
    notes: list[str]
    report: str


def tools(grants: Grants) -> list[Tool]:
    def prepare_review(
        *,
        base: Base = None,
        staged: Staged = False,
        fail_on_severity: Level = None,
        debate: Debate = True,
        prove: Prove = False,
        fix: Fix = False,
        effort: Depth = "normal",
        intent: Intent = "",
    ) -> Tasks:
        """Start a review by your own subagents, who find bugs that the analyzers cannot.

        Tell one fresh subagent for each of `tasks`: "Read PROMPT and do what it says. Write your
        JSON answer to REPLY." Then call `review` with the arguments in `next`. Repeat that with the
        tasks that it returns, until there are none. Answer no task yourself, and edit no code.
        """
        from bug_hunter.integrations import prepared_review

        asked = _Asked(base, staged, fail_on_severity, debate, prove, fix, effort, intent)
        _, told = prepared_review.prepare_review(_options(asked, grants))
        return {"tasks": _brief(told["tasks"]), "next": {**asked._asdict(), "prepared": True}}

    def review(
        *,
        base: Base = None,
        staged: Staged = False,
        thorough: Annotated[
            bool, Field(description="Add the reviewers that the user allowed; they may cost money")
        ] = False,
        fail_on_severity: Level = None,
        limit: Annotated[int, Field(description="Findings to list", ge=1, le=200)] = 20,
        prepared: Annotated[bool, Field(description="Go on after `prepare_review`")] = False,
        debate: Debate = True,
        prove: Prove = False,
        fix: Fix = False,
        effort: Depth = "normal",
        intent: Intent = "",
    ) -> Reviewed:
        """Review the project's current change for bugs, proven ones first and then the worst.

        A review whose `incomplete` is not empty has not passed. One with `tasks` is not finished:
        go on as `prepare_review` says. `report` is the full report's path.
        """
        asked = _Asked(base, staged, fail_on_severity, debate, prove, fix, effort, intent)
        options = _options(asked, grants)
        manifest = options.out_dir / MANIFEST if prepared else None
        if manifest and not manifest.exists():
            raise InputError("no review has been prepared", remedy="Call `prepare_review` first.")
        done = run_review(
            options._replace(
                reviewers=_allowed_reviewers(grants) if thorough else (),
                models=options.models._replace(prepared=manifest),
            )
        )
        again = {**asked._asdict(), "thorough": thorough, "limit": limit, "prepared": True}
        tasks = Tasks(tasks=_brief(done.open_tasks), next=again if done.open_tasks else None)
        return _compact(ReportView(done.verdict), str(done.written["report"]), limit, tasks)

    return [Tool(review), Tool(prepare_review)]


class _Asked(NamedTuple):
    base: str | None
    staged: bool
    fail_on_severity: str | None
    debate: bool
    prove: bool
    fix: bool
    effort: Effort
    intent: str


def _options(asked: _Asked, grants: Grants) -> ReviewOptions:
    if (prove := asked.prove or asked.fix) and not grants.prove:
        raise InputError(
            "a proof runs the project's code, and the user has not allowed that",
            remedy="Leave `prove` and `fix` out, or ask the user to start the server with --prove.",
        )
    return ReviewOptions(
        Subject(grants.root, asked.base or None, asked.staged),
        out_dir=state_dir(grants.root) / "review",
        fail_on_severity=asked.fail_on_severity,
        trust_config=grants.trust_config,
        test_timeout=grants.test_timeout,
        disposable_machine=grants.disposable_machine,
        models=ModelOptions(
            asked.effort,
            asked.intent,
            debate=None if asked.debate else NO_DEBATE,
            prove=prove,
            fix=asked.fix,
        ),
    )


def _brief(tasks: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    return [{key: task[key] for key in _TASK_KEYS if key in task} for task in tasks]


def _allowed_reviewers(grants: Grants) -> list[str]:
    if not grants.reviewers:
        raise InputError(
            "the user has allowed no reviewer beyond the built-in ones",
            remedy="Leave `thorough` out, or ask the user to start the server with --reviewer.",
        )
    return list(grants.reviewers)


def _compact(view: ReportView, report: str, limit: int, tasks: Tasks) -> Reviewed:
    notes = view.remarks
    if view.unreviewed:
        notes.append(f"No reviewer read {some_of(view.unreviewed, _FILES_NAMED)}.")
    if max(len(view.accepted), len(view.disputed)) > limit:
        notes.append(f"Only the first {limit} are listed. The report has them all.")
    sentences = [view.scope, view.headline, view.gate_line, view.spent_line]
    if tasks["tasks"]:
        sentences = ["Not finished: have the tasks answered. So far:", view.headline]
    return {
        **tasks,
        "status": "incomplete" if tasks["tasks"] else view.status,
        "summary": " ".join(filter(None, sentences)),
        "accepted": [_bug(entry) for entry in view.accepted[:limit]],
        "disputed": [_bug(entry) for entry in view.disputed[:limit]],
        "incomplete": view.gate.incomplete,
        "notes": notes,
        "report": report,
    }


def _bug(entry: Entry) -> Bug:
    fix = f"{entry.fix_label}: {entry.fix['fix_code']}" if entry.fix else ""
    if entry.proof and entry.proof.has_tested_patch:
        fix = f"There is a tested patch: {entry.proof.apply_command}"
    proof = entry.unproven_line
    if entry.proof:
        tests = some_of(entry.item["proof"]["tests"], _FILES_NAMED)
        proof = " ".join(
            [f"{entry.proof.title}, {tests}:", entry.proof.reason, *entry.proof.caveats]
        )
    return {
        "id": entry.id,
        "place": entry.place,
        "severity": entry.severity,
        "type": entry.type,
        "score": round(entry.score, 2),
        "description": clip(entry.description, _LONGEST_TEXT),
        "fix": clip(fix, _LONGEST_TEXT),
        "proof": clip(proof, _LONGEST_TEXT),
    }
