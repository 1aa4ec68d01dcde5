"""A project's leads (the first suspects of failing tests), and which advice was already given."""

from __future__ import annotations

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path

from bug_hunter.diagnosis.briefing_format import FILE_NAME, FORMAT, Briefing, Lead, hash_of, seal_of

_MAX_AGE_SECONDS = 7 * 24 * 3600
_RECENT_SECONDS = 10
# Names from core.state and the memory, which are too costly to import just for these.
_STATE_FOLDER, _STATE_IN_GIT = ".bug-hunter", "bug-hunter"
_FAILING_MARKER, _SPOOL = "failing", "spool"


class ProjectLeads:
    def __init__(self, root: Path, state: Path) -> None:
        self.root, self._state = root, state
        self._briefing = state / FILE_NAME

    @property
    def has_just_recorded(self) -> bool:
        return self._is_failing and _age(self._briefing) < _RECENT_SECONDS

    @property
    def _is_failing(self) -> bool:
        return (self._state / _FAILING_MARKER).exists() and self._briefing.is_file()

    def leads(self) -> list[Lead]:
        """The leads whose code is unchanged. There are none while a newer run awaits import."""
        if not self._is_failing or any((self._state / _SPOOL).glob("*.json")):
            return []
        briefing: Briefing = json.loads(self._briefing.read_bytes())
        if (briefing["format"], briefing["seal"]) != (FORMAT, seal_of(self._state)):
            return []
        return [lead for lead in briefing["leads"] if self._is_current(lead)]

    def _is_current(self, lead: Lead) -> bool:
        return (
            time.time() - lead["failed_at"] < _MAX_AGE_SECONDS
            and not self._marker(_hidden_topic(lead)).exists()
            and all(hash_of(self.root / file) == known for file, known in lead["files"].items())
        )

    def hide_leads(self) -> None:
        """Hide the current leads until their tests are recorded as failing again."""
        for lead in self.leads():
            self.first_time(*_hidden_topic(lead))

    def _marker(self, topic: tuple[object, ...]) -> Path:
        name = hashlib.sha256(json.dumps(topic).encode()).hexdigest()
        return self._state / "cache" / "told" / f"{name}.told"

    def first_time(self, *topic: object) -> bool:
        """True only the first time for a topic, even among hooks that run at the same time."""
        folder = self._marker(topic).parent
        if folder.resolve() != folder:  # never write through a link
            return False
        folder.mkdir(parents=True, exist_ok=True)
        try:
            self._marker(topic).touch(exist_ok=False)
        except FileExistsError:
            return False
        for marker in folder.glob("*.told"):
            with suppress(FileNotFoundError):  # another hook was faster
                if _age(marker) > _MAX_AGE_SECONDS:
                    marker.unlink()
        return True

    def hold(self, recipient: str, advice: str) -> None:
        """Keeps advice for the next event that takes a reply."""
        topic = ("held", recipient)
        if advice and self.first_time(*topic):
            self._marker(topic).write_text(advice, encoding="utf-8")

    def take_held(self, recipient: str) -> str:
        with suppress(FileNotFoundError):
            advice = (marker := self._marker(("held", recipient))).read_text(encoding="utf-8")
            marker.unlink()
            return advice
        return ""


def _hidden_topic(lead: Lead) -> tuple[object, ...]:
    return "set aside", lead["cause"], lead["failed_at"]


def find_project(start: Path) -> ProjectLeads | None:
    """Finds the folder of `core.state` without running git. None if there is none yet."""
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
