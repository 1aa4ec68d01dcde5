"""A suggested fix as an edit of whole lines, and the file that results from it."""

import textwrap
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import NamedTuple


class Edit(NamedTuple):
    """`text` takes the place of the lines `line` to `end_line`."""

    line: int
    end_line: int
    text: str

    @property
    def growth(self) -> int:
        """How many lines longer the file gets."""
        return self.text.removesuffix("\n").count("\n") - (self.end_line - self.line)

    def fits(self, lines: Sequence[bytes]) -> bool:
        return 1 <= self.line <= self.end_line <= len(lines)

    def encoded_for(self, lines: Sequence[bytes]) -> bytes:
        """The text with the line endings of the file that has these lines."""
        new = self.text.replace("\r\n", "\n").removesuffix("\n").encode()
        if lines[0].endswith(b"\r\n"):
            new = new.replace(b"\n", b"\r\n")
        last = lines[self.end_line - 1]
        return new + last[len(last.rstrip(b"\r\n")) :]


def lines_of(content: bytes) -> list[bytes]:
    return BytesIO(content.removeprefix(BOM_UTF8)).readlines()


def with_edits(content: bytes, edits: Iterable[Edit]) -> bytes:
    """The edits must be in order, must not overlap, and must fit the file."""
    lines, copied = lines_of(content), 0
    pieces = [BOM_UTF8] if content.startswith(BOM_UTF8) else []
    for edit in edits:
        pieces += [*lines[copied : edit.line - 1], edit.encoded_for(lines)]
        copied = edit.end_line
    return b"".join([*pieces, *lines[copied:]])


def indented_like(line: str, fix: str) -> str:
    """Give a fix the indentation of the line that it replaces, unless it has its own."""
    indentation = line[: len(line) - len(line.lstrip(" \t"))]
    return fix if fix[:1].isspace() else textwrap.indent(fix, indentation)
