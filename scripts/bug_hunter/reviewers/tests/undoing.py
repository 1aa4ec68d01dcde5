"""A change as separate edits, any of which can be undone."""

from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from typing import NamedTuple

from bug_hunter.change import Change, ChangedFile
from bug_hunter.languages.test_code import is_test
from bug_hunter.testing.results import Frame


class UndoableEdit(NamedTuple):
    """Old lines that became new lines, as ranges from 0. Both are None for a whole file."""

    file: ChangedFile
    old: range | None = None
    new: range | None = None

    def holds(self, path: str, line: int) -> bool:
        return path == self.file.path and (self.new is None or line - 1 in self.new)

    def line_for(self, frames: Sequence[Frame]) -> int:
        """The edit's line that the traceback passes through; else its first."""
        inside = (frame.line for frame in reversed(frames) if self.holds(frame.file, frame.line))
        first = 1 if self.new is None else max(self.new.start + bool(self.new), 1)
        return next(inside, first)


def edits_of(change: Change) -> list[UndoableEdit]:
    """Those in tests come last, so that code is blamed before the test that exposes it."""
    files = [f for f in change.files if f.old_text is not None or f.new_text is not None]
    files.sort(key=lambda file: is_test(file.path))
    return [
        edit
        for file in files
        for edit in (_within(file) if file.status == "modified" else [UndoableEdit(file)])
    ]


def _within(file: ChangedFile) -> Iterator[UndoableEdit]:
    old_count, new_count = (len(_lines(text)) for text in (file.old_text, file.new_text))
    kept = [(old, new) for new in range(1, new_count + 1) if (old := file.old_line(new))]
    last_old = last_new = 0
    for old, new in [*kept, (old_count + 1, new_count + 1)]:
        if (old, new) != (last_old + 1, last_new + 1):
            yield UndoableEdit(file, range(last_old, old - 1), range(last_new, new - 1))
        last_old, last_new = old, new


def contents(
    edits: Iterable[UndoableEdit], undone: Iterable[UndoableEdit]
) -> dict[str, bytes | None]:
    """Every touched path with some edits undone. None: there is no such file."""
    files = list(dict.fromkeys(edit.file for edit in edits))
    texts: dict[str, bytes | None] = {f.old_path: None for f in files if f.status == "renamed"}
    texts |= {file.path: file.new_text for file in files}
    for file, old, new in reversed(list(undone)):  # from the end, so that ranges stay right
        if old is None or new is None:
            texts |= {file.path: None} | {file.old_path: file.old_text}
        else:
            lines = _lines(texts[file.path])
            lines[new.start : new.stop] = _lines(file.old_text)[old.start : old.stop]
            texts[file.path] = b"".join(lines)
    return texts


def _lines(text: bytes | None) -> list[bytes]:
    return BytesIO(text or b"").readlines()
