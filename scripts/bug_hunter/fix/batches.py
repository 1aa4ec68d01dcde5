"""Choosing the issues of a batch, saving it so that it can be resumed, and running it."""

import csv
import os
import re
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from bug_hunter.core import git, processes
from bug_hunter.core.artifacts import parse_json
from bug_hunter.core.digests import digest
from bug_hunter.core.errors import BugHunterError, InputError
from bug_hunter.core.files import read_text
from bug_hunter.core.state import state_dir
from bug_hunter.fix import steps
from bug_hunter.fix.driver import drive
from bug_hunter.fix.job import Job, Options, Project
from bug_hunter.fix.origins import source_config
from bug_hunter.fix.sources import search_issues
from bug_hunter.fix.sources.issue import field_columns
from bug_hunter.fix.state import checked_id, load_signed, save_signed, slug
from bug_hunter.fix.summary import Row, error_row, summary_row
from bug_hunter.reviewers.models.options import Shard

MAX_ISSUES = 10_000
_COMMENT = re.compile(r"(?:^|\s)#(?!\d+\b).*")  # `#12` is an issue
_SEPARATOR = re.compile(r"[,;\t](?![^\[]*\])")  # not among a test's parameters
_ROWS_ABOVE_HEADING = 10
_BATCHES_LISTED = 5


def ids_in(text: str) -> list[str]:
    """The ids in a text, one to a line or separated by commas."""
    cells = (
        cell for line in text.splitlines() for cell in _SEPARATOR.split(_COMMENT.sub("", line))
    )
    return list(filter(None, (cell.strip().strip('"') for cell in cells)))


def ids_in_file(path: Path) -> list[str]:
    text = read_text(path)
    if text.lstrip().startswith("["):
        return [str(each) for each in parse_json(text, str(path))]
    lines = [line for line in text.splitlines() if not line.startswith("```")]
    column = _column_of_ids(lines)
    return ids_in("\n".join(lines)) if column is None else column


def _column_of_ids(lines: Sequence[str]) -> list[str] | None:
    """The ids in a table, under a heading such as `Issue key`. None if it is no such table."""
    for start, line in enumerate(lines[:_ROWS_ABOVE_HEADING]):
        delimiter = max(",;\t", key=line.count)
        if at := field_columns(next(csv.reader([line], delimiter=delimiter)), {}).get("issue_id"):
            if delimiter not in line:
                return ids_in("\n".join(lines[start + 1 :]))
            rows = csv.reader(lines[start + 1 :], delimiter=delimiter)
            return [row[at[0]] for row in rows if row[at[0] :] and row[at[0]].strip()]
    return None


def select(
    project: Project, named: Iterable[str], query: str | None = None, shard: Shard | None = None
) -> list[str]:
    found = [] if query is None else search_issues(query, source_config(project))
    ids = list(dict.fromkeys(map(checked_id, [*named, *found])))
    if not ids:
        raise InputError("no issue was named" if query is None else "no issue matches the query")
    if len(ids) > MAX_ISSUES:
        raise InputError(f"{len(ids):,} issues are over the limit of {MAX_ISSUES:,} in a batch")
    return _issues_of_shard(ids, shard, is_searched=bool(found)) if shard else ids


def _issues_of_shard(ids: Sequence[str], shard: Shard, *, is_searched: bool) -> list[str]:
    """Deal a list out evenly. Search results may differ between shards, so hash those instead."""
    places = {
        issue_id: int(digest(issue_id), 16) if is_searched else place
        for place, issue_id in enumerate(sorted(ids))
    }
    return [each for each in ids if places[each] % shard.total == shard.number - 1]


@dataclass
class Batch:
    id: str
    issues: list[str]
    base: str
    options: Options
    folder_typed_in: str  # `command:./agent.py` is relative to it


def new_batch(project: Project, name: str | None, issues: Sequence[str]) -> Batch:
    root, options = project.root, project.options
    base = git.commit_of(root, options.base or "HEAD")
    if base is None:
        raise InputError(f"cannot find the commit {options.base} in {root}")
    if name and (known := load_batch(root, name)) and known.issues != list(issues):
        raise InputError(
            f"the batch {name} exists, with other issues",
            remedy="Resume it with --batch-id alone, or choose another id.",
        )
    name = name or f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    return Batch(name, list(issues), base, options, str(Path.cwd()))


def name_for_steps(issues: Sequence[str]) -> str:
    """The batch id for `--next`, which is the same whenever the same issues are named."""
    return f"steps-{digest(ascii(list(issues)), 8)}"


def known_batch(root: Path, name: str) -> Batch:
    if (batch := load_batch(root, name)) is None:
        saved = batch_folder(root, name).parent.glob("*/batch.json")
        newest = sorted(saved, key=lambda path: -path.stat().st_mtime)[:_BATCHES_LISTED]
        names = ", ".join(path.parent.name for path in newest)
        raise InputError(
            f"there is no batch {name} in {root}",
            remedy=f"The newest are: {names}." if names else "Name the issues to start one.",
        )
    return batch


def batch_folder(root: Path, name: str) -> Path:
    return state_dir(root) / "fix" / "batches" / slug(name)


def save_batch(root: Path, batch: Batch) -> None:
    save_signed(batch_folder(root, batch.id) / "batch.json", asdict(batch))


def load_batch(root: Path, name: str) -> Batch | None:
    if not (path := batch_folder(root, name) / "batch.json").exists():
        return None
    stored = load_signed(path, "Name its issues again, in a new batch: each goes on where it was.")
    known = {each.name for each in fields(Options)}
    options = Options(**{key: value for key, value in stored["options"].items() if key in known})
    return Batch(stored["id"], stored["issues"], stored["base"], options, stored["folder_typed_in"])


def run_batch(project: Project, batch: Batch, agent: str, opening: steps.Opening) -> list[Row]:
    """Return a row for each issue. An error in one issue does not stop the others."""
    running = set[Job]()

    def fix(issue_id: str) -> Row:
        try:
            with steps.opened(project, issue_id, opening) as job:
                running.add(job)
                if not project.stopping.is_set():
                    drive(job, agent)
                return summary_row(job)
        except (BugHunterError, OSError) as error:
            return error_row(project, issue_id, error)

    with processes.interruptible(), ThreadPoolExecutor(project.options.jobs) as pool:
        try:
            return list(pool.map(fix, batch.issues))
        except KeyboardInterrupt:
            project.stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for job in list(running):
                job.budget.cancel()
            processes.stop_all()
            raise
