"""The analyze gate: the root cause must exist, and the strategy must be allowed there."""

import posixpath
from collections.abc import Iterator

from bug_hunter.agents import Task
from bug_hunter.core import git
from bug_hunter.fix import approval, commits
from bug_hunter.fix.job import Job
from bug_hunter.fix.prompts import judge_prompt, system_prompt
from bug_hunter.fix.replies import reply_schema
from bug_hunter.fix.state import GateResult, Json
from bug_hunter.fix.strategy import impact_of, only_caller, too_wide, unsound_plan
from bug_hunter.graph import load_graph


def gate(job: Job, answer: Json) -> GateResult:
    cause = answer["root_cause"] | {"file": _relative(job, answer["root_cause"]["file"])}
    listed = answer.get("files") or ([cause["file"]] if answer["strategy"] == "DIRECT" else [])
    files = dict.fromkeys(_relative(job, path) for path in listed)
    analysis: Json = job.project.clean(answer | {"root_cause": cause})
    analysis["files"] = [path for path in files if not job.splitter.is_for_tests(path)]
    if problems := [*_edited(job), *_not_a_place(job, cause), *_outside(analysis["files"])]:
        return GateResult(analysis, problems)
    # The same files as the worktree's, in the checkout for which the graph is cached.
    frozen = job.case.evidence["reproduce"]["reproduction_commit"]
    graph = load_graph(job.trial.at(frozen))
    node = graph.node_at(cause["file"], cause["line"])
    analysis["root_cause"] |= {"file": cause["file"], "node": node.id if node else cause["file"]}
    analysis["impact"] = impact_of(graph, analysis["root_cause"]["node"], job.config)
    if not listed:
        analysis["files"] = only_caller(graph, analysis["root_cause"]["node"])
    problems = list(unsound_plan(analysis, graph, job.config))
    wide = too_wide(analysis, job.project.most_files)
    question = approval.question(job, frozen, wide, (), about=repr(analysis["files"]))
    if not (problems or question):
        problems = _doubts(job, analysis)
    return GateResult(analysis, problems, question=question)


def _relative(job: Job, path: str) -> str:
    inside = path.strip().removeprefix(str(job.worktree / "_")[:-1])
    return posixpath.normpath(inside.replace("\\", "/"))


def _edited(job: Job) -> Iterator[str]:
    frozen = job.case.evidence["reproduce"]["reproduction_commit"]
    for path in commits.changed_paths(job.root, frozen, job.capture("Analyze the bug")):
        yield f"{path} was changed during the analysis: put it back"


def _not_a_place(job: Job, cause: Json) -> Iterator[str]:
    file, line = cause["file"], cause["line"]
    name = f"{job.case.base}:{file}"
    is_readable = file.isprintable() and not any(_outside([file]))
    text = git.read_blobs(job.root, [name]).get(name) if is_readable else None
    if text is None:
        yield f"the root cause is in {file}, and the project has no such file"
    elif job.splitter.is_for_tests(file):
        yield f"the root cause is in the test file {file}: a wrong test is for a person to change"
    elif line > (length := len(text.splitlines())):
        yield f"the root cause is on line {line}, and {file} has {length} lines"


def _outside(paths: list[str]) -> Iterator[str]:
    for path in paths:
        if path.partition("/")[0] in ("", ".", "..", ".git"):
            yield f"{path} is not a file of the project"


def _doubts(job: Job, analysis: Json) -> list[str]:
    """The judge is asked only after every check has passed, so it cannot overrule one."""
    if job.project.judge is None:
        return []
    prompt, schema = judge_prompt(job, analysis), reply_schema("judge")
    seconds = job.project.agent_seconds
    task = Task(system_prompt(), prompt, schema, job.worktree, timeout=seconds, label="judge")
    reply = job.project.backend(job.project.judge, job.budget).ask(task)
    return [f"the judge doubts it: {doubt}" for doubt in reply.data["doubts"] if doubt.strip()]
