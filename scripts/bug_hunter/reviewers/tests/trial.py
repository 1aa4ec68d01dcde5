"""Running tests on the change with some of its edits undone, in a fresh copy each time."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from bug_hunter.change import Change
from bug_hunter.core import git
from bug_hunter.core.files import on_disk, write_bytes
from bug_hunter.graph import Graph
from bug_hunter.reviewers.tests.undoing import UndoableEdit, contents
from bug_hunter.testing.results import TestResult
from bug_hunter.testing.scratch_pytest import SuiteError, run_pytest
from bug_hunter.testing.stack_traces import ProjectFiles

TIMEOUT_SECONDS = 1800
_BUILT = (".py", ".so", ".pyd")  # ignored by git, yet imported: a version file, an extension

Results = dict[str, TestResult]


class Trials:
    def __init__(
        self,
        change: Change,
        root: Path,
        command: Sequence[str],
        graph: Graph,
        edits: list[UndoableEdit],
    ) -> None:
        self.change, self.edits = change, edits
        self._root, self._command, self._graph = root, command, graph

    def run(self, test_files: Sequence[str], undone: Sequence[UndoableEdit] = ()) -> Results:
        """No test files means the whole suite."""
        with TemporaryDirectory(prefix="bug-hunter-", ignore_cleanup_errors=True) as folder:
            copy = Path(folder).resolve() / self._root.name
            self._lay_out(copy, undone)
            present = [f"./{path}" for path in test_files if (copy / path).exists()]
            if test_files and not present:
                return {}
            files = ProjectFiles(copy, {*self._graph.file_hashes, *contents(self.edits, ())})
            command = [*self._command, *present]
            results = run_pytest(command, copy, self._root, files, timeout=TIMEOUT_SECONDS)
        return {
            test: replace(result, message=result.message.replace(f"{copy}{os.sep}", ""))
            for test, result in results.items()
        }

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

    def _lay_out(self, copy: Path, undone: Sequence[UndoableEdit]) -> None:
        copy.mkdir()
        if self.change.staged:
            git.git(self._root, "checkout-index", "--all", f"--prefix={copy}/")
        for path in self._paths:
            if (self._root / path).is_file():
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self._root / path, copy / path, follow_symlinks=False)
        for path, text in contents(self.edits, undone).items():
            target = on_disk(copy, path)
            if not target.parent.resolve().is_relative_to(copy) or ".." in target.parts:
                continue  # a diff file may name any path
            if text is None:
                target.unlink(missing_ok=True)
            elif not target.is_file() or target.read_bytes() != text:
                write_bytes(target, text)

    @cached_property
    def _paths(self) -> list[str]:
        listing = ("ls-files", "-z", "--others", "--exclude-standard")
        ignored = git.paths(self._root, *listing, "--ignored", "--directory")
        own = [] if self.change.staged else git.paths(self._root, *listing, "--cached")
        return [*own, *(path for path in ignored if path.endswith(_BUILT))]
