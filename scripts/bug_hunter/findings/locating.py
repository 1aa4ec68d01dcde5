"""Checks that a finding's file and line exist, and takes a snippet of the code there."""

from functools import cached_property
from io import BytesIO
from pathlib import Path

from bug_hunter.change.encryption import encrypted_files
from bug_hunter.change.model import Change
from bug_hunter.core import git
from bug_hunter.core.contracts import Finding, Snippet
from bug_hunter.redaction import real_path, redact_text
from bug_hunter.redaction.paths import read_inside

_CONTEXT_LINES = 3
_MOST_LINES = 12
LONGEST_SNIPPET_LINE = 240
_SLACK_AFTER_HUNK = 10  # a diff alone does not say where its file ends


class Locator:
    def __init__(self, change: Change | None, root: Path | None) -> None:
        self._changed = change.by_path if change else {}
        self._change, self._root = change, root
        self._lines: dict[str, dict[int, str]] = {}

    def exists(self, finding: Finding) -> bool:
        path, line = finding["file"], finding["line"]
        if line in self._redacted_lines(path):
            return True
        if not (file := self._changed.get(path)):
            return False
        if file.kind == "binary":  # it may be UTF-16 text, whose lines the diff does not show
            return True
        hunks = file.parts[-1].hunks
        removed = any(hunk.old_start <= line < hunk.old_start + hunk.old_count for hunk in hunks)
        if removed or line == 1 or file.new_text is not None:
            return removed or line == 1
        return line <= max(file.shown, default=0) + _SLACK_AFTER_HUNK

    def snippet(self, finding: Finding) -> Snippet | None:
        path, line = finding["file"], finding["line"]
        lines = self._redacted_lines(path)
        if line not in lines or self._is_private(path):
            return None
        start = end = line
        while start > line - _CONTEXT_LINES and start - 1 in lines:
            start -= 1
        last = min(max(line, finding.get("end_line", line)) + _CONTEXT_LINES, start + _MOST_LINES)
        while end < last and end + 1 in lines:
            end += 1
        return {
            "start": start,
            "lines": [lines[n][:LONGEST_SNIPPET_LINE] for n in range(start, end + 1)],
        }

    def _redacted_lines(self, path: str) -> dict[int, str]:
        """A file is redacted whole: a few lines alone may not show that they are a key."""
        if path not in self._lines:
            known = self._changed[path].known_lines if path in self._changed else self._read(path)
            text = b"\n".join(line.rstrip(b"\r\n") for line in known.values())
            redacted = redact_text(text.decode("utf-8-sig", "replace"), path)
            self._lines[path] = dict(zip(known, redacted.split("\n"), strict=False))
        return self._lines[path]

    def _read(self, path: str) -> dict[int, bytes]:
        if self._change:
            text = self._change.read_checkout(path)
        else:
            text = read_inside(self._root, path) if self._root else None
        return dict(enumerate(BytesIO(text or b""), 1))

    def _is_private(self, path: str) -> bool:
        """A finding must not pull a decrypted file or an ignored one (`.env`) into a report."""
        if path in self._changed or self._root is None or self._shareable is None:
            return False
        return real_path(self._root, path) not in self._shareable

    @cached_property
    def _shareable(self) -> set[str] | None:
        if self._root is None or git.top_level(self._root) is None:
            return None
        return set(git.paths(self._root, "ls-files", "-z")) - encrypted_files(self._root)
