"""Running a back end through the steps of an issue, each in a fresh context."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bug_hunter.agents import AgentError, Backend, Budget, Task, unenforced
from bug_hunter.core import git
from bug_hunter.core.errors import BugHunterError, IncompleteError
from bug_hunter.core.terminal import progress
from bug_hunter.fix import browsing, steps
from bug_hunter.fix.browser import why_unavailable
from bug_hunter.fix.job import Job, Project
from bug_hunter.fix.origins import is_a_test
from bug_hunter.fix.prompts import step_prompt, system_prompt
from bug_hunter.fix.replies import read_answer, reply_schema
from bug_hunter.fix.sources import Issue
from bug_hunter.fix.state import STEPS, GateResult, Step, key_folder
from bug_hunter.languages import language_of

_RULE_NAMES = {"limits": "tool_limits", "result_limits": "tool_result_limits"}
_FILES_LISTED = 5


def drive(job: Job, agent: str) -> None:
    backend = job.project.backend(agent, job.budget)
    steps.skip_to_agent(job)
    # A back end that enforces rules cannot reach the checkout, so the user may go on working there.
    watch = None if backend.enforces else CheckoutWatch(job.project)
    while job.case.status == "open":
        _take_step(job, backend, watch)
        steps.skip_to_agent(job)


def warnings(project: Project, agent: str, issues: Sequence[str]) -> Iterator[str]:
    """The harness rules that this run cannot follow. Raises if a back end is unknown."""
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


def _take_step(job: Job, backend: Backend, watch: "CheckoutWatch | None") -> None:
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
        if error.status == "missing":  # a review's calling agent has yet to answer
            raise
        if error.status != "unusable" or reply_schema(step).get("required"):
            is_final = error.status in ("timeout", "over_budget")
            steps.decide(job, GateResult({}, [f"the agent: {error.reason}"], is_outage=is_final))
            return
        answer = {}  # this gate needs nothing from the answer
    except BugHunterError as error:
        steps.decide(job, GateResult({}, [str(error)], is_outage=True))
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
    unused = () if has_app else (browsing.DEVTOOLS, browsing.OURS)
    return [name for name in project.rules[step].servers if name not in unused]


class CheckoutWatch:
    """Notices an agent that edits the user's checkout instead of its worktree.

    Nothing is undone, since the edit may be the user's own.
    """

    def __init__(self, project: Project) -> None:
        self._project, self._before = project, _checkout_state(project)

    def require_unchanged(self) -> None:
        differences = self._before.items() ^ _checkout_state(self._project).items()
        if changed := sorted({name for name, _ in differences}):
            raise IncompleteError(
                f"your checkout changed while the agent ran: {', '.join(changed[:_FILES_LISTED])}",
                remedy="If that was you, go on. If not, the agent left its worktree: undo it.",
            )


def _checkout_state(project: Project) -> dict[str, object]:
    """Untracked files count only if they are code, so that an agent may keep a log there."""
    root = project.root
    state: dict[str, object] = {"HEAD": git.ask(root, "rev-parse", "HEAD")}
    listing = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    for entry in git.paths(root, *listing):
        status, name = entry[:2], entry[3:]
        is_ours = project.worktree_home in (root / name).parents
        if not is_ours and (status != "??" or language_of(name)):
            state[name] = status, _size_and_time(root / name)
    return state


def _size_and_time(path: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        status = path.lstat()
        return status.st_size, status.st_mtime_ns
    return None
