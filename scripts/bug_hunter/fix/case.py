"""All that is known about one issue. Only gates add to it; the reports are copies of it."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from bug_hunter.core.state import state_dir
from bug_hunter.fix.names import BRANCH_PREFIX, slug
from bug_hunter.fix.seals import load_sealed, save_sealed

Step = Literal["extract", "reproduce", "analyze", "implement", "test"]
Decision = Literal["PROCEED", "RETRY", "CHECKPOINT"]
Status = Literal["open", "fixed", "unverified", "checkpoint"]
Json = dict[str, Any]

STEPS: tuple[Step, ...] = ("extract", "reproduce", "analyze", "implement", "test")
PHASES = ("extract", "analyze", "implement", "test")


def phase_of(step: Step) -> str:
    """Analyze has two steps, since the ranking for its second comes from running its first."""
    return "analyze" if step == "reproduce" else step


class Ruling(TypedDict):
    step: Step
    decision: Decision
    reasons: list[str]
    notes: list[str]


class Judged(NamedTuple):
    """What a gate found. It passes when there are no problems."""

    evidence: Json
    problems: list[str]
    notes: tuple[str, ...] = ()
    is_outage: bool = False  # the problems are not the agent's to solve, so it is not asked again


@dataclass
class Case:
    issue_id: str
    base: str
    worktree: str
    batch: str = ""
    step: Step = "extract"
    status: Status = "open"
    is_laid_out: bool = False  # from then on, the worktree may hold somebody's work
    is_refused: bool = False  # the checkpoint is a gate's, not that of an outage or a budget
    is_settled: bool = True  # the branch, the reports and the debt show this state
    evidence: dict[Step, Json] = field(default_factory=dict)  # schemas/fix_PHASE.json
    rulings: list[Ruling] = field(default_factory=list)
    retried: list[Step] = field(default_factory=list)
    spent: dict[str, Json] = field(default_factory=dict)  # by batch

    @property
    def slug(self) -> str:
        return slug(self.issue_id)

    @property
    def branch(self) -> str:
        return BRANCH_PREFIX + self.slug

    @property
    def issue(self) -> Json:
        issue: Json = self.evidence["extract"]["issue"]
        return issue

    @property
    def commit(self) -> str | None:
        """The fix, while it is on the branch."""
        return self.evidence["implement"]["commit"] if self.step == "test" else None


def case_folder(root: Path, issue_id: str) -> Path:
    return state_dir(root) / "fix" / "issues" / slug(issue_id)


def case_file(root: Path, issue_id: str) -> Path:
    return case_folder(root, issue_id) / "case.json"


def load_case(root: Path, issue_id: str) -> Case | None:
    if not (path := case_file(root, issue_id)).exists():
        return None
    stored = load_sealed(path, "Nothing in it can be trusted. Start again with --restart.")
    return Case(**{each.name: stored[each.name] for each in fields(Case) if each.name in stored})


def save_case(root: Path, case: Case) -> None:
    save_sealed(case_file(root, case.issue_id), vars(case))
