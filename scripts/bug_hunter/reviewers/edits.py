"""A suggested fix as an edit: which lines it stands for, and the file that it gives."""

from collections.abc import Iterable, Sequence
from io import BytesIO

_BOM = b"\xef\xbb\xbf"
_LEAST_LIKENESS = 60  # of 100, between a line and its rewrite
_ELISIONS = ("...", "…")


def with_fix(
    text: bytes, first: int, last: int, fix: str, *, reindent: bool = False
) -> bytes | None:
    """`text` with `fix` for the lines `first` to `last`, in the file's own line endings."""
    body = text.removeprefix(_BOM)
    lines = BytesIO(body).readlines()
    if not 1 <= first <= last <= len(lines):
        return None
    if reindent:
        fix = indented_like(lines[first - 1].decode(errors="replace"), fix)
    new = fix.replace("\r\n", "\n").removesuffix("\n").encode()
    if lines[0].endswith(b"\r\n"):
        new = new.replace(b"\n", b"\r\n")
    ending = lines[last - 1][len(lines[last - 1].rstrip(b"\r\n")) :]
    return b"".join(
        [text[: len(text) - len(body)], *lines[: first - 1], new, ending, *lines[last:]]
    )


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
