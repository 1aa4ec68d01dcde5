"""The `tests` reviewer: a test that passes on the base and fails with the change is proof.

It runs the reviewed code, so it runs only when named.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path, PurePosixPath

from bug_hunter.change.encryption import decrypted_texts
from bug_hunter.change.file import ChangedFile
from bug_hunter.change.model import Change
from bug_hunter.core.approval import require_approval
from bug_hunter.core.contracts import Finding, Findings
from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.terminal import plural
from bug_hunter.graph import Graph, load_graph
from bug_hunter.graph.graph import walk
from bug_hunter.graph.model import file_of
from bug_hunter.redaction.scrub import scrub
from bug_hunter.reviewers.request import ReviewRequest
from bug_hunter.reviewers.tests.undoing import ChangeTester, UndoableEdit, edits_of
from bug_hunter.testing.results import Results, TestResult, passes
from bug_hunter.testing.runners.protocol import Suite, SuiteStoppedError

NAME = "tests"
_NEW_FAILURE, _NEW_TEST_FAILS = "new-failure", "new-test-fails"
MOST_CAUSES = 8  # each costs a few runs of one test file
_PROVEN, _UNCOMPARED = 1.0, 0.9  # confidences
_TESTS_NAMED = 3
_MESSAGE_LENGTH = 300
_ERROR_LINE = re.compile(r"^E +(\S.*)", re.MULTILINE)
_PROSE = (".md", ".rst")
_TEST_FILES = ("test_*.py", "*_test.py")
_ANY_DISTANCE = 100
_REMOVED_DEFINITION = re.compile(rb"^-(?:\w|[ \t]+(?:async def|def|class) )", re.MULTILINE)


def affected_test_files(change: Change, graph: Graph) -> list[str]:
    """The test files that call or import the changed code. Empty means that all must run."""
    files = [file for file in change.files if not file.path.endswith(_PROSE)]
    if not all(map(_graph_can_follow, files)):
        return []
    starts = [node.id for file in files for node in graph.nodes_in(file.path)]
    reached = {file_of(node) for node in walk(starts, graph.callers, _ANY_DISTANCE)}
    names = {path: PurePosixPath(path).name for path in reached}
    if "conftest.py" in names.values():  # its fixtures reach tests by name
        return []
    return sorted(
        path for path, name in names.items() if any(fnmatchcase(name, each) for each in _TEST_FILES)
    )


def _graph_can_follow(file: ChangedFile) -> bool:
    """The graph is of the code as it is now, so it has no edge to a name that is gone."""
    hunks = (hunk.raw for part in file.parts for hunk in part.hunks)
    is_python = file.path.endswith(".py") and file.status in ("added", "modified")
    return is_python and not any(map(_REMOVED_DEFINITION.search, hunks))


def rule_ids() -> list[str]:
    return [_NEW_FAILURE, _NEW_TEST_FAILS]


def review(request: ReviewRequest) -> Findings:
    change = request.change
    if change.root is None or not (change.root / ".git").exists():
        raise IncompleteError("the tests reviewer needs a git repository: pass --repo")
    findings: list[Finding] = []
    if edits := edits_of(change):
        graph = load_graph(change.root)
        tester = ChangeTester(change, change.root, _suite(request, change.root), edits)
        findings = list(_regressions(tester, affected_test_files(change, graph)))
        scrub(findings, decrypted_texts(change.root))  # a failure's message may quote them
    files = sorted({edit.file.path for edit in edits if edit.file.path.endswith(".py")})
    return {
        "findings": findings,
        "reviewers": [
            {"name": NAME, "kind": "analyzer", "remit": ["logic"], "files": files, "status": "ok"}
        ],
    }


def _suite(request: ReviewRequest, root: Path) -> Suite:
    if command := request.config.test_command:
        use = f"runs `{command}`"
        require_approval(root, request.config.source, use, trusted=request.trust_config)
    return Suite("pytest", command=command or "")


def _regressions(tester: ChangeTester, test_files: Sequence[str]) -> Iterator[Finding]:
    try:
        results = tester.run(test_files)
    except SuiteStoppedError as error:
        yield from _causes(tester, _stopped_tests(tester, test_files, error))
        return
    if all(result.outcome == "skipped" for result in results.values()):
        raise IncompleteError(
            "every test was skipped" if results else "pytest found no tests to run"
        )
    failing = [result for result in results.values() if result.outcome == "failed"]
    failing = tester.still_failing(failing)  # a flake proves nothing
    before = tester.run_files_of(failing, undone=tester.edits) if failing else {}
    yield from _causes(tester, [test for test in failing if _passes(test, before)])
    old_failures = {test.id for test in failing if test.id in before and not _passes(test, before)}
    if results.keys() == old_failures:
        raise IncompleteError(f"every test fails on the base too: {_first_line(failing[0])}")
    for test in failing:
        if test.id not in before and not _passes(test, before):
            yield _new_and_failing(test, tester.change)


def _stopped_tests(
    tester: ChangeTester, test_files: Sequence[str], error: SuiteStoppedError
) -> list[TestResult]:
    """A change that keeps pytest from running, as through a conftest, breaks all that passed."""
    before = tester.run(test_files, undone=tester.edits).values()
    passed = [test for test in before if test.outcome == "passed"]
    if not passed or tester.attempt(passed, undone=()):
        raise error
    errors = _ERROR_LINE.findall(str(error))
    message = errors[-1] if errors else "pytest dies before it reports"
    return [replace(test, outcome="failed", message=message) for test in passed]


def _causes(tester: ChangeTester, broken: list[TestResult]) -> Iterator[Finding]:
    for number in count():
        if not broken:
            return
        cause, fixed = _narrow(tester, broken) if number < MOST_CAUSES else (tester.edits, broken)
        yield _proven(cause, fixed)
        done = {test.id for test in fixed}
        broken = [test for test in broken if test.id not in done]


def _passes(test: TestResult, results: Results) -> bool:
    """Breaking a file's import is a regression even if some of its tests failed before."""
    return passes(test.id, results, or_loads=True)


