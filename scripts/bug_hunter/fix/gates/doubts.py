"""Edits that no run can judge, because they change what a run checks. A person must approve them.

Whether a fix breaks an old test is not asked here: the test gate runs the base's own tests on it.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from bug_hunter.graph.records import facts_of
from bug_hunter.languages import language_of
from bug_hunter.languages.facts import Symbol
from bug_hunter.testing.split import FileEdit

Doubt = tuple[str, str]  # a file, and what its edit does

_HARNESS = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.coveragerc"
    r"|(?:site|user)customize\.py|[^/]*\.pth"
    r"|(?:vitest|jest|playwright|eslint)\.(?:config|workspace|setup)\.[^/]*|setupTests\.[^/]*"
    r"|\.eslintrc[^/]*|\.eslintignore|tsconfig[^/]*\.json|\.mocharc[^/]*|\.?ruff\.toml|\.?mypy\.ini"
    r"|\.flake8|__mocks__/.*|bug-hunter\.yaml|harness_rules\.yaml|\.gitattributes)$"
)
# A new module of such a name would take the runner's place. An old one is the project's own code.
_RUNNER_MODULE = re.compile(r"(?:^|/)(?:_?pytest|pluggy)(?:\.py$|/)")
# Files that hold other things too, with the parts that configure tests and checks.
_SECTIONS = r"(?ms)^\s*\[+(?:tool[.:])?(?:pytest|ruff|mypy|flake8|coverage|pyright)\b.*?(?=^\[|\Z)"
_TEST_SETTINGS = {
    "pyproject.toml": re.compile(rf"{_SECTIONS}|^[^\n]*pytest(?:11|\.)[^\n]*$"),
    "setup.cfg": re.compile(_SECTIONS),
    "package.json": re.compile(r'(?ms)^([ \t]*)"(?:scripts|jest|eslintConfig)".*?(?:^\1\}|\Z)'),
    **dict.fromkeys(("vite.config.ts", "vite.config.js"), re.compile(r"(?s)\btest\s*:.*")),
}
_REACHES_OTHER_TESTS = re.compile(r"\bpytest_|collect_ignore|autouse")
_IN_PRODUCT = {
    "behaves differently under test": re.compile(
        r"PYTEST_CURRENT_TEST|\b_pytest\b|['\"]pytest['\"]\s+(?:not\s+)?in\b|JEST_WORKER_ID"
        r"|env\.VITEST|NODE_TEST_CONTEXT|navigator\.webdriver|\bpytest\.(?:skip|xfail)\("
        r"|cfg!\(test\)|\btesting\.Testing\(\)"
    ),
    # Waiving one named rule on one line is ordinary.
    "silences a check": re.compile(
        r"@ts-(?:ignore|nocheck|expect-error)|eslint-disable(?!(?:-next)?-line +[@\w])"
    ),
}
_ASSERTION = re.compile(
    r"(?:^|[{;:]|=>)\s*(?:await |with |self\.|t\.)?"
    r"(?:assert(?!,)|expect[(.]|require\.[A-Z]|pytest\.(?:raises|warns)|t\.(?:Error|Fatal))"
)
_EARLY_RETURN = re.compile(r"(?m)^([ \t]+)return;?[ \t]*\r?\n(?:[ \t]*\r?\n)*\1[^\s})]")
_LAYOUT = re.compile(r"[\s'\"`;,]")
_QUOTED = 80


def harness_changes(edits: Iterable[FileEdit], check_scripts: Collection[str]) -> Iterator[Doubt]:
    for edit in edits:
        is_harness = _HARNESS.search(edit.path) and not _only_adds_fixtures(edit)
        hides_runner = edit.old is None and _RUNNER_MODULE.search(edit.path)
        if is_harness or hides_runner or edit.path in check_scripts or _changes_test_settings(edit):
            yield edit.path, "decides how tests or checks run"


def evasions(product: Iterable[FileEdit]) -> Iterator[Doubt]:
    for edit in product:
        for what, pattern in _IN_PRODUCT.items() if language_of(edit.path) else ():
            if line := next(filter(pattern.search, _added(edit)), None):
                yield edit.path, f"{what}: `{line[:_QUOTED]}`"


def weakenings(tests: Sequence[FileEdit], failing: Collection[str] = ()) -> Iterator[Doubt]:
    """Old assertions that are no longer made. They may have moved to another file.

    `failing` are the reproduction's tests. An edit that makes a test fail has not weakened it.
    """
    spare = Counter(key for edit in tests for _, key in _assertions(edit.new))
    for edit in (each for each in tests if each.old and language_of(each.path)):
        old = symbols_in(edit.path, edit.old)
        stricter = [each for each in old if each.is_test and _is_among(each, failing)]
        lost = []
        for number, key in _assertions(edit.old):
            if not any(each.start <= number <= each.end for each in stricter):
                spare[key] -= 1
                lost += [number] if spare[key] < 0 else []
        if lost:
            line = _text(edit.old).split("\n")[lost[0] - 1].strip()[:_QUOTED]
            yield (
                edit.path,
                "was deleted" if edit.new is None else f"lost or changed the line `{line}`",
            )
        elif _dead_code(edit.path, edit.new) > _dead_code(edit.path, edit.old):
            yield edit.path, "has a test that returns early, or that another of its name replaces"


def grew_into(edit: FileEdit, test: str, failing: Collection[str]) -> bool:
    """Whether an old test lives on in one of `failing`, with its assertions and half its lines."""
    old = _lines_of(edit.path, edit.old, test)
    made = Counter(key for _, key in _assertions("\n".join(old.elements()).encode()))
    return bool(made) and any(
        2 * (old & new).total() >= old.total()
        and made <= Counter(_LAYOUT.sub("", line) for line in new.elements())
        for new in (_lines_of(edit.path, edit.new, each) for each in failing)
    )


def drops_assertions(written: FileEdit, now: bytes | None) -> bool:
    """Whether a file has lost any of the assertions that an edit gave it."""
    old, new, kept = (Counter(key for _, key in _assertions(t)) for t in (*written[1:], now))
    return bool(new - old - kept)


def symbols_in(path: str, text: bytes | None) -> list[Symbol]:
    """A file's functions. A file that cannot be parsed has none."""
    found = facts_of(path, text).symbols if text else []
    return [symbol for symbol in found if symbol.kind != "file"]


