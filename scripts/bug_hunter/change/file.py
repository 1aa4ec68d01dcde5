"""One changed file: its lines, and its whole text before and after the change."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property
from io import BytesIO
from itertools import islice

from bug_hunter.change.diff import NEW, OLD, FileDiff, Hunk, HunkLine, Status, rewriting
from bug_hunter.languages.file_kinds import is_source_code
from bug_hunter.redaction import MASK, masked_path

_UNDECODED_BYTE = r"[\udc80-\udcff]"

Reader = Callable[[str], bytes | None]  # the content of a path on the new side


class Patch:
    """The hunks of one file, which can be applied forwards or backwards."""

    def __init__(self, hunks: Iterable[Hunk]) -> None:
        self.hunks = sorted(hunks, key=lambda hunk: hunk.old_start)

    @cached_property
    def lines(self) -> list[list[HunkLine]]:
        return [hunk.lines() for hunk in self.hunks]

    def convert(self, text: bytes, side: int) -> bytes | None:
        """Given the file on one side, the file on the other. None if the hunks do not fit it."""
        given, result, position = BytesIO(text).readlines(), [], 0
        for hunk, lines in zip(self.hunks, self.lines, strict=True):
            start = hunk.span(side)[0] - 1
            if not position <= start <= len(given):
                return None
            result += given[position:start]
            position = start
            for line in lines:
                if line[side] is None:
                    result.append(line.text)
                    continue
                if position == len(given) or not _same(line.text, given[position]):
                    return None
                if line[1 - side] is not None:
                    result.append(given[position])
                position += 1
        return b"".join(result + given[position:])

    def counterpart(self, number: int, side: int) -> int | None:
        """The number that a line has on the other side. None if it was added or removed."""
        index = bisect_right(self.hunks, number, key=lambda hunk: hunk.span(side)[0]) - 1
        if index < 0:
            return number
        end, other_end = (self.hunks[index].span(which)[1] for which in (side, 1 - side))
        return self._kept[side].get(number) if number < end else number - end + other_end

    @cached_property
    def _kept(self) -> tuple[dict[int, int], dict[int, int]]:
        pairs = [(old, new) for lines in self.lines for old, new, _ in lines if old and new]
        return dict(pairs), {new: old for old, new in pairs}


def _same(in_diff: bytes, in_file: bytes) -> bool:
    """git may convert line endings on checkout, and the diff may have been redacted."""
    return in_diff.rstrip() == in_file.rstrip() or MASK.encode() in in_diff


def _storable_path(path: str) -> str:
    """JSON and SQLite cannot hold a name that is not UTF-8, so such a byte stands as `%E9`.

    A secret in the name is masked.
    """
    if (path := masked_path(path)).isascii():
        return path
    return re.sub(_UNDECODED_BYTE, lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", path)


class ChangedFile:
    """A patch series or a type change has several parts for one file; they apply in turn."""

    def __init__(self, parts: list[FileDiff], read: Reader) -> None:
        self.parts = parts
        self.path, self.old_path = _storable_path(parts[-1].path), _storable_path(parts[0].old_path)
        self.kind = parts[-1].kind
        self.skip_reason: str | None = None
        # True if it came from a place that is not fully reviewed, so all its code counts as new.
        self.is_new_code = False
        self._read = read
        self._patches = [Patch(part.hunks) for part in parts]

    @property
    def status(self) -> Status:
        first, last = self.parts[0].status, self.parts[-1].status
        if last == "deleted":
            return "deleted"
        if first in ("added", "copied"):
            return first
        return "modified" if self.path == self.old_path else "renamed"

    def as_new_code(self) -> "ChangedFile":
        """The same file with a diff that adds every line, so that every reviewer reads them."""
        old, new, file = self.old_text, self.new_text, self
        if old is not None and new:
            file = ChangedFile([rewriting(self.parts, old, new)], self._read)
        file.is_new_code = new != b""
        return file

    @cached_property
    def shown(self) -> dict[int, bytes]:
        """The new file's lines that the diff shows, context included."""
        return self._new_lines(context=True)

    @cached_property
    def added(self) -> dict[int, bytes]:
        return self._new_lines(context=False)

    @cached_property
    def touched(self) -> set[int]:
        """Added lines, and the line before each removal that nothing replaced."""
        touched, last = set(self.added), self._patches[-1]
        for hunk, lines in zip(last.hunks, last.lines, strict=True):
            previous = hunk.new_start - 1
            for line, following in zip(lines, [*lines[1:], None], strict=True):
                if line.new is None and (following is None or (following.old and following.new)):
                    touched.add(max(previous, 1))
                previous = line.new or previous
        return touched

    def _new_lines(self, *, context: bool) -> dict[int, bytes]:
        found: dict[int, bytes] = {}
        for patch in self._patches:
            moved = ((patch.counterpart(number, OLD), text) for number, text in found.items())
            found = {number: text for number, text in moved if number}
            for lines in patch.lines:
                found |= {new: text for old, new, text in lines if new and (context or not old)}
        return dict(sorted(found.items()))

    def first_lines(self, side: int, count: int) -> list[bytes]:
        """The top of the file on one side. Every file is asked, so no whole hunk is parsed."""
        hunks = self.parts[0 if side == OLD else -1].hunks
        untouched = min(count, hunks[0].old_start - 1) if hunks else count
        lines = BytesIO(self._read(self.parts[-1].path) or b"" if untouched else b"")
        top = list(islice(lines, untouched))
        if hunks and untouched < count:
            other_side = b"+" if side == OLD else b"-"
            body = islice(BytesIO(hunks[0].raw), 1, None)
            own = (line[1:] for line in body if not line.startswith(other_side))
            top += islice(own, count - untouched)
        return top

    @property
    def is_source(self) -> bool:
        return is_source_code(
            self.path,
            first_line=lambda: b"".join(self.first_lines(NEW, 1)),
            text=lambda: b"".join(self.known_lines.values()),
        )

    def old_line(self, new_line: int) -> int | None:
        """Where a line was before the change. None if the change added it."""
        number: int | None = new_line
        for patch in reversed(self._patches):
            number = number and patch.counterpart(number, NEW)
        return number

    @property
    def old_text(self) -> bytes | None:
        """None if the file is new, is not text, or the checkout does not match the diff."""
        return None if self.status == "added" else self._texts[OLD]

    @property
    def new_text(self) -> bytes | None:
        """None if the file is gone, is not text, or the checkout does not match the diff."""
        return None if self.status == "deleted" else self._texts[NEW]

    @cached_property
    def _texts(self) -> tuple[bytes | None, bytes | None]:
        """A diff file may come with a checkout of either side; the other side follows from it."""
        if self.kind != "text":
            return None, None
        hunks = [hunk for part in self.parts for hunk in part.hunks]
        shrinks = sum(hunk.old_count - hunk.new_count for hunk in hunks) > 0
        # The shorter side's lines can also be found in the longer side, so try the longer first.
        for side in (OLD, NEW) if shrinks else (NEW, OLD):
            given = self._given(side)
            if given is not None and (other := self._convert(given, side)) is not None:
                return (given, other) if side == OLD else (other, given)
        return None, None

    def _given(self, side: int) -> bytes | None:
        if self.status == ("added" if side == OLD else "deleted"):
            return b""
        return self._read(self.parts[0].old_path if side == OLD else self.parts[-1].path)

    def _convert(self, text: bytes, side: int) -> bytes | None:
        result: bytes | None = text
        for patch in self._patches if side == OLD else reversed(self._patches):
            result = None if result is None else patch.convert(result, side)
        return result

    @cached_property
    def known_lines(self) -> dict[int, bytes]:
        """The new file by line number: all of it, or what the diff shows."""
        text = self.new_text
        return self.shown if text is None else dict(enumerate(BytesIO(text), 1))
