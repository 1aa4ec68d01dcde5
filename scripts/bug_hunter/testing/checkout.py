"""Runnable copies of a project: at a commit, or with uncommitted work."""

import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.files import write_bytes
from bug_hunter.core.locks import locked
from bug_hunter.core.processes import scratch_folder
from bug_hunter.core.state import state_dir
from bug_hunter.redaction.paths import on_disk
from bug_hunter.testing.environment import SharedDependencies

_in_this_process = threading.Lock()


class UncommittedCopies:
    """Temporary copies of the user's files as they are on disk, or as they are staged."""

    def __init__(
        self, shared: SharedDependencies, *, staged: bool, with_private: bool = True
    ) -> None:
        """`with_private` must be false for a copy that a model reads."""
        self._with_private = with_private
        self._root, self._shared, self._staged = shared.root, shared, staged

    @contextmanager
    def make(self, replaced: Mapping[str, bytes | None]) -> Iterator[Path]:
        """A fresh copy in which some files have other contents. None deletes a file."""
        with scratch_folder() as scratch:
            copy = scratch / self._root.name
            copy.mkdir()
            self._copy_files(copy)
            self._shared.add_to(copy, with_private=self._with_private)
            for path, text in replaced.items():
                replace_file(copy, path, text)
            yield copy

    def _copy_files(self, copy: Path) -> None:
        if self._staged:
            git.git(self._root, "checkout-index", "--all", f"--prefix={copy}/")
        for path in self._paths:
            source, target = self._root / path, copy / path
            if source.is_symlink() or source.is_file():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target, follow_symlinks=False)

    @cached_property
    def _paths(self) -> list[str]:
        """Those to take from the disk. A submodule's files are never staged here."""
        own = git.paths(self._root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        nested = git.paths(self._root, "ls-files", "-z", "--recurse-submodules")
        inner = sorted(set(nested).difference(own))
        return inner if self._staged else [*dict.fromkeys(own), *inner]


def replace_file(copy: Path, path: str, text: bytes | None) -> None:
    """None deletes it. Nothing is written through a link."""
    target = on_disk(copy, path)
    if not target.parent.resolve().is_relative_to(copy) or ".." in target.parts:
        return  # a diff file may name any path
    if target.is_symlink() and text == os.fsencode(target.readlink()):
        return  # that is how git holds a link
    if text is None or target.is_symlink():
        target.unlink(missing_ok=True)
    if text is not None and not (target.is_file() and target.read_bytes() == text):
        write_bytes(target, text, keep_mode=True)


class ScratchCheckout:
    """A git worktree that holds one commit and nothing else, so that no hidden file counts.

    It is made on first use, in place of whatever a killed run left in `folder`.
    """

    def __init__(
        self, root: Path, shared: SharedDependencies, folder: Path, stopping: threading.Event
    ) -> None:
        self._root, self._shared = root, shared
        self._folder, self._stopping = folder, stopping
        self._exists = False

    def at(self, commit: str) -> Path:
        if self._stopping.is_set():  # Ctrl-C reaches only the main thread
            raise KeyboardInterrupt
        folder = self._folder
        if not self._exists:
            add_empty_worktree(self._root, folder, commit, "--detach")
            self._exists = True
        require_intact(folder)
        git.git(folder, "checkout", "--quiet", "--force", "--detach", commit)
        git.git(folder, "clean", "-ffdxq")
        self._shared.add_to(folder)
        return folder

    def close(self) -> None:
        if self._exists:
            remove_worktree(self._root, self._folder, *self._folder.parents[:2])
            self._exists = False


@contextmanager
def worktrees_locked(root: Path) -> Iterator[None]:
    """git fails if it meets a worktree that another git is still adding."""
    with _in_this_process, locked(state_dir(root) / "fix" / "worktrees.lock"):
        yield


def add_empty_worktree(root: Path, folder: Path, start: str, *options: str) -> None:
    """Its files are left to the caller, since git-crypt needs its keys before a checkout."""
    with worktrees_locked(root):
        _discard(root, folder)
        git.git(root, "worktree", "add", "--quiet", "--no-checkout", *options, str(folder), start)
    # git-crypt looks for them in each worktree's own git folder. A sandbox hides the user's keys
    # from the agent, and that covers a link to them but not a copy.
    keys = git_path(root, "git-crypt")
    if keys and keys.is_dir() and (own := git_path(folder, "git-crypt")):
        if os.name == "nt":  # where links need a privilege
            shutil.copytree(keys, own)
        else:
            own.symlink_to(keys)


def remove_worktree(root: Path, folder: Path, *parents: Path) -> None:
    """`parents` are removed too, unless other worktrees are in them."""
    with worktrees_locked(root):
        _discard(root, folder)
        with suppress(OSError):
            for parent in parents:
                parent.rmdir()


def _discard(root: Path, folder: Path) -> None:
    """Only for a folder that holds nobody's work. `git worktree prune` would hit the user's too."""
    if folder.exists():
        shutil.rmtree(folder)
    git.ask(root, "worktree", "remove", "--force", "--force", str(folder))


def git_path(folder: Path, name: str) -> Path | None:
    path = git.ask(folder, "rev-parse", "--path-format=absolute", "--git-path", name)
    return Path(path) if path else None


def require_intact(folder: Path) -> None:
    """Without its `.git` file, git would act on whatever repository lies above the folder."""
    own = git.ask(folder, "rev-parse", "--absolute-git-dir")
    link = Path(own, "gitdir") if own else None
    named = link.parent / os.fsdecode(link.read_bytes().strip()) if link and link.exists() else None
    if named is None or named.resolve() != folder.resolve() / ".git":
        raise IncompleteError(
            f"{folder} is no longer a worktree of this repository",
            remedy="Run `git worktree repair` in your checkout, or pass --restart.",
        )
