"""The prompts in subskills/fix/, filled in. Every way to run a fix gets them from here."""

import shlex
from collections.abc import Iterator
from functools import cache

from jinja2 import Environment

from bug_hunter.agents.workspace import shown
from bug_hunter.core import json_text
from bug_hunter.core.digests import digest
from bug_hunter.core.resources import BUNDLE
from bug_hunter.core.schemas import load_schema
from bug_hunter.core.templates import environment
from bug_hunter.fix import commits
from bug_hunter.fix.job import Job
from bug_hunter.fix.sources import Issue
from bug_hunter.fix.state import Json, phase_of
from bug_hunter.fix.strategy import LEAST_CONFIDENCE
from bug_hunter.redaction import MASK
from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing.runners.protocol import SuiteError

_LONGEST_ATTACHMENT, _LONGEST_DIFF = 20_000, 100_000
_FENCE_LENGTH = 12


def system_prompt() -> str:
    return _templates().get_template("fix/system.md.j2").render(mask=MASK)


def step_prompt(job: Job, origin: str = "") -> str:
    """`origin` is where the app runs, if it does."""
    case = job.case
    diff = commits.diff_between(job.root, case.base, case.commit) if case.commit else ""
    return _render(job, phase_of(case.step), origin=origin, diff=diff[:_LONGEST_DIFF])


def judge_prompt(job: Job, analysis: Json) -> str:
    return _render(job, "judge", analysis=analysis, refusal=None, pytest="", suites=())


def _render(job: Job, name: str, **more: object) -> str:
    case, config = job.case, job.config
    has_browser = config.dev_server is not None
    refusal = next((r for r in case.rulings[-1:] if r["decision"] != "PROCEED"), None)
    untrusted = {
        "issue": case.issue,
        "attached": list(_attached(Issue.from_json(case.issue))),
        "refusal": refusal,
        "reproduction": case.evidence.get("reproduce"),
        "analysis": case.evidence.get("analyze"),
        "pytest": _pytest_line(job),
        "suites": job.config.tests,
        **more,
    }
    text = (
        _templates()
        .get_template(f"fix/{name}.md.j2")
        .render(
            **untrusted,
            # The tags around untrusted text end in a digest of it, so it cannot close them.
            fence=digest(ascii(untrusted), _FENCE_LENGTH),
            case=case,
            step=case.step,
            checks=config.quality_checks,
            shared_paths=config.shared_paths,
            has_browser=has_browser,
            scenario_schema=load_schema("scenario") if has_browser else None,
            least_confidence=LEAST_CONFIDENCE,
            most_files=job.project.most_files,
        )
    )
    return str(job.project.clean(text))


def _attached(issue: Issue) -> Iterator[tuple[str, str]]:
    """The text of attachments, because an agent cannot open files outside its worktree."""
    for path in issue.files:
        data = None if path in issue.images else read_inside(path.parent.resolve(), path.name)
        if data and (text := shown(data, path.name)):
            yield path.name, text[:_LONGEST_ATTACHMENT]


def _pytest_line(job: Job) -> str:
    project = job.project
    if not any(path.endswith(".py") for path in commits.files_in(job.root, job.case.base)):
        return ""
    (suite,) = project.suites.for_files(job.worktree, ["tests/test_any.py"])
    if suite.runner != "pytest":
        return ""
    try:
        command = project.suites.command_of(suite)
    except SuiteError:  # a gate reports it if pytest is needed
        return ""
    search = project.shared.environment(job.worktree)["PYTHONPATH"]
    return f"PYTHONPATH={shlex.quote(search)} {shlex.join(command)}"


@cache
def _templates() -> Environment:
    return environment(BUNDLE / "subskills", json=_json)


def _json(value: object) -> str:
    return json_text.pretty(value).decode().rstrip()
