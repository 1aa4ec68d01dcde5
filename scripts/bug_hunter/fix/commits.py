"""Commits made without an index or a branch of the user's, and without hooks."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bug_hunter.change.encryption import encrypted_files
from bug_hunter.core import git
from bug_hunter.core.processes import scratch_folder
from bug_hunter.redaction import redact_diff
from bug_hunter.testing.split import FileEdit

# What running tests leaves behind in a project whose .gitignore does not name it.
_TEST_LEFTOVERS = (
    "__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/",
    ".coverage", "*.egg-info/", ".venv/", "node_modules", ".eslintcache", "*.tsbuildinfo",
    ".DS_Store",
)  # fmt: skip
_AUTHOR = {"NAME": "bug-hunter", "EMAIL": "bug-hunter@localhost"}

# Each worktree's index and its time, where no agent can edit them. They spare hashing every file.
_indexes: dict[Path, tuple[bytes, int]] = {}


def tree_of(folder: Path, start: str) -> str:
    """A worktree's files as they are. Its own index is not asked: an agent can edit that."""
    with _index_at(folder, start) as env:
        git.git(folder, "update-index", "-q", "--refresh", env=env)
        keep_index(folder, Path(env["GIT_INDEX_FILE"]))
        excluded = [f"--exclude={pattern}" for pattern in _TEST_LEFTOVERS]
        listing = ["ls-files", "-z", "--modified", "--others", "--exclude-standard", *excluded]
        paths = set(git.paths(folder, *listing, env=env))
        paths -= encrypted_files(folder, paths)  # which `withhold_encrypted` took away
        changed = os.fsencode("".join(f"{path}\0" for path in sorted(paths)))
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git.git(folder, *update, stdin=changed, env=env)
        return _text(git.git(folder, "write-tree", env=env))


def withhold_encrypted(folder: Path) -> None:
    """Take what git decrypted out of an agent's worktree, and keep git from putting it back."""
    if paths := encrypted_files(folder):
        paths &= set(git.paths(folder, "ls-files", "-z"))
        names = os.fsencode("".join(f"{path}\0" for path in paths))
        git.git(folder, "update-index", "--skip-worktree", "-z", "--stdin", stdin=names)
        for path in paths:
            (folder / path).unlink(missing_ok=True)


def keep_index(folder: Path, index: Path) -> None:
    """Cache an index. Call it only for one that no agent has had the chance to edit."""
    _indexes[folder] = index.read_bytes(), index.stat().st_mtime_ns


def forget_index(folder: Path) -> None:
    _indexes.pop(folder, None)


def tree_with(root: Path, start: str, source: str, edits: Sequence[FileEdit]) -> str:
    """The tree of `start` after `edits`. The files get the modes that they have in `source`."""
    listing = (entry.partition("\t") for entry in git.paths(root, "ls-tree", "-r", "-z", source))
    modes = {path: facts.split()[0] for facts, _, path in listing}
    entries = [
        f"{modes[path]} {_text(git.git(root, 'hash-object', '-w', '--stdin', stdin=new))}\t{path}"
        for path, _, new in edits
        if new is not None
    ]
    paths = [edit.path for edit in edits]
    with _index_at(root, start) as env:
        for how, lines in (("--force-remove", "--stdin"), paths), (("--index-info",), entries):
            given = os.fsencode("".join(f"{line}\0" for line in lines))
            git.git(root, "update-index", "-z", *how, stdin=given, env=env)
        return _text(git.git(root, "write-tree", env=env))


def restore(folder: Path, commit: str) -> None:
    """Undo what our own commands wrote to a worktree that held exactly `commit`."""
    if changed_paths(folder, commit, now := tree_of(folder, commit)):
        with _index_at(folder, now) as env:
            git.git(folder, "update-index", "-q", "--refresh", env=env)
            git.git(folder, "read-tree", "-u", "--reset", commit, env=env)
        withhold_encrypted(folder)


def commit(root: Path, tree: str, parent: str | None, message: str) -> str:
    """No branch moves. Where git does not know the user, the author is bug-hunter."""
    identity = {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        if git.ask(root, "var", f"GIT_{role}_IDENT") is None
        for part, value in _AUTHOR.items()
    }
    parents = ("-p", parent) if parent else ()
    made = git.git(root, "commit-tree", tree, *parents, stdin=message.encode(), env=identity)
    return _text(made)


def changed_paths(root: Path, old: str, new: str) -> list[str]:
    return git.paths(root, "diff-tree", "-r", "-z", "--no-renames", "--name-only", old, new)


def edits_between(root: Path, old: str, new: str) -> list[FileEdit]:
    paths = changed_paths(root, old, new)
    blobs = git.read_blobs(root, [f"{side}:{path}" for path in paths for side in (old, new)])
    return [
        FileEdit(path, blobs.get(f"{old}:{path}"), blobs.get(f"{new}:{path}")) for path in paths
    ]


def diff_between(root: Path, old: str, new: str, paths: Sequence[str] = ()) -> str:
    diff = git.git(root, "diff-tree", "-r", "-p", old, new, "--", *paths)
    return redact_diff(diff).decode(errors="replace")


def files_in(root: Path, revision: str) -> list[str]:
    return git.paths(root, "ls-tree", "-r", "-z", "--name-only", revision)


def is_ancestor(root: Path, older: str, newer: str) -> bool:
    return git.ask(root, "merge-base", older, newer) == older


@contextmanager
def _index_at(folder: Path, start: str) -> Iterator[dict[str, str]]:
    with scratch_folder() as scratch:
        index = scratch / "index"
        if folder in _indexes:
            content, written = _indexes[folder]
            index.write_bytes(content)
            os.utime(index, ns=(written, written))  # git distrusts entries as young as the index
        env = {"GIT_INDEX_FILE": str(index)}
        git.git(folder, "read-tree", "--reset", start, env=env)
        yield env


def _text(output: bytes) -> str:
    return output.decode().strip()
