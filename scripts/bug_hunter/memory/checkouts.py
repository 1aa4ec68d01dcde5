"""Whether a run was made on the code of this checkout, or on another branch's.

All branches and worktrees share one memory, but a test's outcome holds only for the code that it
ran on and for later versions of that code.
"""

import os
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.graph import Graph
from bug_hunter.memory import snapshots, sources
from bug_hunter.memory.events import Event, digest
from bug_hunter.memory.store import Store
from bug_hunter.testing.results import Origin

_BRANCH_IN_CI = ("GITHUB_HEAD_REF", "CI_COMMIT_REF_NAME")  # where HEAD is detached
_HEADS = "refs/heads/"


def origin_of(root: Path, branch: str = "") -> Origin:
    """`branch` is the one that a detached HEAD stands for."""
    found = git.ask(root, "rev-parse", "--absolute-git-dir", "HEAD", "--symbolic-full-name", "HEAD")
    if found is None:
        return Origin()
    folder, head, ref = found.rsplit("\n", 2)
    in_ci = next(filter(None, map(os.environ.get, _BRANCH_IN_CI)), "")
    name = ref.removeprefix(_HEADS) if ref.startswith(_HEADS) else branch or in_ci
    is_linked = Path(folder).parent.name == "worktrees"
    return Origin(head, _hashed(name), _hashed(Path(folder).name) if is_linked else "")


def _hashed(name: str) -> str:
    """The memory is exported, and a branch's name may be private."""
    return name and digest(os.fsencode(name).hex()).hex()[:12]


class Checkout:
    def __init__(self, store: Store, graph: Graph, origin: Origin) -> None:
        self._store, self._graph, self.origin = store, graph, origin
        self._has_commit = cache(self._includes_commit)
        self._has_run = cache(self._includes_run)
        self._edits = cache(lambda commit, snapshot: dict(self._edited(commit, snapshot)))

    def includes(self, event: Event) -> bool:
        """Whether the code here is the code on which a test ran, or a later version of it."""
        run_origin = Origin(*(str(event.data.get(name) or "") for name in Origin._fields))
        if not (run_origin.head.isalnum() and self.origin.head):  # no git, or an earlier release
            return True
        return self._has_run(run_origin, event.data.get("snapshot", ""), int(event.time))

    def _includes_run(self, run_origin: Origin, snapshot: str, time: int) -> bool:
        has_commit = self._has_commit(run_origin.head, run_origin.branch)
        return has_commit and not (
            snapshot and self._had_edits_now_elsewhere(run_origin, snapshot, time)
        )

    def _includes_commit(self, commit: str, branch: str) -> bool:
        head, is_same_branch = self.origin.head, branch == self.origin.branch
        base = commit if commit == head else self._git("merge-base", commit, head)
        if base == commit:
            return True
        if base is None:  # a shallow clone, or another machine's memory
            return is_same_branch or not (branch and self.origin.branch)
        if base == head:  # An older commit, unless `git reset` left the newer files.
            return is_same_branch and bool(self._differing(head) & self._differing(head, commit))
        if is_same_branch and branch:  # amended or rebased
            return True
        if tip := self._branch_tips.get(branch):
            return self._git("merge-base", tip, commit) != tip and self._is_merged(tip)
        # Its branch was deleted. It was squashed into this one if its files changed here too.
        if self._git("for-each-ref", "--count=1", f"--contains={commit}", _HEADS):
            return False
        return is_same_branch or self._differing(base, commit) <= self._differing(base, head)

    def _is_merged(self, tip: str) -> bool:
        """Whether a merge, a squash or cherry-picks brought the branch's files here."""
        base = self._git("merge-base", tip, self.origin.head) or tip
        return self._differing(base, tip).isdisjoint(self._differing(tip, self.origin.head))

    def _had_edits_now_elsewhere(self, run_origin: Origin, snapshot: str, time: int) -> bool:
        """Whether the run had uncommitted edits that are now somewhere else."""
        if not (edited := self._edits(run_origin.head, snapshot)):
            return False
        undone = [file for file, is_undone in edited.items() if is_undone]
        if run_origin.worktree != self.origin.worktree:
            return bool(undone) or run_origin.head == self.origin.head
        # Edits that were undone and not saved anywhere were reverted, which can be a fix.
        return bool(undone) and self._are_saved_elsewhere(undone, run_origin.head, time)

    def _edited(self, commit: str, snapshot: str) -> Iterator[tuple[str, bool]]:
        """The files that differed from `commit` then and from now, and whether that is undone."""
        then, now = snapshots.files_of(self._store, snapshot), self._graph.file_hashes
        files = {file: then.get(file, "") for file, _ in then.items() ^ now.items()}
        for file, committed in sources.committed_bodies(self._graph, commit, files).items():
            before = snapshots.bodies(self._store, file, files[file])
            if before is None:  # Only the pytest plugin saw it, so just its hash is known.
                continue
            if nodes := {node for node, _ in before.items() ^ committed.items()}:
                present = sources.bodies_in(self._graph, file)
                yield file, all(present.get(node) == committed.get(node) for node in nodes)

    def _are_saved_elsewhere(self, files: Iterable[str], commit: str, since: int) -> bool:
        """Whether a stash or another branch has changed one of the files since then."""
        unmerged = (
            "--format=%(committerdate:unix) %(objectname)",
            f"--no-merged={self.origin.head}",
        )
        branches = self._git("for-each-ref", *unmerged, f"--contains={commit}", _HEADS)
        stashes = self._git("log", "--walk-reflogs", "--format=%ct %H %H^3", "refs/stash", "--")
        rows = map(str.split, f"{branches or ''}\n{stashes or ''}".strip().splitlines())
        newer = [each for time, *revisions in rows if int(time) >= since for each in revisions]
        wanted = set(files)
        return any(
            wanted & self._differing(commit, revision)
            if "^" not in revision
            else wanted & self._names("ls-tree", "-r", revision)  # what `stash -u` took
            for revision in newer
        )

    @cached_property
    def _branch_tips(self) -> dict[str, str]:
        listing = self._git("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", _HEADS)
        rows = (line.partition(" ") for line in (listing or "").splitlines())
        return {_hashed(name): commit for commit, _, name in rows}

    def _differing(self, *commits: str) -> set[str]:
        """With one commit, the files on disk are the other side."""
        return self._names("diff", "--no-renames", *commits, "--")

    def _names(self, command: str, *words: str) -> set[str]:
        return set((self._git(command, "-z", "--name-only", *words) or "").split("\0")) - {""}

    def _git(self, *words: str) -> str | None:
        return git.ask(self._graph.root, *words)
