"""Keeps the text of encrypted files out of a diff."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from bug_hunter.change.diff import Diff, FileDiff, parse_diff, quoted
from bug_hunter.change.encryption import converted_by_textconv, encrypted_files
from bug_hunter.core.files import read_inside

_HEADER_UP_TO_TEXT = re.compile(rb"(?ms)^(?:--- |GIT binary patch|Binary files ).*")


def decrypted_in(diff: Diff, root: Path) -> frozenset[str]:
    """`encrypted_files`, and those that are encrypted on disk too, which `git diff` decrypted."""
    paths = {path for file in diff.files for path in (file.path, file.old_path)}
    converted = converted_by_textconv(root, paths)
    shown = (file for file in diff.files if file.path in converted)
    decrypted = {file.path for file in shown if not _matches_checkout(file, root)}
    return encrypted_files(root, paths) | decrypted


def without_text(diff: Diff, paths: Collection[str]) -> Diff:
    """The diff with these files shown as binary, so that none of their text is in it."""

    def chunks(file: FileDiff) -> Iterable[bytes | memoryview]:
        if file.path not in paths and file.old_path not in paths:
            return file.chunks()
        old, new = (os.fsencode(quoted(name)) for name in (f"a/{file.old_path}", f"b/{file.path}"))
        header = _HEADER_UP_TO_TEXT.sub(b"", file.header) or b"diff --git %s %s\n" % (old, new)
        return [header, b"Binary files %s and %s differ\n" % (old, new)]

    if not any(file.path in paths or file.old_path in paths for file in diff.files):
        return diff
    return parse_diff(b"".join([diff.preamble, *(c for file in diff.files for c in chunks(file))]))


def _matches_checkout(file: FileDiff, root: Path) -> bool:
    """Whether one side of a file's diff is text that the checkout holds."""
    on_disk = set((read_inside(root, file.path) or b"").splitlines())
    lines = [line for hunk in file.hunks for line in hunk.lines()]
    old = {line.text.rstrip(b"\r\n") for line in lines if line.old}
    new = {line.text.rstrip(b"\r\n") for line in lines if line.new}
    return not lines or any(side and side <= on_disk for side in (old, new))
