"""Builds the base for reviewing a merge, so that only code that neither side has is new."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import git

_REGULAR_FILE = "100"
_NO_FILE = "000000"
_REBASE_FOLDERS = ("rebase-merge", "rebase-apply")


class Incoming(NamedTuple):
    """A commit whose work is being brought in, and the commit where that work starts."""

    commit: str
    start: str | None


class _Blob(NamedTuple):
    mode: str
    id: str
    path: str


def incoming_commits(root: Path, git_folder: Path) -> list[Incoming]:
    """The commits that a merge, squash merge, cherry-pick or rebase in progress brings in."""

    def named_in(name: str, prefix: str = "") -> list[str]:
        file = git_folder / name
        text = file.read_text(errors="replace") if file.is_file() else ""
        return re.findall(rf"(?m)^{prefix}([0-9a-f]{{40,64}})\b", text)

    if merged := named_in("MERGE_HEAD") or named_in("SQUASH_MSG", "commit ")[:1]:
        return [Incoming(each, git.ask(root, "merge-base", "HEAD", each)) for each in merged]
    # git can leave REBASE_HEAD behind when the rebase is over.
    is_rebasing = any((git_folder / name).is_dir() for name in _REBASE_FOLDERS)
    picked = named_in("CHERRY_PICK_HEAD") or (named_in("REBASE_HEAD") if is_rebasing else [])
    return [Incoming(each, git.commit_of(root, f"{each}^")) for each in picked]


def tree_of_both(root: Path, ours: str, incoming: Incoming, env: Mapping[str, str]) -> str:
    """A tree with the code of both sides, to compare the index with. `env` has a scratch index."""
    our_blobs, their_blobs = (_unlike_index(root, side, env) for side in (ours, incoming.commit))
    removals, additions = [], []
    for path in our_blobs.keys() & their_blobs.keys():  # any other file is as one side has it
        mine, theirs = our_blobs[path], their_blobs[path]
        kept = theirs if mine.mode == _NO_FILE else mine
        if mine.mode.startswith(_REGULAR_FILE) and theirs.mode.startswith(_REGULAR_FILE):
            kept = kept._replace(id=_union(root, mine, theirs, incoming.start, env))
        removals.append(f"0 {kept.id}\t{path}\0")
        if kept.mode != _NO_FILE:
            is_named_by_a_side = path in (mine.path, theirs.path)
            additions.append(
                f"{kept.mode} {kept.id}\t{path if is_named_by_a_side else kept.path}\0"
            )
    both = {**env, "GIT_INDEX_FILE": f"{env['GIT_INDEX_FILE']}.both"}
    git.git(root, "read-tree", _write_tree(root, env), env=both)
    entries = os.fsencode("".join(removals + additions))
    git.git(root, "update-index", "-z", "--index-info", stdin=entries, env=both)
    return _write_tree(root, both)


def _write_tree(root: Path, env: Mapping[str, str]) -> str:
    return git.git(root, "write-tree", "--missing-ok", env=env).decode().strip()


def _unlike_index(root: Path, tree: str, env: Mapping[str, str]) -> dict[str, _Blob]:
    """What a tree has for each file that the index has differently, by its path in the index."""
    words: Iterator[str] = iter(
        git.paths(root, "diff-index", "--cached", "--find-renames", "-z", tree, "--", env=env)
    )
    blobs = {}
    for word in words:
        mode, _, blob_id, _, status = word.removeprefix(":").split()
        path = next(words)
        blobs[next(words) if status.startswith("R") else path] = _Blob(mode, blob_id, path)
    return blobs


def _union(
    root: Path, mine: _Blob, theirs: _Blob, start: str | None, env: Mapping[str, str]
) -> str:
    """The two versions merged, with the lines of both where they conflict."""
    earlier = [f"{start}:{blob.path}" for blob in (mine, theirs)] if start else []
    texts = git.read_blobs(root, [mine.id, theirs.id, *earlier], env)
    ancestor = next((texts[name] for name in earlier if name in texts), b"")
    versions = {"mine": texts[mine.id], "ancestor": ancestor, "theirs": texts[theirs.id]}
    if any(b"\0" in text for text in versions.values()):  # git merges no binary files
        return mine.id
    files = [f"{env['GIT_INDEX_FILE']}.{name}" for name in versions]
    for file, text in zip(files, versions.values(), strict=True):
        Path(file).write_bytes(text)
    merged = git.git(root, "merge-file", "--stdout", "--union", *files)
    return git.git(root, "hash-object", "-w", "--stdin", stdin=merged, env=env).decode().strip()
