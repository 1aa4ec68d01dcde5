"""A batch: some issues, and all that is needed to go on with them after any interruption."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, fields
from hashlib import sha256
from pathlib import Path

from bug_hunter.agents.stopping import interruptible
from bug_hunter.core import git, processes
from bug_hunter.core.errors import BugHunterError, InputError
from bug_hunter.core.state import state_dir
from bug_hunter.fix import steps
from bug_hunter.fix.case import Json
from bug_hunter.fix.driver import drive
from bug_hunter.fix.names import slug
from bug_hunter.fix.project import Job, Options, Project
from bug_hunter.fix.seals import load_sealed, save_sealed
from bug_hunter.fix.summary import error_row, row_of

_BATCHES_LISTED = 5


@dataclass
class Batch:
    id: str
    issues: list[str]
    base: str
    options: Options
    folder_typed_in: str  # `command:./agent.py` means a file there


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
    """Step by step, each call may name the same issues again, and means the same batch."""
    return f"steps-{sha256(ascii(list(issues)).encode()).hexdigest()[:8]}"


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
    save_sealed(batch_folder(root, batch.id) / "batch.json", asdict(batch))


def load_batch(root: Path, name: str) -> Batch | None:
    if not (path := batch_folder(root, name) / "batch.json").exists():
        return None
    stored = load_sealed(path, "Name its issues again, in a new batch: each goes on where it was.")
    known = {each.name for each in fields(Options)}
    options = Options(**{key: value for key, value in stored["options"].items() if key in known})
    return Batch(stored["id"], stored["issues"], stored["base"], options, stored["folder_typed_in"])


def run_batch(project: Project, batch: Batch, agent: str, opening: steps.Opening) -> list[Json]:
    """One row for each issue. No issue's trouble stops another."""
    running = set[Job]()

    def fix(issue_id: str) -> Json:
        try:
            with steps.opened(project, issue_id, opening) as job:
                running.add(job)
                if not project.stopping.is_set():
                    drive(job, agent)
                return row_of(job)
        except (BugHunterError, OSError) as error:
            return error_row(project, issue_id, error)

    with interruptible(), ThreadPoolExecutor(project.options.jobs) as pool:
        try:
            return list(pool.map(fix, batch.issues))
        except KeyboardInterrupt:
            project.stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for job in list(running):
                job.budget.cancel()
            processes.stop_all()
            raise
