"""Running tests on the change with some of its edits undone, in a fresh copy each time."""

import os
from collections.abc import Sequence
from pathlib import Path

from bug_hunter.change import Change
from bug_hunter.reviewers.tests.undoing import UndoableEdit, contents
from bug_hunter.testing.checkout import UncommittedCopies
from bug_hunter.testing.environment import SharedDependencies
from bug_hunter.testing.results import Results, TestResult
from bug_hunter.testing.runners.protocol import Suite, SuiteError
from bug_hunter.testing.suites import Suites


class Trials:
    def __init__(self, change: Change, root: Path, suite: Suite, edits: list[UndoableEdit]) -> None:
        self.change, self.edits, self._suite = change, edits, suite
        self._copies = UncommittedCopies(SharedDependencies(root), staged=change.staged)
        # A test that lacked one of the user's variables would fail on both sides, and show nothing.
        self._suites = Suites(root, environment=lambda *_: os.environ)

    def run(self, test_files: Sequence[str], undone: Sequence[UndoableEdit] = ()) -> Results:
        """No test files means the whole suite."""
        with self._copies.make(contents(self.edits, undone)) as copy:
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
        """Half a change may not even start; that only shows that it is no cure."""
        try:
            return self.run_files_of(tests, undone)
        except SuiteError:
            return {}

    def still_failing(self, tests: list[TestResult]) -> list[TestResult]:
        again = self.run_files_of(tests) if tests else {}
        return [test for test in tests if again.get(test.id, test).outcome == "failed"]
