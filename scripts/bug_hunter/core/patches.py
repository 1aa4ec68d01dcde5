"""Making and applying patches with git, for files that need not be in any repository."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from io import BytesIO
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.processes import scratch_folder

Files = Mapping[str, bytes | None]  # by path; None stands for no file
Reader = Callable[[str], bytes | None]
_Edit = tuple[int, int, bytes]

_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_FORMAT = ("--binary", "--no-renames", "--no-ext-diff")


class ConflictError(Exception):
    pass


def make_patch(read: Reader, after: Files, context: int = 3) -> bytes:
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
        return _git(folder, "diff", "--cached", *_FORMAT, f"--unified={context}", before)


def patched(read: Reader, patch: str | bytes, *options: str) -> dict[str, bytes | None] | None:
    """The files that the patch changes, as it leaves them. None if it does not apply.

    git refuses paths outside the project and inside `.git`. `options` are those of `git apply`.
    """
    if not patch:
        return {}
    given = patch.encode() if isinstance(patch, str) else patch
    with scratch_folder() as folder:
        _git(folder, "init", "--quiet", "--template=")
        try:
            listed = _git(folder, "apply", "--numstat", "-z", stdin=given)
            paths = [row.split("\t", 2)[2] for row in os.fsdecode(listed).split("\0")[:-1]]
            if not all(_is_inside(path) for path in paths):
                return None
            _write(folder, {path: read(path) for path in paths})
            _git(folder, "apply", "--whitespace=nowarn", *options, stdin=given)
        except (git.GitError, OSError):
            return None
        if any((folder / path).is_symlink() for path in paths):
            return None
        return {p: (folder / p).read_bytes() if (folder / p).is_file() else None for p in paths}


def parts_of(patch: str) -> list[str]:
    """A patch for each file."""
    return [part for part in re.split(r"(?m)^(?=diff --git )", patch) if part]


def merged(base: bytes | None, ours: bytes | None, theirs: bytes | None) -> bytes | None:
    """Both versions' edits of a file. Raises ConflictError if they rewrite the same line.

    Unlike git's merge, it accepts edits of neighbouring lines, and additions at the same place.
    """
    if base in (ours, theirs) or ours == theirs:
        return theirs if ours == base else ours
    if base is None or ours is None or theirs is None:
        raise ConflictError
    lines, result, done = BytesIO(base).readlines(), list[bytes](), 0
    edits = list(_edits(lines, ours))
    edits += [new for new in _edits(lines, theirs) if not any(_holds(e, new, lines) for e in edits)]
    for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
        if start < done:
            raise ConflictError
        result += [*lines[done:start], text]
        done = end
    return b"".join([*result, *lines[done:]])


def _holds(outer: _Edit, inner: _Edit, lines: list[bytes]) -> bool:
    """Edits of neighbouring lines read as one, of which another may be a part."""
    (first, last, whole), (start, end, text) = outer, inner
    is_inside = first <= start and end <= last and b"\n" + text in b"\n" + whole
    return is_inside and bool(text or b"".join(lines[start:end]) not in whole)


def _edits(old: list[bytes], version: bytes) -> Iterator[_Edit]:
    """Each run of old lines that differs, with the text in its place."""
    from rapidfuzz.distance import Levenshtein

    new = BytesIO(version).readlines()
    start = kept = 0
    for block in Levenshtein.opcodes(old, new).as_matching_blocks():
        if (start, kept) != (block.a, block.b):
            yield start, block.a, b"".join(new[kept : block.b])
        start, kept = block.a + block.size, block.b + block.size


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
