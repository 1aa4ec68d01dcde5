"""Where a project's memory and cache are kept."""

from functools import cache
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import make_self_ignoring

STATE_FOLDER = ".bug-hunter"


@cache
def state_path(root: Path) -> Path:
    """The state folder that all worktrees of a project share. It may not exist yet."""
    git_folder = git.common_folder(root)
    if git_folder is None:
        if (root / STATE_FOLDER).is_symlink():
            raise InputError(f"{root / STATE_FOLDER} is a symbolic link", remedy="Remove it.")
        return root / STATE_FOLDER
    home = git_folder.parent if git_folder.name == ".git" else root
    # A state folder that came with the repository could dismiss findings, so it is not used.
    planted = (home / STATE_FOLDER).is_symlink() or git.ask(home, "ls-files", "--", STATE_FOLDER)
    return git_folder / "bug-hunter" if planted else home / STATE_FOLDER


def state_dir(root: Path) -> Path:
    """The state folder, created if need be."""
    folder = state_path(root)
    make_self_ignoring(folder)
    return folder


def cache_dir(root: Path) -> Path:
    """A folder for what can be computed again. It may be deleted at any time."""
    folder = state_dir(root) / "cache"
    folder.mkdir(exist_ok=True)
    return folder
