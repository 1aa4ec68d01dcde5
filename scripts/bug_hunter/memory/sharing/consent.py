"""Whether a project shares, and the pool that it last got. Reviews and scans read only this.

It is all kept in the user's own folder, so no repository can bring consent or a pool with it.
"""

import hashlib
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from bug_hunter.core import artifacts, git
from bug_hunter.core.approval import user_dir
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.state import state_path
from bug_hunter.memory.sharing.experience import SCHEMA, Experience

CONSENT, POOL, ATTEMPT = "consent", "pool.json", "attempt"  # files in a project's folder
SYNC_INTERVAL_SECONDS = 900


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
    """One for a project and all its worktrees."""
    return projects_folder() / hashlib.sha256(os.fsencode(state_path(root))).hexdigest()[:32]


def is_planted() -> bool:
    """BUG_HUNTER_HOME may point into a checkout, whose files are not the user's word."""
    folder = hub_folder()
    return folder.is_symlink() or bool(folder.is_dir() and git.ask(folder, "ls-files"))


def has_consent(root: Path) -> bool:
    return os.path.isfile(folder_of(root) / CONSENT) and not is_planted()  # noqa: PTH113 - never raises


def pool_of(root: Path) -> Experience | None:
    """None too if the copy is damaged: the next sync replaces it, and `status` shows its lack."""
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
    import subprocess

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
