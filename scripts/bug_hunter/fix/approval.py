"""What a gate cannot decide, it asks of a person. Only `bug-hunter approve ID` answers."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.digests import digest
from bug_hunter.core.errors import InputError
from bug_hunter.core.locks import locked
from bug_hunter.fix import commits
from bug_hunter.fix.job import Job
from bug_hunter.fix.state import Case, Json, Question, case_file, case_folder, load_case, save_case


def question(
    job: Job, commit: str, reasons: Iterable[str], paths: Iterable[str], about: str = ""
) -> Question | None:
    """None if there is nothing to ask, or a person has approved these very files for this step.

    `paths` are the files to show. `about` is what else an approval must be bound to.
    """
    if not (listed := list(reasons)):
        return None
    case = job.case
    key = digest(f"{case.step} {git.ask(job.root, 'rev-parse', f'{commit}^{{tree}}')} {about}")
    if key in case.approved:
        return None
    shown = sorted(set(paths))
    diff = commits.diff_between(job.root, case.base, commit, shown) if shown else ""
    reasons, diff = job.project.clean([listed, diff])
    return {"step": case.step, "key": key, "reasons": list(reasons), "diff": diff}


def waiting_approval(case: Case) -> Json | None:
    """What to show the person, if the issue waits for one."""
    if (asked := case.waiting_question) is None:
        return None
    command = f"bug-hunter approve {shlex.quote(case.issue_id)}"
    return {"reasons": asked["reasons"], "diff": asked["diff"], "command": command}


def approve(root: Path, issue_id: str) -> tuple[Case, Question]:
    """Record the approval and reopen the issue. The next run passes the step's gate again."""
    if "BUG_HUNTER_TASK" in os.environ:
        raise InputError("an agent cannot approve a fix", remedy="Ask a person to read the edit.")
    if not case_file(root, issue_id).exists():
        raise InputError(f"no fix of {issue_id} has been started in {root}")
    with locked(case_folder(root, issue_id) / "lock"):
        case = load_case(root, issue_id)
        if case is None or (asked := case.waiting_question) is None:
            raise InputError(f"{issue_id} is not waiting for an approval")
        case.approve(asked)
        save_case(root, case)
    return case, asked