def _is_among(test: Symbol, ids: Collection[str]) -> bool:
    """A JavaScript test is called `it(suite > title)`, and its title may hold placeholders."""
    call = re.fullmatch(r"\w+\((.*)\)", test.name)
    name = call[1].rpartition(" > ")[2] if call else test.name.rpartition(".")[2]
    pattern = ".*".join(map(re.escape, re.split(r"%\w|\$\{?[\w.]+\}?", name)))
    return any(re.search(rf"(?:::| > ){pattern}(?:$|[\[/])", each) for each in ids)


def _lines_of(path: str, data: bytes | None, test: str) -> Counter[str]:
    lines = [line.strip() for line in _text(data).split("\n")]
    own = (each for each in symbols_in(path, data) if each.is_test and _is_among(each, [test]))
    return Counter(line for each in own for line in lines[each.start - 1 : each.end] if line)


def _assertions(data: bytes | None) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(_text(data).split("\n"), 1):
        if _ASSERTION.search(line):
            yield number, _LAYOUT.sub("", line)


def _dead_code(path: str, data: bytes | None) -> int:
    names = [each.name for each in symbols_in(path, data)] if path.endswith(".py") else []
    return len(_EARLY_RETURN.findall(_text(data))) + len(names) - len(set(names))


def _only_adds_fixtures(edit: FileEdit) -> bool:
    added = "\n".join(_added(edit))
    is_harmless = "fixture" in added and not _REACHES_OTHER_TESTS.search(added)
    return edit.path.endswith("conftest.py") and is_harmless


def _changes_test_settings(edit: FileEdit) -> bool:
    if (pattern := _TEST_SETTINGS.get(PurePosixPath(edit.path).name)) is None:
        return False
    old, new = ([m[0].split() for m in pattern.finditer(_text(t))] for t in (edit.old, edit.new))
    return old != new


def _added(edit: FileEdit) -> list[str]:
    old, new = (Counter(map(str.strip, _text(t).splitlines())) for t in (edit.old, edit.new))
    return list(new - old)


def _text(data: bytes | None) -> str:
    return (data or b"").decode("utf-8-sig", errors="replace")
