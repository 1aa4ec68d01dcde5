"""What the pre-commit framework asks a hook to review."""

import os
from collections.abc import Sequence
from pathlib import Path

from bug_hunter.change.collect import require_repository
from bug_hunter.core import git
from bug_hunter.core.subject import Subject


def pre_commit_subject(repo: Path | None, files: Sequence[str]) -> Subject:
    """It names a range in the environment, but only the files given reveal `--all-files`."""
    start, end = map(os.environ.get, ("PRE_COMMIT_FROM_REF", "PRE_COMMIT_TO_REF"))
    if start and end:
        return Subject(repo, base=start, head=end)
    if set(files) <= _being_committed(require_repository(repo or Path.cwd())):
        return Subject(repo, staged=True)
    return Subject(repo, whole_files=tuple(files))


def _being_committed(root: Path) -> set[str]:
    """The files that pre-commit may pass for a commit, for which it puts unstaged edits away."""
    # In a hook of `git commit -a`, what is being committed is in an index of its own.
    env = {name: os.environ[name] for name in os.environ.keys() & {"GIT_INDEX_FILE"}}
    names = ("diff", "--name-only", "--no-renames", "--no-relative", "-z")
    staged = set(git.paths(root, *names, "--cached", env=env))
    if git.commit_of(root, "MERGE_HEAD"):  # also a conflict that was settled for our side
        staged.update(git.paths(root, *names, "--cached", "MERGE_HEAD", "--", env=env))
    return staged if env else staged - set(git.paths(root, *names))
