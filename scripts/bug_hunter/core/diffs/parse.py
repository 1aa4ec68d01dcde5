"""Finding where each file and hunk of a diff begins and ends."""

import json
import re
from pathlib import Path

from bug_hunter.core.diffs.headers import kind_of, names_and_status
from bug_hunter.core.diffs.model import Diff, FileDiff, Hunk
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes

_HEADER = re.compile(
    rb"""^(?:
        diff\ --git\ .*(?:\n|\Z)
        (?:(?:(?:old|new|deleted|rename|copy|similarity|dissimilarity|index|---|\+\+\+)\ .*
            |Binary\ files\ .*|GIT\ binary\ patch\r?)(?:\n|\Z))*
      | ---\ .*\n\+\+\+\ .*(?:\n|\Z)
      | Binary\ files\ .*\ differ\r?(?:\n|\Z)
      | (?P<combined>diff\ --(?:cc|combined)\ )
      | (?P<stray>@@\ -\d)
    )""",
    re.MULTILINE | re.VERBOSE,
)
_HUNK_HEADER = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@.*\n")
_NOT_HUNK_BODY = re.compile(rb"\n[^ +\-\\]")
# A mail's signature and the next file's header also start with dashes.
_CHANGED_LINE = re.compile(rb"\+|-(?!-[ -]?\r?\n|-- )")
_COLOURED = re.compile(rb"^\x1b\[[\d;]*m(?:diff |--- |commit )", re.MULTILINE)
_COLOUR = re.compile(rb"\x1b\[[\d;]*m")
_COLOUR_LOOKAHEAD = 1 << 16
_REMAKE = "Make it again with `git diff`, or let bug-hunter collect it with --repo."


def read_diff(source: Path | None) -> bytes:
    """A diff as git wrote it, before a shell saved it as UTF-16 or a pager's colours got in."""
    data = read_bytes(source)
    if (encoding := json.detect_encoding(data)) != "utf-8":
        data = data.decode(encoding, "replace").encode()
    return _COLOUR.sub(b"", data) if _COLOURED.search(data, 0, _COLOUR_LOOKAHEAD) else data


def parse_diff(data: bytes, name: str = "the diff") -> Diff:
    """Split a diff. Its preamble and its files' chunks add up to `data`."""
    return _Parser(data, name).parse()


class _Parser:
    def __init__(self, data: bytes, name: str) -> None:
        self.data, self.view, self.name = data, memoryview(data), name

    def parse(self) -> Diff:
        header = self._next_header(0)
        if header is None and self.data.strip():
            raise InputError(f"{self.name} is not a unified diff: it names no file", remedy=_REMAKE)
        preamble, files = self.view[: header.start() if header else None], []
        while header:
            hunks, end = self._hunks(header.end())
            if not hunks and b"\n+++ " in header[0]:
                raise self._error(header.start(), "this file's header is followed by no hunk")
            following = self._next_header(end)
            old_path, path, status = names_and_status(header[0])
            head = self.view[header.start() : header.end()]
            tail = self.view[end : following.start() if following else None]
            files.append(FileDiff(path, old_path, status, kind_of(header[0]), head, hunks, tail))
            header = following
        return Diff(self.data, preamble, files)

    def _next_header(self, position: int) -> re.Match[bytes] | None:
        header = _HEADER.search(self.data, position)
        if header and b"\r@@ -" in header[0]:
            raise self._error(header.start(), "its lines end in a bare carriage return")
        if header and header["stray"]:
            raise self._error(header.start(), "this hunk follows no file header")
        if header and header["combined"]:
            raise self._error(
                header.start(),
                "this is a combined diff of a merge, which shows only part of the change",
                "Compare with one parent: `git diff MERGE^1 MERGE`, or `git diff HEAD`.",
            )
        return header

    def _hunks(self, position: int) -> tuple[list[Hunk], int]:
        hunks = []
        while header := _HUNK_HEADER.match(self.data, position):
            old_start, old_count, new_start, new_count = map(int, header.groups(b"1"))
            end, context = self._body_at_a_glance(
                header.end(), old_count, new_count
            ) or self._body_line_by_line(header, old_count, new_count)
            old_start, new_start = old_start + (not old_count), new_start + (not new_count)
            raw = self.view[position:end]
            hunks.append(Hunk(old_start, old_count, new_start, new_count, context, raw))
            position = end
        return hunks, position

    def _body_at_a_glance(self, start: int, old: int, new: int) -> tuple[int, int] | None:
        """Most hunks end at the first unmarked line, which three counts confirm at C speed."""
        stop = _NOT_HUNK_BODY.search(self.data, start - 1)
        end = stop.start() + 1 if stop else len(self.data)
        count = self.data.count
        context = count(b"\n ", start - 1, end)
        fits = (
            context + count(b"\n-", start - 1, end) == old
            and context + count(b"\n+", start - 1, end) == new
        )
        return (end, context) if fits and old + new and self.data[start] != ord("\\") else None

    def _body_line_by_line(self, header: re.Match[bytes], old: int, new: int) -> tuple[int, int]:
        position, context = header.end(), 0
        if not old + new or self.data.startswith(b"\\", position):
            raise self._error(header.start(), "this hunk is empty")
        while old or new or self.data.startswith(b"\\", position):
            marker = self.data[position : position + 1]
            is_context = marker in (b" ", b"\n", b"\r")  # editors strip a blank line's marker
            old -= is_context or marker == b"-"
            new -= is_context or marker == b"+"
            context += is_context
            if min(old, new) < 0 or not (is_context or marker in (b"+", b"-", b"\\")):
                raise self._error(header.start(), "this hunk lacks lines that its header counts")
            position = self.data.find(b"\n", position) + 1 or len(self.data)
        if _CHANGED_LINE.match(self.data, position):
            raise self._error(header.start(), "this hunk has more lines than its header counts")
        return position, context

    def _error(self, position: int, problem: str, remedy: str = _REMAKE) -> InputError:
        line = self.data.count(b"\n", 0, position) + 1
        return InputError(f"{self.name}:{line}: {problem}", remedy=remedy)
