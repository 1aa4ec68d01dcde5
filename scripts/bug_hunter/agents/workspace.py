"""The files that a model may look at."""

import os
import stat
from functools import cached_property
from pathlib import Path

from bug_hunter.change.encryption import encrypted_files
from bug_hunter.core import git
from bug_hunter.core.files import MAX_SOURCE_BYTES
from bug_hunter.graph.build import SourceReader
from bug_hunter.redaction import masked_path, masked_paths, real_path, redact_text

_BINARY_SNIFF_BYTES = 8000  # as git does


class Workspace:
    """A folder as it is, such as a worktree. Ignored and encrypted files are no part of it."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._reader = SourceReader(self.root)

    @property
    def folder(self) -> Path:
        """Where a program finds the files."""
        return self.root

    def paths(self) -> list[str]:
        return [path for path in listed_files(self.root) if path not in self.encrypted]

    @cached_property
    def encrypted(self) -> frozenset[str]:
        return frozenset(map(masked_path, encrypted_files(self.root)))

    def raw(self, path: str) -> bytes | None:
        """A file's unredacted bytes, which no model may see. `path` is one of `paths()`."""
        path = real_path(self.root, path)
        try:
            status = os.lstat(f"{self.root}/{path}")
            fits = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_SOURCE_BYTES
            return self._reader.read(path) if fits else None
        except OSError:
            return None

    def text(self, path: str) -> str | None:
        """Redacted; None if the file is missing, binary, a link or too big."""
        data = self.raw(path)
        return None if data is None else shown(data, path)


def shown(data: bytes, path: str) -> str | None:
    """The redacted text, or None for a binary file, whose secrets could not be found."""
    if b"\0" in data[:_BINARY_SNIFF_BYTES]:
        return None
    return redact_text(data.decode(errors="replace"), path)


def listed_files(root: Path) -> list[str]:
    """The tracked and untracked files that git does not ignore, by their masked names."""
    try:
        found = git.paths(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    except git.GitError:
        found = files_outside_git(root)
    masked = masked_paths(found)
    return sorted({masked.get(path, path) for path in found})


def files_outside_git(root: Path) -> list[str]:
    """An exported tree still has its .gitignore files, and git is what reads them best."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as empty:
        git.git(Path(empty), "init", "--quiet", "--bare", "--template=")
        place = {"GIT_DIR": empty, "GIT_WORK_TREE": os.fspath(root)}
        return git.paths(root, "ls-files", "-z", "--others", "--exclude-standard", env=place)
