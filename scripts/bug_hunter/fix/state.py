"""All that is known about one issue. Only gates add to it, and it is signed against forgery."""

import hmac
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

import orjson

from bug_hunter.core import artifacts
from bug_hunter.core.approval import user_dir
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, write_bytes
from bug_hunter.core.locks import locked
from bug_hunter.core.state import state_dir
from bug_hunter.fix.issue_ids import BRANCH_PREFIX, slug

_KEY_BYTES = 32


def key_folder() -> Path:
    return user_dir() / "fix"


def save_sealed(path: Path, content: Mapping[str, Any]) -> None:
    artifacts.save(path, {"content": content, "seal": _seal(path, content)})


def load_sealed(path: Path, remedy: str) -> dict[str, Any]:
    try:
        stored = artifacts.parse_json(read_text(path), str(path))
    except InputError as error:
        raise InputError(f"{path} is damaged", remedy=remedy) from error
    artifacts.check_version(stored, str(path))
    content = stored.get("content") if isinstance(stored, dict) else None
    if not isinstance(content, dict) or stored.get("seal") != _seal(path, content):
        raise InputError(
            f"{path} was edited, or written by another user or on another machine", remedy=remedy
        )
    return content


def _seal(path: Path, content: Mapping[str, Any]) -> str:
    """The folder's name is signed too, so that one issue's state cannot stand for another's."""
    message = orjson.dumps([path.parent.name, content], option=orjson.OPT_SORT_KEYS)
    return hmac.digest(_key(), message, "sha256").hex()


def _key() -> bytes:
    path = key_folder() / "key"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(path.with_name("lock")):
            if not path.exists():
                write_bytes(path, os.urandom(_KEY_BYTES))
    return path.read_bytes()


Step = Literal["extract", "reproduce", "analyze", "implement", "test"]
Decision = Literal["PROCEED", "RETRY", "CHECKPOINT"]
Status = Literal["open", "fixed", "unverified", "checkpoint"]
Json = dict[str, Any]

STEPS: tuple[Step, ...] = ("extract", "reproduce", "analyze", "implement", "test")
PHASES = ("extract", "analyze", "implement", "test")


def phase_of(step: Step) -> str:
    """Analyze has two steps, since the ranking for its second comes from running its first."""
    return "analyze" if step == "reproduce" else step


class GateOutcome(TypedDict):
    step: Step
    decision: Decision
    reasons: list[str]
    notes: list[str]


class GateResult(NamedTuple):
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
    rulings: list[GateOutcome] = field(default_factory=list)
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
