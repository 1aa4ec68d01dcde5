"""Writing the JSON and Markdown report of each phase, and the list of tech debt."""

import shlex
from functools import cache
from pathlib import Path
from typing import Literal

from jinja2 import Environment

from bug_hunter.core import artifacts, clock
from bug_hunter.core.files import write_text
from bug_hunter.core.locks import locked
from bug_hunter.core.state import state_dir
from bug_hunter.core.templates import environment
from bug_hunter.fix.approval import waiting_approval
from bug_hunter.fix.job import Job
from bug_hunter.fix.places import debt_file, reports_folder
from bug_hunter.fix.state import PHASES, STEPS, Case, Json, phase_of
from bug_hunter.redaction import redact_text
from bug_hunter.reports.markdown_text import cell, code, fenced, inline


def write_reports(job: Job) -> None:
    """Write the reports of the latest phase, and remove those left by an earlier attempt."""
    case, folder = job.case, reports_folder(job.root, job.case)
    reached = {phase_of(outcome["step"]) for outcome in case.rulings}
    for phase in set(PHASES) - reached:
        for suffix in ("json", "md"):
            (folder / f"{phase}.{suffix}").unlink(missing_ok=True)
    phase = phase_of(case.rulings[-1]["step"])
    artifact = job.project.clean(_artifact(case, phase))
    artifacts.save(folder / f"{phase}.json", artifact)
    template = _templates().get_template(f"{phase}.md.j2")
    write_text(folder / f"{phase}.md", template.render(it=artifact, case=case))


def _artifact(case: Case, phase: str) -> Json:
    *earlier, last = (outcome for outcome in case.rulings if phase_of(outcome["step"]) == phase)
    found = (case.evidence.get(step, {}) for step in STEPS if phase_of(step) == phase)
    return {
        "issue_id": case.issue_id,
        "phase": phase,
        "base": case.base,
        "branch": case.branch,
        **({"result": case.status} if phase == "test" else {}),
        "gate": last,
        **({"approval": asked} if (asked := waiting_approval(case)) else {}),
        **(
            {"approved": [r for each in case.approved.values() for r in each]}
            if case.approved
            else {}
        ),
        "earlier_gates": earlier,
        **{key: value for evidence in found for key, value in evidence.items()},
    }


@cache
def _templates() -> Environment:
    filters = {"inline": inline, "cell": cell, "code": code, "fenced": fenced, "quote": shlex.quote}
    return environment(Path(__file__).with_name("templates"), **filters)


DebtKind = Literal["tactical_fix", "skipped_validation", "noted"]


def record_debt(root: Path, issue_id: str, kind: DebtKind, description: str) -> Path:
    """Recording the same debt again adds nothing."""
    entry = {"issue_id": issue_id, "kind": kind, "description": redact_text(description)}
    with locked(state_dir(root) / "fix" / "debt.lock"):
        path = debt_file(root)
        debts = artifacts.load(path, "fix_tech_debt") if path.exists() else {"entries": []}
        if not any(entry.items() <= known.items() for known in debts["entries"]):
            debts["entries"].append(entry | {"recorded_at": clock.now()})
            artifacts.save(path, debts)
    return path
