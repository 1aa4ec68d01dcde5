"""The statistics that a project shares with a hub, its copy of the pool, and the user's consent.

It is all kept in the user's own folder, so no repository can bring consent or a pool with it.
"""

import os
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypedDict

from bug_hunter.core import artifacts, git, schemas
from bug_hunter.core.approval import user_dir
from bug_hunter.core.digests import digest
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.state import state_path
from bug_hunter.findings.weights import rule_key

SCHEMA = "hub_experience"
VERSION = "1.0"
MOST_COUNTED = 1_000_000

Section = Literal["rules", "fixes"]
SECTIONS: tuple[Section, ...] = ("rules", "fixes")
Tallies = dict[str, dict[str, int]]

CONSENT, POOL, ATTEMPT = "consent", "pool.json", "attempt"  # files in a project's folder
SYNC_INTERVAL_SECONDS = 900


class Experience(TypedDict):
    schema_version: str
    rules: Tallies  # a built-in rule, then accepted or rejected
    fixes: Tallies  # a shape of curvature, then a pattern of fix


def experience_of(
    rules: Mapping[str, Mapping[str, float]], fixes: Mapping[str, Mapping[str, float]]
) -> Experience:
    return {"schema_version": VERSION, "rules": _bounded(rules), "fixes": _bounded(fixes)}


def _bounded(tallies: Mapping[str, Mapping[str, float]]) -> Tallies:
    return {
        subject: {word: min(round(n), MOST_COUNTED) for word, n in sorted(counts.items())}
        for subject, counts in sorted(tallies.items())
    }


def built_in_rules() -> list[str]:
    rules: list[str] = schemas.load_schema("hub_rules")["enum"]
    return rules


def voters_of(finding: Mapping[str, Any]) -> dict[str, str]:
    """Each reviewer of a remembered finding, and its rule or ""."""
    agents, rules, built_in = finding["agents"], finding["rules"], built_in_rules()
    return {
        agent: next((r for r in rules if len(agents) == 1 or rule_key(agent, r) in built_in), "")
        for agent in agents
        if agent
    }


def rule_outcomes(decisions: list[Mapping[str, Any]]) -> dict[str, Counter[str]]:
    """From decisions, newest first. A finding counts once, by its latest decision."""
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for decision in {each["fingerprint"]: each for each in reversed(decisions)}.values():
        for voter in voters_of(decision["finding"]).items():
            if (rule := rule_key(*voter)) in built_in_rules():
                outcomes[rule][decision["status"]] += 1
    return outcomes


class HubStatus(TypedDict):
    url: str | None
    sharing: bool
    synced_at: str | None
    pooled_rules: int
    pooled_fixes: int
    problem: str  # of the last attempt to sync


def hub_folder() -> Path:
    return user_dir().absolute() / "hub"


def projects_folder() -> Path:
    return hub_folder() / "projects"


def folder_of(root: Path) -> Path:
    """The folder for a project and all its worktrees."""
    return projects_folder() / digest(os.fsencode(state_path(root)), 32)


def is_planted() -> bool:
    """BUG_HUNTER_HOME may point into a checkout, whose files cannot give consent for the user."""
    folder = hub_folder()
    return folder.is_symlink() or bool(folder.is_dir() and git.ask(folder, "ls-files"))


def has_consent(root: Path) -> bool:
    return os.path.isfile(folder_of(root) / CONSENT) and not is_planted()  # noqa: PTH113 - never raises


def pool_of(root: Path) -> Experience | None:
    """None too if the copy is damaged: the next sync replaces it, and `status` reports it."""
    if not has_consent(root):
        return None
    try:
        pool: Experience = artifacts.load(folder_of(root) / POOL, SCHEMA)
    except BugHunterError:
        return None
    return pool


def sync_later(root: Path) -> None:
    """Start `bug-hunter sync` on its own if one is due. Nobody waits for it."""
    if not has_consent(root):
        return
    attempt = folder_of(root) / ATTEMPT
    with suppress(OSError):  # A review must not fail for this. `status` shows the pool's age.
        if attempt.exists() and abs(time.time() - attempt.stat().st_mtime) < SYNC_INTERVAL_SECONDS:
            return
        attempt.touch()
        subprocess.Popen(
            [sys.executable, "-P", "-m", "bug_hunter", "sync", "--repo", root],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
