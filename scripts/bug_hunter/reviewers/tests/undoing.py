"""Running tests on a change with some of its edits undone, in a fresh copy each time."""

import os
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from bug_hunter.change.file import ChangedFile
from bug_hunter.change.model import Change
from bug_hunter.languages.test_code import is_test
from bug_hunter.testing.checkout import UncommittedCopies
from bug_hunter.testing.environment import SharedDependencies
from bug_hunter.testing.results import Frame, Results, TestResult
from bug_hunter.testing.runners.protocol import Suite, SuiteError
from bug_hunter.testing.suites import Suites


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


def contents_after(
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


class ChangeTester:
    def __init__(self, change: Change, root: Path, suite: Suite, edits: list[UndoableEdit]) -> None:
        self.change, self.edits, self._suite = change, edits, suite
        self._copies = UncommittedCopies(SharedDependencies(root), staged=change.staged)
        # A test that lacked one of the user's variables would fail on both sides, and show nothing.
        self._suites = Suites(root, environment=lambda *_: os.environ)

    def run(self, test_files: Sequence[str], undone: Sequence[UndoableEdit] = ()) -> Results:
        """No test files means the whole suite."""
        with self._copies.make(contents_after(self.edits, undone)) as copy:
            present = [path for path in test_files if (copy / path).exists()]
            if test_files and not present:
                return {}
            return self._suites.run(copy, self._suite, present)

    def run_files_of(
        self, tests: Sequence[TestResult], undone: Sequence[UndoableEdit] = ()
    ) -> Results:
        files = {test.file for test in tests}
        return self.run([] if "" in files else sorted(files), undone)

    def attempt(self, tests: Sequence[TestResult], undone: Sequence[UndoableEdit]) -> Results:
        """With half a change undone, pytest may not start. That counts as no test passing."""
        try:
            return self.run_files_of(tests, undone)
        except SuiteError:
            return {}

    def still_failing(self, tests: list[TestResult]) -> list[TestResult]:
        again = self.run_files_of(tests) if tests else {}
        return [test for test in tests if again.get(test.id, test).outcome == "failed"]
