"""Splits a unified diff into files and hunks, without changing a byte of it.

unidiff reads the lines of a hunk. It does not do the splitting, because it cannot give back the
exact bytes, and shuffled and redacted diffs must still apply.
"""

import json
import os
import re
from bisect import bisect_left
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Literal, NamedTuple

from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes
from bug_hunter.core.terminal import COLOUR_CODE

Status = Literal["added", "deleted", "modified", "renamed", "copied"]
OLD, NEW = 0, 1  # the two sides of a diff, as indexes into a HunkLine

_FIELD = re.compile(
    rb"^(diff --git|---|\+\+\+|(?:rename|copy) (?:from|to)|(?:new|deleted) file mode) ([^\r\n]*)",
    re.MULTILINE,
)
_MODE = re.compile(rb"^(?:index \S+|new mode|(?:new|deleted) file mode) (1[26])0000", re.MULTILINE)
_BINARY_NAMES = re.compile(rb"Binary files (.+) and (.+) differ")
_USUAL_PREFIX = re.compile(r"^[abciow12]/")
# An escape that git writes. Any other backslash stands for itself.
_ESCAPE = rb'(\\(?:[abfnrtv"\\]|[0-3][0-7]{2}))|\\'
_NO_FILE = "/dev/null"
_LONGEST_PATH = 4096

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
_NOT_HUNK_BODY = re.compile(rb"\n[^ +\-\\\r\n]")
# A mail's signature and the next file's header also start with dashes.
_CHANGED_LINE = re.compile(rb"\+|-(?!-[ -]?\r?\n|-- )")
_COLOURED = re.compile(rb"^\x1b\[[\d;]*m(?:diff |--- |commit )", re.MULTILINE)
_COLOUR = re.compile(COLOUR_CODE.encode())
_COLOUR_LOOKAHEAD = 1 << 16
_REMEDY = "Make it again with `git diff`, or let bug-hunter collect it with --repo."


class HunkLine(NamedTuple):
    old: int | None  # None for an added line
    new: int | None  # None for a removed line
    text: bytes  # without the marker, with its line ending


class Hunk(NamedTuple):
    old_start: int  # if the old side is empty, the line that follows it
    old_count: int
    new_start: int
    new_count: int
    context_count: int
    raw: memoryview

    def span(self, side: int) -> tuple[int, int]:
        """Its first line on one side, and the line after its last."""
        if side == OLD:
            return self.old_start, self.old_start + self.old_count
        return self.new_start, self.new_start + self.new_count

    def lines(self) -> list[HunkLine]:
        from unidiff.patch import PatchSet

        # Latin-1 maps bytes to characters one to one, so any encoding comes back as it was.
        patch = PatchSet([b"--- a\n", b"+++ b\n", *BytesIO(self.raw)], encoding="latin-1")  # type: ignore[list-item]
        lines: list[HunkLine] = []
        for line in patch[0][0]:
            if line.line_type == "\\":
                lines[-1] = lines[-1]._replace(text=lines[-1].text.removesuffix(b"\n"))
            else:
                text = line.value.encode("latin-1")
                lines.append(HunkLine(line.source_line_no, line.target_line_no, text))
        return lines


class FileDiff(NamedTuple):
    path: str
    old_path: str
    status: Status
    kind: Literal["text", "binary", "symlink", "submodule"]
    header: memoryview
    hunks: list[Hunk]
    tail: memoryview  # what follows the hunks: binary data, a signature, the next mail's header

    def chunks(self) -> list[memoryview]:
        return [self.header, *[hunk.raw for hunk in self.hunks], self.tail]


class Diff(NamedTuple):
    data: bytes
    preamble: memoryview
    files: list[FileDiff]


def _names_and_status(header: bytes) -> tuple[str, str, Status]:
    """The old path, the new path and what happened. A missing side has the other's path."""
    fields = dict(_FIELD.findall(header))
    for verb, status in ((b"rename", "renamed"), (b"copy", "copied")):
        if verb + b" from" in fields and verb + b" to" in fields:
            return _name(fields[verb + b" from"]), _name(fields[verb + b" to"]), status  # type: ignore[return-value]
    if binary := _BINARY_NAMES.search(header):
        fields[b"---"], fields[b"+++"] = binary.groups()
    old, new = (_name(fields.get(side, b"")) for side in (b"---", b"+++"))
    path = _git_path(fields.get(b"diff --git", b"")) or _plain_path(old, new)
    if b"new file mode" in fields or old == _NO_FILE:
        return path, path, "added"
    if b"deleted file mode" in fields or new == _NO_FILE:
        return path, path, "deleted"
    return path, path, "modified"


def _kind_of(header: bytes) -> Literal["text", "binary", "symlink", "submodule"]:
    if mode := _MODE.search(header):
        return "symlink" if mode[1] == b"12" else "submodule"
    last_line = header.rstrip().rpartition(b"\n")[2]
    return "binary" if last_line.startswith((b"GIT binary patch", b"Binary files ")) else "text"


