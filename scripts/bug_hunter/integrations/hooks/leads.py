"""What a hook knows of a project: the leads that still hold, and what it has said already."""

from __future__ import annotations

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path

from bug_hunter.diagnosis.briefing_format import FILE_NAME, FORMAT, Briefing, Lead, hash_of, seal_of

_FORGOTTEN_AFTER_SECONDS = 7 * 24 * 3600
_JUST_NOW_SECONDS = 10
# Names from core.state and the memory, which are too costly to import just for these.
_STATE_FOLDER, _STATE_IN_GIT = ".bug-hunter", "bug-hunter"
_FAILING_MARKER, _SPOOL = "failing", "spool"


class ProjectLeads:
    def __init__(self, root: Path, state: Path) -> None:
        self.root, self._state = root, state
        self._briefing = state / FILE_NAME

    @property
    def has_just_recorded(self) -> bool:
        return self._is_failing and _age(self._briefing) < _JUST_NOW_SECONDS

    @property
    def _is_failing(self) -> bool:
        return (self._state / _FAILING_MARKER).exists() and self._briefing.is_file()

    def leads(self) -> list[Lead]:
        """Those whose code is unchanged, unless a later run is waiting to be taken in."""
        if not self._is_failing or any((self._state / _SPOOL).glob("*.json")):
            return []
        briefing: Briefing = json.loads(self._briefing.read_bytes())
        if (briefing["format"], briefing["seal"]) != (FORMAT, seal_of(self._state)):
            return []
        return [lead for lead in briefing["leads"] if self._holds(lead)]

    def _holds(self, lead: Lead) -> bool:
        return (
            time.time() - lead["failed_at"] < _FORGOTTEN_AFTER_SECONDS
            and not self._marker(_set_aside(lead)).exists()
            and all(hash_of(self.root / file) == known for file, known in lead["files"].items())
        )

    def set_leads_aside(self) -> None:
        """Until their tests are recorded as failing again."""
        for lead in self.leads():
            self.is_news(*_set_aside(lead))

    def _marker(self, topic: tuple[object, ...]) -> Path:
        name = hashlib.sha256(json.dumps(topic).encode()).hexdigest()
        return self._state / "cache" / "told" / f"{name}.told"

    def is_news(self, *topic: object) -> bool:
        """True once for a topic, even among hooks that run at the same time."""
        folder = self._marker(topic).parent
        if folder.resolve() != folder:
            return False
        folder.mkdir(parents=True, exist_ok=True)
        try:
            self._marker(topic).touch(exist_ok=False)
        except FileExistsError:
            return False
        for marker in folder.glob("*.told"):
            with suppress(FileNotFoundError):  # another hook was faster
                if _age(marker) > _FORGOTTEN_AFTER_SECONDS:
                    marker.unlink()
        return True


def _set_aside(lead: Lead) -> tuple[object, ...]:
    return "set aside", lead["cause"], lead["failed_at"]


def find_project(start: Path) -> ProjectLeads | None:
    """Where core.state keeps the state, found without git. None if bug-hunter is not used here."""
    folders = (start, *start.parents)
    root = next((folder for folder in folders if (folder / ".git").exists()), start)
    common = _common_git_folder(root)
    home = common.parent if common.name == ".git" else root
    for state in (common / _STATE_IN_GIT, home / _STATE_FOLDER):
        if state.is_dir() and not state.is_symlink():
            return ProjectLeads(root, state)
    return None


def _common_git_folder(root: Path) -> Path:
    folder = root / ".git"
    if folder.is_file():  # a worktree or a submodule
        folder = root / folder.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
    if (folder / "commondir").is_file():
        folder /= (folder / "commondir").read_text(encoding="utf-8").strip()
    return folder.resolve()


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime
