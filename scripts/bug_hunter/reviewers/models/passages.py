"""A change as line-numbered text, in passages that each fit into a prompt."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import NamedTuple, TypeVar

from bug_hunter.change.diff import FileDiff, Hunk
from bug_hunter.core.terminal import printable
from bug_hunter.redaction import MASK
from bug_hunter.reviewers.models.code import Code, Lines, redacted_lines

Item = TypeVar("Item")

_LONGEST_ROW = 1000


class Passage(NamedTuple):
    """A hunk, or a piece of a long one."""

    path: str
    hunk: int  # its first line in the new file, by which a pass orders it
    heading: str
    text: str
    shown: range  # lines of the new file
    changed: int  # lines added or removed

    @property
    def size(self) -> int:
        return len(self.heading) + len(self.text)


class _Row(NamedTuple):
    number: int | None
    marker: str
    text: str

    def __str__(self) -> str:
        return f"{self.number or '':>5} {self.marker}| {self.text}"


def passages_of(files: Iterable[FileDiff], code: Code, limit: int) -> dict[str, list[Passage]]:
    """The passages of each file of a redacted diff that is not skipped. No line is left out."""
    found: dict[str, list[Passage]] = {}
    for file in files:
        changed = code.change.by_path.get(file.path)
        if changed and not changed.skip_reason:
            old = redacted_lines(dict(enumerate(BytesIO(changed.old_text or b""), 1)), file.path)
            # In a patch series the numbers of one part are not those of the whole file.
            sides = (old, code.lines(file.path)) if len(changed.parts) == 1 else ({}, {})
            found.setdefault(file.path, []).extend(_passages(file, *sides, limit))
    return {path: sorted(found[path], key=lambda each: each.hunk) for path in sorted(found)}


def _passages(file: FileDiff, old: Lines, new: Lines, limit: int) -> Iterator[Passage]:
    origin = f" from {file.old_path}" if file.old_path != file.path else ""
    heading = one_line(f"{file.path} ({file.status}{origin})")
    if not file.hunks:
        yield Passage(file.path, 0, heading, "No line changed.", range(0), 0)
    for hunk in file.hunks:
        room = limit - len(heading)
        for rows in packed(_rows(hunk, old, new), room, lambda row: len(str(row)) + 1):
            numbers = [row.number for row in rows if row.number] or [hunk.new_start]
            text, shown = "\n".join(map(str, rows)), range(numbers[0], numbers[-1] + 1)
            changed = sum(row.marker in "+-" for row in rows)
            yield Passage(file.path, hunk.new_start, heading, text, shown, changed)


def _rows(hunk: Hunk, old: Lines, new: Lines) -> Iterator[_Row]:
    for line in hunk.lines():
        text = line.text.decode(errors="replace").rstrip("\r\n")
        if MASK not in text:  # the whole file may show a secret that the hunk alone does not
            text = new.get(line.new, text) if line.new else old.get(line.old or 0, text)
        yield from _wrapped(line.new, "-" if not line.new else " " if line.old else "+", text)


def _wrapped(number: int | None, marker: str, text: str) -> Iterator[_Row]:
    text = printable(text)  # a carriage return would let the author forge a row
    for start in range(0, len(text) or 1, _LONGEST_ROW):
        yield _Row(number, "~" if start else marker, text[start : start + _LONGEST_ROW])


def numbered(lines: Lines, numbers: Iterable[int]) -> str:
    return "\n".join(str(row) for n in numbers for row in _wrapped(n, " ", lines[n]))


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def packed(items: Iterable[Item], limit: int, size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Runs of items, in order, within the limit. An item over the limit is a run by itself."""
    run: list[Item] = []
    used = 0
    for item in items:
        needed = size(item)
        if run and used + needed > limit:
            yield run
            run, used = [], 0
        run.append(item)
        used += needed
    if run:
        yield run
