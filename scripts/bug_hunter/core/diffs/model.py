"""The parts of a diff. Each holds a view of the bytes that it came from."""

from io import BytesIO
from typing import Literal, NamedTuple

Status = Literal["added", "deleted", "modified", "renamed", "copied"]


class HunkLine(NamedTuple):
    old: int | None  # None for an added line
    new: int | None  # None for a removed line
    text: bytes  # without the marker, with its line ending


class Hunk(NamedTuple):
    old_start: int  # of an empty side: the line that follows it
    old_count: int
    new_start: int
    new_count: int
    context_count: int
    raw: memoryview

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
