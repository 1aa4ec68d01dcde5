"""A suggested fix as an edit: which lines it stands for, and the file that it gives."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import NamedTuple

_BOM = b"\xef\xbb\xbf"
_LEAST_LIKENESS = 60  # of 100, between a line and its rewrite
_ELISIONS = ("...", "…")


class LineEdit(NamedTuple):
    first: int
    last: int
    fix: str

    @property
    def growth(self) -> int:
        """How many lines longer the file gets."""
        return self.fix.removesuffix("\n").count("\n") - (self.last - self.first)


def lines_of(text: bytes) -> list[bytes]:
    return BytesIO(text.removeprefix(_BOM)).readlines()


def with_fix(
    text: bytes, first: int, last: int, fix: str, *, reindent: bool = False
) -> bytes | None:
    """`text` with `fix` for the lines `first` to `last`, in the file's own line endings."""
    lines = lines_of(text)
    if not 1 <= first <= last <= len(lines):
        return None
    if reindent:
        fix = indented_like(lines[first - 1].decode(errors="replace"), fix)
    return with_edits(text, [LineEdit(first, last, fix)])


def with_edits(text: bytes, edits: Iterable[LineEdit]) -> bytes:
    """The edits must be in order, apart from each other, and within the file."""
    lines, pieces, copied = lines_of(text), [_BOM] if text.startswith(_BOM) else [], 0
    for edit in edits:
        pieces += [*lines[copied : edit.first - 1], replacement(lines, edit)]
        copied = edit.last
    return b"".join([*pieces, *lines[copied:]])


def replacement(lines: Sequence[bytes], edit: LineEdit) -> bytes:
    """What stands in the file for the edit's lines."""
    new = edit.fix.replace("\r\n", "\n").removesuffix("\n").encode()
    if lines[0].endswith(b"\r\n"):
        new = new.replace(b"\n", b"\r\n")
    last = lines[edit.last - 1]
    return new + last[len(last.rstrip(b"\r\n")) :]


def indented_like(line: str, fix: str) -> str:
    """A fix that was written without the indentation of the line that it replaces, with it."""
    import textwrap

    indentation = line[: len(line) - len(line.lstrip(" \t"))]
    return fix if fix[:1].isspace() else textwrap.indent(fix, indentation)


def is_rewrite(lines: Sequence[str], first: int, last: int, fix: str) -> bool:
    """Whether `fix` is plainly a new wording of the lines `first` to `last`, and of no others.

    A guard that is meant to go above them would delete them, and a fix that repeats its
    surroundings would double those. Both may well parse.
    """
    new, old = _stripped(fix.split("\n")), _stripped(lines[first - 1 : last])
    above, below = _stripped(lines[: first - 1]), _stripped(lines[last:])
    beside = above[-len(new) :] + below[: len(new)]
    return (
        bool(old)
        and not any(mark in fix and mark not in "".join(old) for mark in _ELISIONS)
        and all(_likeness(line, new) for line in old)
        and not any(_likeness(line, beside) > _likeness(line, old) for line in new)
    )


def _stripped(lines: Iterable[str]) -> list[str]:
    return list(filter(None, map(str.strip, lines)))


def _likeness(line: str, others: Sequence[str]) -> float:
    """To the likest of the others; 0 if none is alike."""
    from rapidfuzz import fuzz

    return max((fuzz.ratio(line, each, score_cutoff=_LEAST_LIKENESS) for each in others), default=0)
