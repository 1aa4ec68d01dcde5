"""Starting or resuming a batch from what the user typed."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.core import artifacts, git
from bug_hunter.core.errors import InputError
from bug_hunter.core.terminal import plural, say
from bug_hunter.fix import steps
from bug_hunter.fix.batches import (
    Batch,
    batch_folder,
    known_batch,
    load_batch,
    name_for_steps,
    new_batch,
    run_batch,
    save_batch,
    select,
)
from bug_hunter.fix.config import load_fix_config
from bug_hunter.fix.driver import warnings
from bug_hunter.fix.job import Options, Project
from bug_hunter.fix.summary import Summary, summarise
from bug_hunter.reviewers.models.options import Shard
from bug_hunter.reviewers.running import choose_reviewers


class Request(NamedTuple):
    root: Path
    given: Mapping[str, Any]  # the fields of Options that the user set
    issues: Sequence[str] | None = None  # None, and no query: resume the batch
    query: str | None = None
    shard: Shard | None = None
    batch_id: str | None = None
    retry: bool = False
    restart: bool = False

    @property
    def resumes(self) -> bool:
        return self.issues is None and self.query is None


def open_batch(request: Request, *, stepwise: bool) -> tuple[Project, Batch]:
    project, batch = _resume(request) if request.resumes else _start(request, stepwise)
    if not stepwise:
        _check_before_start(project, batch)
    for issue_id in batch.issues if request.restart else ():
        steps.restart(project, issue_id)
    save_batch(project.root, batch)
    return project, batch


def fix_all(request: Request) -> Summary:
    """Naming an issue again goes on from its checkpoint. Resuming a batch leaves those alone."""
    project, batch = open_batch(request, stepwise=False)
    say(f"{plural(len(batch.issues), 'issue')}; if this is cut short: --batch-id {batch.id}")
    retry = request.retry or not request.resumes
    opening = steps.Opening(batch.id, batch.base, retry, request.resumes)
    summary = summarise(batch.id, run_batch(project, batch, _agent(batch), opening))
    artifacts.save(batch_folder(project.root, batch.id) / "summary.json", summary)
    return summary


def _start(request: Request, stepwise: bool) -> tuple[Project, Batch]:
    project = _open_project(request.root, Options(**request.given))
    issues = select(project, request.issues or (), request.query, request.shard)
    name = request.batch_id or (name_for_steps(issues) if stepwise else None)
    return project, new_batch(project, name, issues)


def _resume(request: Request) -> tuple[Project, Batch]:
    if request.batch_id is None:
        raise InputError(
            "no issue was named", remedy="Try `bug-hunter fix ID --agent claude`, or --batch-id."
        )
    root = request.root
    if load_batch(root, request.batch_id) is None:  # a config may name another project
        root = _open_project(root, Options(**request.given)).root
    batch = known_batch(root, request.batch_id)
    if "agent" in request.given:
        batch.folder_typed_in = str(Path.cwd())
    elif Path(batch.folder_typed_in).is_dir():
        os.chdir(batch.folder_typed_in)
    batch.options = replace(batch.options, **request.given)
    return _open_project(root, batch.options), batch


def _open_project(root: Path, options: Options) -> Project:
    config = load_fix_config(root, Path(options.config) if options.config else None)
    # Save the path, since $PROJECT_CONFIG may not be set when the batch is resumed.
    return Project(config, replace(options, config=str(config.path) if config.path else None))


def _agent(batch: Batch) -> str:
    if batch.options.agent is None:
        raise InputError(
            "no agent was named",
            remedy="Pass --agent claude, codex or command:CMD; or go step by step with --next.",
        )
    return batch.options.agent


def _check_before_start(project: Project, batch: Batch) -> None:
    """Report every problem that can be known before any work is done."""
    choose_reviewers(project.reviewers, config=project.config.review)
    for warning in warnings(project, _agent(batch), batch.issues):
        say(f"warning: {warning}")
    if git.ask(project.root, "status", "--porcelain", "--untracked-files=no"):
        say(f"note: fixes start from the commit {batch.base[:8]}, without your uncommitted changes")
