"""Making and applying patches with git, for files that need not be in any repository."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.processes import scratch_folder

Files = Mapping[str, bytes | None]  # by path; None stands for no file
Reader = Callable[[str], bytes | None]

_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_FORMAT = ("--binary", "--no-renames", "--no-ext-diff")


def make_patch(read: Reader, after: Files) -> bytes:
    """From the files as `read` gives them to `after`."""
    if not after:
        return b""
    with scratch_folder() as folder:
        _git(folder, "init", "--quiet", "--template=")
        _write(folder, {path: read(path) for path in after})
        _git(folder, "add", "--all", "--force")
        before = _git(folder, "write-tree").decode().strip()
        _write(folder, after)
        _git(folder, "add", "--all", "--force")
        return _git(folder, "diff", "--cached", *_FORMAT, before)


def patched(read: Reader, patch: str, *options: str) -> dict[str, bytes | None] | None:
    """The files that the patch changes, as it leaves them. None if it does not apply.

    git refuses paths outside the project and inside `.git`. `options` are those of `git apply`.
    """
    if not patch:
        return {}
    with scratch_folder() as folder:
        _git(folder, "init", "--quiet", "--template=")
        try:
            listed = _git(folder, "apply", "--numstat", "-z", stdin=patch.encode())
            paths = [row.split("\t", 2)[2] for row in os.fsdecode(listed).split("\0")[:-1]]
            if not all(_is_inside(path) for path in paths):
                return None
            _write(folder, {path: read(path) for path in paths})
            _git(folder, "apply", "--whitespace=nowarn", *options, stdin=patch.encode())
        except (git.GitError, OSError):
            return None
        if any((folder / path).is_symlink() for path in paths):
            return None
        return {p: (folder / p).read_bytes() if (folder / p).is_file() else None for p in paths}


def _is_inside(path: str) -> bool:
    parts = path.replace("\\", "/").lower().split("/")
    return not Path(path).anchor and {"", ".", "..", ".git"}.isdisjoint(parts)


def _write(folder: Path, files: Files) -> None:
    for path, content in files.items():
        if content is None:
            (folder / path).unlink(missing_ok=True)
        else:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)


def _git(folder: Path, *args: str, stdin: bytes = b"") -> bytes:
    return git.git(folder, *args, stdin=stdin, env=_NO_SETTINGS)
