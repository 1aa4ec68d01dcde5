"""What the commands of a write task may not read."""

import os
from pathlib import Path

from bug_hunter.agents.protocol import Task
from bug_hunter.core import git
from bug_hunter.core.encryption import encrypted_files

_IN_HOME = (
    ".aws", ".azure", ".claude.json", ".claude/.credentials.json", ".codex/auth.json",
    ".config/gcloud", ".config/gh", ".config/glab-cli", ".config/sops", ".docker/config.json",
    ".git-credentials", ".gnupg", ".kube", ".netrc", ".npmrc", ".pypirc", ".ssh",
)  # fmt: skip
_KEY_FOLDERS = ("git-crypt", "crypt", "git-agecrypt")
# A worktree borrows these from the user's checkout to run its tests.
_DEPENDENCY_FOLDERS = ("node_modules", "vendor", ".yarn", ".tox", ".nox", "__pycache__", "target")


def hidden_paths(task: Task) -> list[Path]:
    """Credentials in the home folder, and what is private in the user's own checkout."""
    worktree = task.files.root
    paths = [*task.hidden, *(Path.home() / name for name in _IN_HOME), *_private(worktree)]
    found = {path.resolve() for path in paths if path.exists()}
    needed = [worktree, *(image.resolve() for image in task.images)]
    kept = {path for path in found if not any(each.is_relative_to(path) for each in needed)}
    # A sandbox cannot hide a file inside a folder that it has hidden, and then starts no command.
    return sorted(path for path in kept if kept.isdisjoint(path.parents))


def _private(worktree: Path) -> list[Path]:
    """Ignored files, decrypted ones, and the keys that git's filters decrypt them with."""
    common = git.common_folder(worktree)
    if common is None or common.name != ".git":
        return []
    checkout = common.parent
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = (checkout / name for name in git.paths(checkout, *listing))
    rows = os.fsdecode(git.git(checkout, "worktree", "list", "--porcelain")).splitlines()
    copies = [Path(row.removeprefix("worktree ")) for row in rows if row.startswith("worktree ")]
    decrypted = (copy / name for name in encrypted_files(checkout) for copy in copies)
    keys = (common / name for name in _KEY_FOLDERS)
    return [*(path for path in ignored if not _is_dependency(path)), *decrypted, *keys]


def _is_dependency(path: Path) -> bool:
    is_environment = (path / "pyvenv.cfg").exists() or (path / "conda-meta").exists()
    built = path.suffix in (".pyc", ".so", ".egg-info")
    return path.name in _DEPENDENCY_FOLDERS or is_environment or built or path.is_symlink()
