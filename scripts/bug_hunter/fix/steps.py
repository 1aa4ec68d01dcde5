"""Moving an issue from step to step. Only a gate can do that, whoever drives the agent."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.core.errors import BugHunterError, InputError
from bug_hunter.core.locks import locked
from bug_hunter.core.state import state_dir
from bug_hunter.core.terminal import say
from bug_hunter.fix import commits, origins, worktrees
from bug_hunter.fix.gates import GATES
from bug_hunter.fix.gates.extract import needs_agent
from bug_hunter.fix.gates.reproduce import adopt_failing_test
from bug_hunter.fix.gates.test import skipped_in
from bug_hunter.fix.job import Job, Project
from bug_hunter.fix.replies import read_answer
from bug_hunter.fix.reports import DebtKind, record_debt, write_reports
from bug_hunter.fix.state import (
    BRANCH_PREFIX,
    STEPS,
    Case,
    Decision,
    GateOutcome,
    GateResult,
    Json,
    case_file,
    case_folder,
    load_case,
    save_case,
    slug,
)

_RESTART = "To fix it anew, pass --restart: the old branch is kept under another name."
_ASK = "if the fix needs this, it stays as it is and a person must approve it"


class Opening(NamedTuple):
    """How a run opens its issues."""

    batch: str
    base: str  # for an issue that has not been started
    retry: bool = False  # go on from a gate's checkpoint
    is_resumed: bool = False  # by the batch's id, so the issue cannot have become another
    issue: Json | None = None  # the first fields of extract.json, if they need not be fetched


@contextmanager
def opened(project: Project, issue_id: str, opening: Opening) -> Iterator[Job]:
    """Lock the issue, and load or start it. It has a worktree unless it is finished."""
    with locked(case_folder(project.root, issue_id) / "lock"):
        case = _existing_case(project, issue_id, opening) or _new_case(project, issue_id, opening)
        job = Job(project, case)
        try:
            if case.status == "open":
                _create_worktree(job)
            _apply_state(job)
            yield job
        finally:
            commits.forget_index(job.worktree)
            job.trial.close()


def restart(project: Project, issue_id: str) -> None:
    """Forget an issue. Its branch and worktree are renamed, so no work is lost."""
    with locked(case_folder(project.root, issue_id) / "lock"):
        _forget(project, issue_id)


def _forget(project: Project, issue_id: str) -> None:
    root, name = project.root, slug(issue_id)
    if ending := worktrees.set_aside(root, project.worktree_home / name, BRANCH_PREFIX + name):
        say(f"{name}: the earlier attempt is kept as {BRANCH_PREFIX}{name}{ending}")
    worktrees.keep_reproduction(root, name, None)
    case_file(root, issue_id).unlink(missing_ok=True)


def skip_to_agent(job: Job) -> None:
    """Take the steps that need no agent. They pass the same gates."""
    case, extracted = job.case, job.case.evidence["extract"]
    if case.status == "open" and case.question and case.question["key"] in case.approved:
        submit(job, case.answer)
    if case.status == "open" and case.step == "extract" and not needs_agent(extracted):
        submit(job, {})
    if case.status == "open" and case.step == "reproduce" and "failing_test" in extracted:
        answer = adopt_failing_test(job, extracted["failing_test"])
        decide(job, _run_gate(job, answer)._replace(is_outage=True), answer)


def submit(job: Job, data: Any) -> GateOutcome:
    return decide(job, _run_gate(job, data), data)


def decide(job: Job, result: GateResult, answer: Any = None) -> GateOutcome:
    """Decide and save: PROCEED without problems, or else RETRY once and then CHECKPOINT."""
    if job.project.stopping.is_set():  # a process that we killed must not count as a failure
        raise KeyboardInterrupt
    case, step = job.case, job.case.step
    decision: Decision = "PROCEED"
    question = None if result.problems else result.question  # a person is asked last
    if question:
        result = result._replace(problems=[*question["reasons"], _ASK])
    if result.problems:
        is_final = result.is_outage or step in case.retried or (question and result.is_for_a_person)
        decision = "CHECKPOINT" if is_final else "RETRY"
    case.question = question if decision == "CHECKPOINT" else None
    case.answer = job.project.clean(answer) if case.question else None
    reasons, notes = job.project.clean([result.problems, result.notes])
    outcome = GateOutcome(step=step, decision=decision, reasons=reasons, notes=notes)
    case.rulings.append(outcome)
    if result.evidence:
        case.evidence[step] = result.evidence
    _advance(case, decision, result)
    case.spent[case.batch], case.is_settled = job.spent, False
    save_case(job.root, case)
    _apply_state(job)
    say(_outcome_text(case, outcome))
    return outcome


def _run_gate(job: Job, data: Any) -> GateResult:
    answer, problems = read_answer(job.case.step, data)
    if problems:
        return GateResult({}, [f"the answer cannot be used: {problem}" for problem in problems])
    try:
        return GATES[job.case.step](job, answer)
    except BugHunterError as error:
        return GateResult({}, [str(error)], is_outage=True)


def _advance(case: Case, decision: Decision, result: GateResult) -> None:
    step = case.step
    if decision == "PROCEED" and step == "test":
        case.status = "unverified" if skipped_in(result.evidence) else "fixed"
    elif decision == "PROCEED":
        case.step = STEPS[STEPS.index(step) + 1]
    elif decision == "RETRY":
        case.retried.append(step)
    else:
        case.status = "checkpoint"
        case.is_refused = bool(case.question) or (bool(result.evidence) and not result.is_outage)
    if step == "test" and result.problems and result.evidence:  # the fix is at fault
        case.step = "implement"
        case.retried = [each for each in case.retried if each != "implement"]


def _apply_state(job: Job) -> None:
    """Update the branch, tech debt and reports. If this is killed, the next run finishes it."""
    case = job.case
    if case.is_settled:
        return
    if job.worktree.exists():
        try:
            worktrees.point_at(case, case.commit or case.base)
        except BugHunterError:
            if case.status != "checkpoint":  # a checkpoint already names the worktree's problem
                raise
    if reproduction := case.evidence.get("reproduce", {}).get("reproduction_commit"):
        is_needed = case.status != "fixed"
        worktrees.keep_reproduction(job.root, case.slug, reproduction if is_needed else None)
    if not job.project.sandbox:  # a review has its own report, and deletes its copies
        if case.status in ("fixed", "unverified"):
            _record_debts(job)
            worktrees.remove_if_clean(job.root, case)
        write_reports(job)
    case.is_settled = True
    save_case(job.root, case)


def _record_debts(job: Job) -> None:
    case, analysis = job.case, job.case.evidence["analyze"]
    debts: list[tuple[DebtKind, str]] = []
    if analysis["strategy"] == "TACTICAL":
        cause = analysis["root_cause"]
        left = analysis.get("tech_debt") or cause.get("explanation", "")
        debt = f"{cause['file']}:{cause['line']} is guarded at its caller, not mended. {left}"
        debts.append(("tactical_fix", debt.strip()))
    debts += [("skipped_validation", reason) for reason in skipped_in(case.evidence["test"])]
    for path in {record_debt(job.root, case.issue_id, k, job.project.clean(d)) for k, d in debts}:
        say(f"{case.slug}: the debt is recorded in {path}")


def _existing_case(project: Project, issue_id: str, opening: Opening) -> Case | None:
    root = project.root
    case = load_case(root, issue_id)
    if case is None:
        return None
    is_new_run = case.batch != opening.batch or not opening.is_resumed
    if is_new_run and case.is_laid_out and _was_deleted(project, case):
        return None
    if is_new_run:
        _require_same_issue(project, case)
    if is_new_run and opening.retry and case.status != "fixed" and case.base != opening.base:
        if case.status == "checkpoint" and case.step in ("extract", "reproduce"):
            say(f"{case.slug}: nothing was proven yet, so it starts over from {opening.base[:8]}")
            _forget(project, issue_id)  # the bug may be in the new commits
            return None
        say(
            f"{case.slug}: this attempt goes on from {case.base[:8]}. "
            f"To start from {opening.base[:8]} instead, add --restart."
        )
    after_outage = case.status == "checkpoint" and opening.is_resumed and not case.is_refused
    if after_outage or (opening.retry and case.status in ("checkpoint", "unverified")):
        case.status, case.retried = "open", []
    case.batch = opening.batch
    save_case(root, case)
    return case


def _was_deleted(project: Project, case: Case) -> bool:
    return not (worktrees.tip_of(project.root, case.branch) or Path(case.worktree).exists())


def _require_same_issue(project: Project, case: Case) -> None:
    """Refuse to reuse a saved attempt whose finding or branch has changed since."""
    name, root = case.issue_id, project.root
    if known := case.evidence["extract"].get("fingerprint"):
        item = origins.finding_named(project, name)
        if item and item["fingerprint"] != known:
            raise InputError(f"{name} was another finding in an earlier review", remedy=_RESTART)
    if case.status in ("fixed", "unverified") and case.commit and case.is_settled:
        if worktrees.tip_of(root, case.branch) != case.commit:
            raise InputError(f"{case.branch} has moved since it was tested", remedy=_RESTART)
        if commits.is_ancestor(root, case.commit, "HEAD"):
            raise InputError(f"the fix of {name} is in your checkout already", remedy=_RESTART)


def _new_case(project: Project, issue_id: str, opening: Opening) -> Case:
    root = project.root
    worktree = project.worktree_home / slug(issue_id)
    case = Case(issue_id, opening.base, str(worktree), opening.batch)
    worktrees.require_free(root, case)
    attachments = state_dir(root) / "fix" / "attachments" / case.slug
    if attachments.exists():
        shutil.rmtree(attachments)
    case.evidence["extract"] = opening.issue or origins.fetch(
        project, issue_id, case.base, attachments
    )
    save_case(root, case)
    return case


def _create_worktree(job: Job) -> None:
    case = job.case
    if case.is_laid_out and job.worktree.exists():
        return
    case.is_laid_out = False
    save_case(job.root, case)
    worktrees.lay_out(job.root, case)
    if case.step not in ("extract", "reproduce"):  # it was removed after some work was done
        done = case.commit or case.evidence["reproduce"]["reproduction_commit"]
        commits.restore(job.worktree, done)
    job.project.shared.add_to(job.worktree)
    case.is_laid_out = True
    save_case(job.root, case)


def _outcome_text(case: Case, outcome: GateOutcome) -> str:
    details: Sequence[str] = [*outcome["reasons"], *outcome["notes"]]
    heading = f"{case.slug}: {outcome['step']} {outcome['decision']}"
    return "\n".join([heading, *(f"  - {' '.join(detail.split())}" for detail in details)])
