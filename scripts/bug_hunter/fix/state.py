"""The saved state of an issue. Only gates add to it, and it is signed so no agent can forge it."""

import hmac
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from bug_hunter.core import artifacts, json_text
from bug_hunter.core.approval import user_dir
from bug_hunter.core.digests import digest
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, write_bytes
from bug_hunter.core.locks import locked
from bug_hunter.core.state import state_dir

Step = Literal["extract", "reproduce", "analyze", "implement", "test"]
Decision = Literal["PROCEED", "RETRY", "CHECKPOINT"]
Status = Literal["open", "fixed", "unverified", "checkpoint"]
Json = dict[str, Any]

STEPS: tuple[Step, ...] = ("extract", "reproduce", "analyze", "implement", "test")
PHASES = ("extract", "analyze", "implement", "test")

BRANCH_PREFIX = "bugfix/"
MAX_ID_LENGTH = 1000
_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*(?:\.[A-Za-z0-9_-]+)*")
_RESERVED = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?|.*\.lock")  # Windows, git
_LONGEST = 60
_DIGEST_LENGTH = 8
_KEY_BYTES = 32


def checked_id(typed: str) -> str:
    issue_id = re.sub(r"^#(?=\d+$)", "", typed.strip())
    if not issue_id or len(issue_id) > MAX_ID_LENGTH or not issue_id.isprintable():
        raise InputError(
            f"{typed[:_LONGEST]!r} is not an issue id",
            remedy=f"An id is one line of up to {MAX_ID_LENGTH:,} characters.",
        )
    return issue_id


def slug(name: str) -> str:
    """An untrusted id in a form that is safe in a path and in a branch name.

    A name that has to be changed gets a digest, so that two names never share a slug.
    """
    if len(name) <= _LONGEST and _PLAIN.fullmatch(name) and not _RESERVED.fullmatch(name):
        return name
    words = re.sub(r"[^A-Za-z0-9_]+", "-", name)[-_LONGEST:].strip("-_")
    return f"{words or 'issue'}-{digest(name, _DIGEST_LENGTH)}"


def phase_of(step: Step) -> str:
    """Reproducing is part of the analyze phase, since its test run ranks the suspects."""
    return "analyze" if step == "reproduce" else step


class GateOutcome(TypedDict):
    """What was decided about a `GateResult`, as it is saved. See schemas/fix_gate.json."""

    step: Step
    decision: Decision
    reasons: list[str]
    notes: list[str]


class Question(TypedDict):
    """What a person must approve before a step passes."""

    step: Step
    key: str  # of the step and the files, so that an approval covers nothing else
    reasons: list[str]
    diff: str


class GateResult(NamedTuple):
    """What a gate found. It passes when there are no problems and no question."""

    evidence: Json
    problems: list[str]
    notes: tuple[str, ...] = ()
    is_outage: bool = False  # the agent cannot solve the problems, so it is not asked again
    question: Question | None = None
    is_for_a_person: bool = (
        False  # the agent could not avoid the question, so it is not asked again
    )


@dataclass
class Case:
    """The names of the fields are part of the saved format."""

    issue_id: str
    base: str
    worktree: str
    batch: str = ""
    step: Step = "extract"
    status: Status = "open"
    is_laid_out: bool = False  # the worktree is complete, and may hold somebody's work
    is_refused: bool = False  # a gate caused the checkpoint, not an outage or a budget
    is_settled: bool = True  # the branch, the reports and the tech debt are up to date
    evidence: dict[Step, Json] = field(default_factory=dict)  # schemas/fix_PHASE.json
    rulings: list[GateOutcome] = field(default_factory=list)
    retried: list[Step] = field(default_factory=list)
    spent: dict[str, Json] = field(default_factory=dict)  # by batch
    question: Question | None = None  # at a checkpoint, or just approved
    answer: Any = None  # the agent's answer that led to the question
    approved: dict[str, list[str]] = field(default_factory=dict)  # the reasons, by a question's key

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
    def is_given_test(self) -> bool:
        """The reproduction came with the issue, and no agent wrote it."""
        return "failing_test" in self.evidence["extract"]

    @property
    def waiting_question(self) -> Question | None:
        return self.question if self.status == "checkpoint" else None

    def approve(self, asked: Question) -> None:
        """Approve what a gate asked, and go back to that gate."""
        self.approved[asked["key"]] = asked["reasons"]
        self.status, self.step, self.retried = "open", asked["step"], []

    @property
    def commit(self) -> str | None:
        """The commit of the fix, once the implement gate has accepted it."""
        return self.evidence["implement"]["commit"] if self.step == "test" else None


def case_folder(root: Path, issue_id: str) -> Path:
    return state_dir(root) / "fix" / "issues" / slug(issue_id)


def case_file(root: Path, issue_id: str) -> Path:
    return case_folder(root, issue_id) / "case.json"


def load_case(root: Path, issue_id: str) -> Case | None:
    if not (path := case_file(root, issue_id)).exists():
        return None
    stored = load_signed(path, "Nothing in it can be trusted. Start again with --restart.")
    return Case(**{each.name: stored[each.name] for each in fields(Case) if each.name in stored})


def save_case(root: Path, case: Case) -> None:
    save_signed(case_file(root, case.issue_id), vars(case))


def key_folder() -> Path:
    """Where the signing key is. Agents are kept out of it."""
    return user_dir() / "fix"


def save_signed(path: Path, content: Mapping[str, Any]) -> None:
    artifacts.save(path, {"content": content, "seal": _signature(path, content)})


def load_signed(path: Path, remedy: str) -> dict[str, Any]:
    try:
        stored = artifacts.parse_json(read_text(path), str(path))
    except InputError as error:
        raise InputError(f"{path} is damaged", remedy=remedy) from error
    artifacts.check_version(stored, str(path))
    content = stored.get("content") if isinstance(stored, dict) else None
    if not isinstance(content, dict) or stored.get("seal") != _signature(path, content):
        raise InputError(
            f"{path} was edited, or written by another user or on another machine", remedy=remedy
        )
    return content


def _signature(path: Path, content: Mapping[str, Any]) -> str:
    """The folder's name is signed too, so that one issue's state cannot stand for another's."""
    message = json_text.dumps([path.parent.name, content], sort_keys=True)
    return hmac.digest(_key(), message, "sha256").hex()


def _key() -> bytes:
    path = key_folder() / "key"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(path.with_name("lock")):
            if not path.exists():
                write_bytes(path, os.urandom(_KEY_BYTES))
    return path.read_bytes()
