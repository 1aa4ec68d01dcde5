"""Finding the line of a pull request's diff that a comment can be attached to."""

from collections.abc import Iterable
from typing import NamedTuple

from bug_hunter.change.diff import parse_diff
from bug_hunter.core.errors import InputError
from bug_hunter.feedback.applying import shift_of
from bug_hunter.findings.identity import NEAR_LINES
from bug_hunter.integrations.forges.forge import Anchor, PullFile
from bug_hunter.redaction import redact_text
from bug_hunter.reports.entry import Entry


class Placement(NamedTuple):
    anchor: Anchor
    spans_fix: bool  # the anchor is exactly what the checked fix replaces


class _Line(NamedTuple):
    hunk: int
    old: int | None
    text: str


class PullDiff:
    """The diff as the forge has it. One comment outside it gets a whole review refused."""

    def __init__(self, files: Iterable[PullFile]) -> None:
        self.files = {file.path: file for file in files}
        self._lines: dict[str, dict[int, _Line]] = {}

    @property
    def added(self) -> int:
        """The number of added lines, as far as the forge shows them."""
        return sum(f"\n{file.patch}".count("\n+") for file in self.files.values())

    def place(self, entry: Entry) -> Placement | None:
        if (file := self.files.get(entry.file)) is None:
            return None
        lines = self._lines_of(file.path)
        if (shift := _shift(entry, lines)) is None:
            return None
        if edit := entry.edit:
            first, last = edit.line + shift, edit.end_line + shift
            if first in lines and last in lines and lines[first].hunk == lines[last].hunk:
                return Placement(Anchor(file, first, last, lines[first].old), spans_fix=True)
        line = entry.line + shift
        return Placement(Anchor(file, line, line, lines[line].old), spans_fix=False)

    def near(self, entry: Entry) -> dict[int, str]:
        """The lines of the diff around a finding that has no snippet."""
        if entry.code:
            return {}
        lines = self._lines_of(entry.file)
        numbers = range(entry.line - NEAR_LINES, entry.line + NEAR_LINES + 1)
        return {n: redact_text(lines[n].text, entry.file) for n in numbers if n in lines}

    def _lines_of(self, path: str) -> dict[int, _Line]:
        if path not in self._lines:
            self._lines[path] = _new_lines(self.files[path].patch) if path in self.files else {}
        return self._lines[path]


def _shift(entry: Entry, lines: dict[int, _Line]) -> int | None:
    """How far the finding's text has moved, as when the review saw the merge commit."""
    snippets = (each["snippet"] for each in entry.findings if "snippet" in each)
    if (snippet := next(snippets, None)) is None:
        return 0 if entry.line in lines else None
    texts = {number: line.text for number, line in lines.items()}
    shift = shift_of(snippet, entry.line, texts, whole=False)
    if not shift:
        return shift
    # An equal line elsewhere counts only if the diff also shows its neighbours.
    shown = sum(snippet["start"] + n + shift in lines for n in range(len(snippet["lines"])))
    return shift if shown == len(snippet["lines"]) else None


def _new_lines(patch: str) -> dict[int, _Line]:
    if not patch:
        return {}
    try:
        diff = parse_diff(f"--- a/f\n+++ b/f\n{patch.removesuffix(chr(10))}\n".encode())
    except InputError:  # cut short, or a note in place of hunks: its findings go to the summary
        return {}
    hunks = (hunk for file in diff.files for hunk in file.hunks)
    return {
        new: _Line(index, old, text.decode(errors="replace"))
        for index, hunk in enumerate(hunks)
        for old, new, text in hunk.lines()
        if new
    }
