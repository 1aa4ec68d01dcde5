"""Getting from one side of a file's diff to the other."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from io import BytesIO

from bug_hunter.change.diff import Hunk, HunkLine
from bug_hunter.redaction import MASK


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
