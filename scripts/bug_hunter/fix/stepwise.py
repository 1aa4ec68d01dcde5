"""A fix one step at a time, for an agent that has subagents of its own, or for a person."""

from typing import Any

from bug_hunter.agents import Task
from bug_hunter.agents.replies import schema_request
from bug_hunter.core.errors import BugHunterError, InputError
from bug_hunter.core.files import write_text
from bug_hunter.fix import steps
from bug_hunter.fix.batches import Batch
from bug_hunter.fix.job import Job, Project
from bug_hunter.fix.prompts import step_prompt, system_prompt
from bug_hunter.fix.replies import reply_schema
from bug_hunter.fix.sources import Issue
from bug_hunter.fix.state import Json, case_folder, phase_of
from bug_hunter.fix.summary import error_row, summarise, summary_row

_SUBAGENTS = {
    "extract": "fix-extractor",
    "analyze": "fix-analyzer",
    "implement": "fix-implementer",
    "test": "fix-tester",
}


def next_step(project: Project, batch: Batch, *, retry: bool = False) -> Json:
    """The first step that is waiting, under `next`; or else the batch's summary."""
    rows, waiting = [], None
    for issue_id in batch.issues:
        try:
            with steps.opened(project, issue_id, steps.Opening(batch.id, batch.base, retry)) as job:
                steps.skip_to_agent(job)
                rows.append(summary_row(job))
                waiting = waiting or (_describe_step(job) if job.case.status == "open" else None)
        except BugHunterError as error:
            rows.append(error_row(project, issue_id, error))
        if waiting and not retry:
            break
    found = {"batch_id": batch.id} if waiting else summarise(batch.id, rows)
    return {**found, "issue_ids": batch.issues, "next": waiting}


def submit_step(project: Project, batch: Batch, issue_id: str, step: str, answer: Any) -> Json:
    """Run the gate of the step that is waiting. Naming any other step is refused."""
    with steps.opened(project, issue_id, steps.Opening(batch.id, batch.base)) as job:
        steps.skip_to_agent(job)
        case = job.case
        if case.status != "open":
            raise InputError(
                f"{issue_id} is not waiting for an answer: its status is {case.status}",
                remedy="To go on from a checkpoint, ask for the next step with --retry.",
            )
        if step != case.step:
            raise InputError(f"{issue_id} is waiting for its {case.step} step, not for {step}")
        return {"gate": steps.submit(job, answer), **summary_row(job)}


def _describe_step(job: Job) -> Json:
    case, rules = job.case, job.project.rules[job.case.step]
    prompt = case_folder(job.root, case.issue_id) / "prompt.md"
    request = schema_request(Task("", "", reply_schema(case.step), job.worktree))
    write_text(prompt, f"{system_prompt()}\n{step_prompt(job)}\n{request}\n")
    return {
        "issue_id": case.issue_id,
        "step": case.step,
        "subagent": _SUBAGENTS[phase_of(case.step)],
        "worktree": case.worktree,
        "prompt_file": str(prompt),
        "images": [str(path) for path in Issue.from_json(case.issue).images],
        # We start no agent here, so we cannot enforce these limits.
        "unenforced_tool_limits": dict(rules.tools.limits),
    }
