"""Noticing an agent that works in the user's checkout instead of its worktree."""

from contextlib import suppress
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.errors import IncompleteError
from bug_hunter.fix.job import Project
from bug_hunter.languages import language_of

_LISTED = 5


class Watch:
    """Nothing is put back, since the edit may be the user's own."""

    def __init__(self, project: Project) -> None:
        self._project, self._before = project, _state(project)

    def require_unchanged(self) -> None:
        differences = self._before.items() ^ _state(self._project).items()
        if changed := sorted({name for name, _ in differences}):
            raise IncompleteError(
                f"your checkout changed while the agent ran: {', '.join(changed[:_LISTED])}",
                remedy="If that was you, go on. If not, the agent left its worktree: undo it.",
            )


def _state(project: Project) -> dict[str, object]:
    """Untracked files count if they are code, so an agent may keep its log there."""
    root = project.root
    state: dict[str, object] = {"HEAD": git.ask(root, "rev-parse", "HEAD")}
    listing = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    for entry in git.paths(root, *listing):
        status, name = entry[:2], entry[3:]
        is_ours = project.worktree_home in (root / name).parents
        if not is_ours and (status != "??" or language_of(name)):
            state[name] = status, _stamp(root / name)
    return state


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        status = path.lstat()
        return status.st_size, status.st_mtime_ns
    return None
