"""The worktree and the branch in which an agent works on an issue.

Every function may have been killed half-way in an earlier run, and can be called again.
"""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.errors import InputError
from bug_hunter.core.state import state_dir
from bug_hunter.fix import commits
from bug_hunter.fix.state import Case
from bug_hunter.testing.checkout import (
    add_empty_worktree,
    git_path,
    remove_worktree,
    require_intact,
    worktrees_locked,
)

_SCRATCH = "_trials"  # no slug starts with an underscore


def default_home(root: Path) -> Path:
    """Beside the checkout. Inside it, its own test runner and linter would find the copies."""
    if os.access(root.parent, os.W_OK):
        return root.with_name(f"{root.name}-bugfix")
    return state_dir(root) / "worktrees"


def require_free(root: Path, case: Case) -> None:
    taken = [f"the branch {case.branch}"] if tip_of(root, case.branch) else []
    taken += [f"the folder {case.worktree}"] if os.path.lexists(case.worktree) else []
    if taken:
        raise InputError(
            f"{' and '.join(taken)} would be overwritten",
            remedy="Pass --restart to keep what is there under another name.",
        )


def tip_of(root: Path, branch: str) -> str | None:
    return git.commit_of(root, f"refs/heads/{branch}")


def lay_out(root: Path, case: Case) -> None:
    """Create the worktree, in place of a half-made one if need be."""
    folder = Path(case.worktree)
    _drop_stale_lock(root, f"refs/heads/{case.branch}")
    if not tip_of(root, case.branch):
        git.git(root, "update-ref", f"refs/heads/{case.branch}", case.base, "")
    add_empty_worktree(root, folder, case.branch)
    git.git(folder, "reset", "--quiet", "--hard", "--no-recurse-submodules")
    commits.withhold_encrypted(folder)
    if index := git_path(folder, "index"):
        commits.keep_index(folder, index)


def point_at(case: Case, commit: str) -> None:
    """Move the issue's branch. The worktree's files stay as they are."""
    folder, ref = Path(case.worktree), f"refs/heads/{case.branch}"
    require_intact(folder)
    if git.ask(folder, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD") == f"{commit}\n{ref}":
        return
    for name in ("index", "HEAD", ref):
        _drop_stale_lock(folder, name)
    try:
        git.git(folder, "read-tree", "--reset", commit)
    except git.GitError:  # an agent has marked an edited file as unchanged
        git.git(folder, "read-tree", commit)
    git.git(folder, "update-ref", "-m", "bug-hunter fix", ref, commit)
    git.git(folder, "symbolic-ref", "HEAD", ref)


def keep_reproduction(root: Path, slug: str, commit: str | None) -> None:
    """The commit is on no branch, so a ref keeps it from `git gc`. None deletes the ref."""
    ref = f"refs/bug-hunter/reproductions/{slug}"
    _drop_stale_lock(root, ref)
    git.git(root, "update-ref", *((ref, commit) if commit else ("-d", ref)))


def remove_if_clean(root: Path, case: Case) -> None:
    """This frees the branch for `git switch`. Uncommitted work keeps the worktree."""
    folder = Path(case.worktree)
    if not (folder.exists() and case.commit):
        return
    require_intact(folder)
    if not commits.changed_paths(root, case.commit, commits.tree_of(folder, case.commit)):
        remove_worktree(root, folder, folder.parent)


def set_aside(root: Path, folder: Path, branch: str) -> str | None:
    """Rename an earlier attempt's worktree and branch. Returns the ending that they were given."""
    has_branch = tip_of(root, branch) is not None
    if not (has_branch or folder.exists()):
        return None
    if git.ask(root, "symbolic-ref", "--quiet", "HEAD") == f"refs/heads/{branch}":
        raise InputError(f"your checkout is on {branch}", remedy="Switch to another branch.")
    ending = next(
        ending
        for ending in (f".old{number}" for number in count(1))
        if not (tip_of(root, branch + ending) or os.path.lexists(f"{folder}{ending}"))
    )
    with worktrees_locked(root):
        if folder.exists():
            moved = folder.rename(f"{folder}{ending}")
            git.ask(root, "worktree", "repair", str(moved))  # it need not have been a worktree
        if has_branch:
            git.git(root, "branch", "--move", branch, branch + ending)
    return ending


def scratch_folder(case: Case) -> Path:
    """Where the gates run tests, out of the agent's way."""
    return Path(case.worktree).parent / _SCRATCH / case.slug


def _drop_stale_lock(folder: Path, name: str) -> None:
    """The caller holds the issue's lock, so this one is from a git that was killed."""
    if path := git_path(folder, f"{name}.lock"):
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