def quoted(path: str) -> str:
    """A path, quoted as git would write it in a header."""
    name = os.fsencode(path)
    escaped = re.sub(rb'[^!-~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], name).decode()
    return path if escaped == path else f'"{escaped}"'


def _name(field: bytes) -> str:
    name = field.partition(b"\t")[0]
    if name.startswith(b'"') and name.endswith(b'"'):  # git quotes as C does
        escaped = re.sub(_ESCAPE, lambda found: found[1] or rb"\\", name[1:-1])
        name = escaped.decode("unicode_escape").encode("latin-1")
    return os.fsdecode(name)


def _git_path(both: bytes) -> str | None:
    """`diff --git` gives one path twice, so with spaces in it only one split can be right."""
    for space in re.finditer(b" ", both[:_LONGEST_PATH]):
        if path := _common_path(_name(both[: space.start()]), _name(both[space.end() :])):
            return path
    return None


def _common_path(old: str, new: str) -> str | None:
    if old == new:
        return old
    tail = new.partition("/")[2]
    return tail if tail and old.partition("/")[2] == tail else None


def _plain_path(old: str, new: str) -> str:
    old, new = old.rstrip(), new.rstrip()
    name = _common_path(old, new) or _USUAL_PREFIX.sub("", old if new == _NO_FILE else new)
    return name.removeprefix("./")


def read_diff(source: Path | None) -> bytes:
    """Read a diff, converting UTF-16 to UTF-8 and removing terminal colours."""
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
            raise InputError(f"{self.name} is not a unified diff: it names no file", remedy=_REMEDY)
        preamble, files = self.view[: header.start() if header else None], []
        while header:
            hunks, end = self._hunks(header.end())
            if not hunks and b"\n+++ " in header[0]:
                raise self._error(header.start(), "this file's header is followed by no hunk")
            following = self._next_header(end)
            old_path, path, status = _names_and_status(header[0])
            head = self.view[header.start() : header.end()]
            tail = self.view[end : following.start() if following else None]
            files.append(FileDiff(path, old_path, status, _kind_of(header[0]), head, hunks, tail))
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
            end, context = self._hunk_end(header, old_count, new_count)
            old_start, new_start = old_start + (not old_count), new_start + (not new_count)
            raw = self.view[position:end]
            hunks.append(Hunk(old_start, old_count, new_start, new_count, context, raw))
            position = end
        return hunks, position

    def _hunk_end(self, header: re.Match[bytes], old: int, new: int) -> tuple[int, int]:
        """Where a hunk ends, and how many context lines it has.

        Markers are counted in bulk, since a loop over the lines of a large diff is slow.
        """
        data, start = self.data, header.end()
        if not old + new or data.startswith(b"\\", start):
            raise self._error(header.start(), "this hunk is empty")

        def is_too_long(end: int) -> bool:
            old_lines, new_lines, _ = self._count_lines(start, end)
            return old_lines > old or new_lines > new

        stop = _NOT_HUNK_BODY.search(data, start - 1)
        end = stop.start() + 1 if stop else len(data)
        counts = self._count_lines(start, end)
        if counts[:2] != (old, new):
            # The last lines only look like part of the hunk, as the next file's `---` does.
            end = start + bisect_left(range(start + 1, end + 1), True, key=is_too_long)
            counts = self._count_lines(start, end)
        if counts[:2] != (old, new):
            raise self._error(header.start(), "this hunk lacks lines that its header counts")
        if _CHANGED_LINE.match(data, end):
            raise self._error(header.start(), "this hunk has more lines than its header counts")
        return end, counts[2]

    def _count_lines(self, start: int, end: int) -> tuple[int, int, int]:
        """Old, new and context lines. A blank line is context whose marker was stripped."""
        count = self.data[start - 1 : end].removesuffix(b"\n").count
        removed, added = count(b"\n-"), count(b"\n+")
        context = count(b"\n") - removed - added - count(b"\n\\")
        return removed + context, added + context, context

    def _error(self, position: int, problem: str, remedy: str = _REMEDY) -> InputError:
        line = self.data.count(b"\n", 0, position) + 1
        return InputError(f"{self.name}:{line}: {problem}", remedy=remedy)


def rewriting(parts: Sequence[FileDiff], old: bytes, new: bytes) -> FileDiff:
    """A diff that replaces the whole file. It keeps the old name, which redaction may need."""
    source, target = parts[0].old_path, parts[-1].path
    before, after = quoted(f"a/{source}"), quoted(f"b/{target}")
    header = f"diff --git {before} {after}\n"
    if source != target:
        verb = "copy" if parts[0].status == "copied" else "rename"
        header += f"{verb} from {quoted(source)}\n{verb} to {quoted(target)}\n"
    removed, added = _marked(b"-", old), _marked(b"+", new)
    header += f"--- {before}\n+++ {after}\n"
    header += f"@@ -{int(bool(removed))},{len(removed)} +1,{len(added)} @@\n"
    return parse_diff(b"".join([header.encode(), *removed, *added])).files[0]


def _marked(marker: bytes, text: bytes) -> list[bytes]:
    lines = [marker + line for line in BytesIO(text)]
    if lines and not text.endswith(b"\n"):
        lines[-1] += b"\n\\ No newline at end of file\n"
    return lines
