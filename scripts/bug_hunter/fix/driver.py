"""Having a back end do an issue's steps, each in a fresh context."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bug_hunter.agents import AgentError, Backend, Budget, Task, unenforced
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.terminal import progress
from bug_hunter.fix import browsing, steps
from bug_hunter.fix.browser import why_unavailable
from bug_hunter.fix.job import Job, Project
from bug_hunter.fix.origins import is_a_test
from bug_hunter.fix.prompts import step_prompt, system_prompt
from bug_hunter.fix.replies import read_answer, reply_schema
from bug_hunter.fix.sources import Issue
from bug_hunter.fix.state import STEPS, GateResult, Step, key_folder
from bug_hunter.fix.user_checkout import Watch

_RULE_NAMES = {"limits": "tool_limits", "result_limits": "tool_result_limits"}


def drive(job: Job, agent: str) -> None:
    backend = job.project.backend(agent, job.budget)
    steps.skip_to_agent(job)
    # A back end that enforces rules cannot reach the checkout, so the user may go on working there.
    watch = None if backend.enforces else Watch(job.project)
    while job.case.status == "open":
        _take_step(job, backend, watch)
        steps.skip_to_agent(job)


def warnings(project: Project, agent: str, issues: Sequence[str]) -> Iterator[str]:
    """What the harness rules ask for and this run cannot do. Raises if a back end is unknown."""
    backend = project.backend(agent, Budget(dollars=project.options.max_cost))
    if project.judge:
        project.backend(project.judge, Budget(dollars=project.options.max_cost))
    are_tests = all(is_a_test(project, issue_id) for issue_id in issues)
    origin = "" if are_tests or why_unavailable(project.config) else "http://localhost"
    tasks = {step: _task(project, step, origin, project.root) for step in STEPS}
    rules = (rule for task in tasks.values() for rule in unenforced(backend, task))
    if names := dict.fromkeys(_RULE_NAMES.get(rule, rule) for rule in rules):
        kind = backend.name.partition(":")[0]
        yield f"the {kind} back end cannot enforce these harness rules: {', '.join(names)}"
    for step, task in tasks.items():
        for name in _server_names(project, step, has_app=bool(origin)):
            if name not in task.mcp_servers:
                yield f"the {step} step goes without the MCP server {name}, which is not installed"


def _take_step(job: Job, backend: Backend, watch: Watch | None) -> None:
    step = job.case.step
    try:
        with browsing.app_for_agent(job) as origin, progress(f"{job.case.slug}: {step}"):
            task = replace(
                _task(job.project, step, origin, job.worktree),
                prompt=step_prompt(job, origin),
                images=Issue.from_json(job.case.issue).images if step != "implement" else (),
            )
            try:
                answer = backend.ask(task).data
            finally:
                if watch:
                    watch.require_unchanged()
    except AgentError as error:
        if error.status != "unusable" or reply_schema(step).get("required"):
            is_final = error.status in ("timeout", "over_budget")
            steps.rule(job, GateResult({}, [f"the agent: {error.reason}"], is_outage=is_final))
            return
        answer = {}  # this gate needs nothing from the answer
    except BugHunterError as error:
        steps.rule(job, GateResult({}, [str(error)], is_outage=True))
        return
    with progress(f"{job.case.slug}: the {step} gate"):
        steps.submit(job, answer)


def _task(project: Project, step: Step, origin: str, worktree: Path) -> Task:
    found = {
        name: browsing.mcp_server(project, name, str(worktree), origin)
        for name in _server_names(project, step, has_app=bool(origin))
    }
    return Task(
        system_prompt(),
        "",
        reply_schema(step),
        worktree,
        access="write",
        timeout=project.agent_seconds,
        label=step,
        problems=lambda data: read_answer(step, data)[1],
        hidden=[key_folder()],
        mcp_servers={name: server for name, server in found.items() if server},
        rules=project.rules[step].tools,
    )


def _server_names(project: Project, step: Step, *, has_app: bool) -> list[str]:
    idle = () if has_app else (browsing.DEVTOOLS, browsing.OURS)
    return [name for name in project.rules[step].servers if name not in idle]