def _narrow(
    tester: ChangeTester, broken: list[TestResult]
) -> tuple[Sequence[UndoableEdit], list[TestResult]]:
    """Bisect for the edits that break the first test. Also returns all tests that they break."""
    cause, fixed = tester.edits, broken
    while len(cause) > 1:
        for half in (cause[: len(cause) // 2], cause[len(cause) // 2 :]):
            if _passes(broken[0], tester.attempt(broken[:1], undone=half)):
                cause = half
                break
        else:
            break
    if cause != tester.edits and len(broken) > 1:
        results = tester.attempt(broken, undone=cause)
        fixed = [broken[0], *(test for test in broken[1:] if _passes(test, results))]
    return cause, fixed


def _proven(cause: Sequence[UndoableEdit], tests: list[TestResult]) -> Finding:
    in_traceback = (
        edit
        for frame in reversed(tests[0].frames)
        for edit in cause
        if edit.holds(frame.file, frame.line)
    )
    edit = next(in_traceback, cause[0])
    names = ", ".join(f"`{test.id}`" for test in tests[:_TESTS_NAMED])
    more = f" and {len(tests) - _TESTS_NAMED} more" if len(tests) > _TESTS_NAMED else ""
    others = f" and {plural(len(cause) - 1, 'other')}" if len(cause) > 1 else ""
    description = (
        f"Proven: this change breaks {names}{more} ({_first_line(tests[0])}). "
        f"The base passes, and so does the change without this edit{others}."
    )
    finding = _finding(edit.file.path, edit.line_for(tests[0].frames), description, _PROVEN)
    return finding | {"rule": _NEW_FAILURE, "proven": True}


def _new_and_failing(test: TestResult, change: Change) -> Finding:
    added = (
        (frame.file, frame.line)
        for frame in reversed(test.frames)
        if frame.file in change.by_path and frame.line in change.by_path[frame.file].added
    )
    file, line = next(added, (test.file or change.files[0].path, 1))
    description = f"The new test `{test.id}` fails ({_first_line(test)})."
    return _finding(file, line, description, _UNCOMPARED) | {"rule": _NEW_TEST_FAILS}


def _finding(file: str, line: int, description: str, confidence: float) -> Finding:
    return {
        "file": file,
        "line": line,
        "type": "logic",
        "severity": "major",
        "description": description,
        "confidence": confidence,
        "agent": NAME,
    }


def _first_line(test: TestResult) -> str:
    lines = test.message.strip().split("\n")
    # A syntax error starts with its place, and ends with what is wrong.
    return lines[-1 if lines[0].startswith('File "') else 0].strip()[:_MESSAGE_LENGTH]
