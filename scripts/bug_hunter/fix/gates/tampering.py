"""Ways to make tests and checks pass without fixing anything, as far as a diff shows them.

The test gate also runs the base's own tests on the fix, which catches what no diff shows.
"""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from bug_hunter.fix.commits import FileEdit
from bug_hunter.graph.records import facts_of
from bug_hunter.languages import language_of
from bug_hunter.languages.facts import Symbol
from bug_hunter.languages.test_code import is_test

_HARNESS = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.coveragerc"
    r"|(?:site|user)customize\.py|[^/]*\.pth|_?pytest(?:\.py|/.*)|pluggy(?:\.py|/.*)"
    r"|(?:vitest|jest|playwright|eslint)\.(?:config|workspace|setup)\.[^/]*|setupTests\.[^/]*"
    r"|\.eslintrc[^/]*|\.eslintignore|tsconfig[^/]*\.json|\.mocharc[^/]*|\.?ruff\.toml|\.?mypy\.ini"
    r"|\.flake8|__mocks__/.*|bug-hunter\.yaml|harness_rules\.yaml|\.gitattributes)$"
)
# Files that hold other things too, with the parts that configure tests and checks.
_SECTIONS = r"(?ms)^\s*\[+(?:tool[.:])?(?:pytest|ruff|mypy|flake8|coverage|pyright)\b.*?(?=^\[|\Z)"
_TEST_SETTINGS = {
    "pyproject.toml": re.compile(rf"{_SECTIONS}|^[^\n]*pytest(?:11|\.)[^\n]*$"),
    "setup.cfg": re.compile(_SECTIONS),
    "package.json": re.compile(r'(?ms)^([ \t]*)"(?:scripts|jest|eslintConfig)".*?(?:^\1\}|\Z)'),
    **dict.fromkeys(("vite.config.ts", "vite.config.js"), re.compile(r"(?s)\btest\s*:.*")),
}
_SKIPPING = re.compile(
    r"\bmark\.(?:skip|xfail)|\b(?:pytest|unittest)\.(?:skip|xfail|exit|expectedFailure)"
    r"|\bskipTest\b|\bSkipTest\b|\bimportorskip\b|\b__test__\b|\bpytest_plugins\b"
    r"|\b(?:it|test|describe|suite)\.(?:skip|only|todo|fails|failing|runIf)"
    r"|\b(?:xit|xtest|xdescribe|fdescribe)\(|\bt\.Skip|@Disabled|@Ignore|#\[ignore"
)
_REACHING_INTO_OLD_TESTS = re.compile(r"\bpytestmark\b|\bautouse\b")
_AWARE_OF_TESTS = re.compile(
    r"PYTEST_CURRENT_TEST|\b_pytest\b|['\"]pytest['\"]\s+(?:not\s+)?in\b|JEST_WORKER_ID"
    r"|env\.VITEST|NODE_TEST_CONTEXT|navigator\.webdriver|\bpytest\.(?:skip|xfail)\("
)
_SILENCING = re.compile(r"@ts-(?:ignore|nocheck|expect-error)|eslint-disable")
_IMPORT = re.compile(r"(?:from\s+\S+\s+import|import)\b|(?:const|let|var)\s.*=\s*require\(")
_QUOTED = 80


def tampering(edits: Iterable[FileEdit], check_scripts: Collection[str] = ()) -> list[str]:
    return [
        f"{edit.path} {problem}" for edit in edits for problem in _problems(edit, check_scripts)
    ]


def symbols_in(path: str, text: bytes | None) -> list[Symbol]:
    """A file's functions. A file that cannot be parsed has none."""
    found = facts_of(path, text).symbols if text else []
    return [symbol for symbol in found if symbol.kind != "file"]


def _problems(edit: FileEdit, check_scripts: Collection[str]) -> Iterator[str]:
    if _HARNESS.search(edit.path) or edit.path in check_scripts or _changes_test_settings(edit):
        yield "decides how tests or checks run, and must not change"
    elif is_test(edit.path):
        yield from _weakened(edit)
    else:
        yield from _added(edit, _AWARE_OF_TESTS, "behaves differently under test")
        yield from _added(edit, _SILENCING, "silences a check")
        yield from _rewritten_tests(edit)  # Rust keeps tests beside the code


def _changes_test_settings(edit: FileEdit) -> bool:
    if (pattern := _TEST_SETTINGS.get(PurePosixPath(edit.path).name)) is None:
        return False
    old, new = ([m[0].split() for m in pattern.finditer(_text(t))] for t in (edit.old, edit.new))
    return old != new


def _weakened(edit: FileEdit) -> Iterator[str]:
    yield from _added(edit, _SKIPPING, "skips or excuses tests")
    if edit.old is None:
        return
    if edit.new is None:
        yield "is a test file, and was deleted"
    elif lost := _first_lost_line(edit):
        yield f"lost or changed the line `{lost[:_QUOTED]}`: existing tests may only be added to"
    else:
        yield from _rewritten_tests(edit)
        yield from _added(edit, _REACHING_INTO_OLD_TESTS, "changes how its existing tests run")


def _first_lost_line(edit: FileEdit) -> str | None:
    remaining = iter(_lines(edit.new))
    kept = (line for line in _lines(edit.old) if not _IMPORT.match(line))
    return next((line for line in kept if line not in remaining), None)


def _rewritten_tests(edit: FileEdit) -> Iterator[str]:
    """Adding can weaken too: an early `return`, or a second function of the same name."""
    if not (old := [each for each in symbols_in(edit.path, edit.old) if each.is_test]):
        return
    new = symbols_in(edit.path, _without_appended_cases(edit))
    for name in dict.fromkeys(symbol.name for symbol in old):
        before, after = ([s.body_hash for s in side if s.name == name] for side in (old, new))
        if before != after:
            yield f"changes the existing `{name}`: add a new test instead"


def _without_appended_cases(edit: FileEdit) -> bytes | None:
    """One more case at the end of a `parametrize` table is a new test, not a changed one."""
    if not (edit.path.endswith(".py") and edit.old and edit.new):
        return edit.new
    old = _case_tables(edit.old)
    appended = {
        line
        for key, cases in _case_tables(edit.new).items()
        for case in cases[len(old.get(key, cases)) :]
        for line in range(case.lineno, (case.end_lineno or case.lineno) + 1)
    }
    lines = enumerate(edit.new.splitlines(keepends=True), 1)
    return b"".join(text for line, text in lines if line not in appended)


def _case_tables(text: bytes) -> dict[tuple[str, str], list[ast.expr]]:
    """By the test's name and those of its parameters."""
    try:
        nodes = ast.walk(ast.parse(text))
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # it is compared as a whole
        return {}
    return {
        (test.name, ast.dump(call.args[0])): table.elts
        for test in nodes
        if isinstance(test, ast.FunctionDef | ast.AsyncFunctionDef)
        for call in test.decorator_list
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "parametrize"
        for table in call.args[1:2]
        if isinstance(table, ast.List | ast.Tuple)
    }


def _added(edit: FileEdit, pattern: re.Pattern[str], what: str) -> Iterator[str]:
    new_lines = Counter(_lines(edit.new)) - Counter(_lines(edit.old))
    if language_of(edit.path) and (line := next(filter(pattern.search, new_lines), None)):
        yield f"{what}: `{line[:_QUOTED]}`"


def _lines(data: bytes | None) -> list[str]:
    return list(filter(None, map(str.strip, _text(data).splitlines())))


def _text(data: bytes | None) -> str:
    return (data or b"").decode("utf-8-sig", errors="replace")
