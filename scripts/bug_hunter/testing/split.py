"""Splitting a change into its tests and its product code. One Rust file can hold both."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from bug_hunter.languages import LANGUAGES, family_of, language_of
from bug_hunter.languages.syntax import field, parse_tree, text_of
from bug_hunter.languages.test_code import is_ci_config, is_test

if TYPE_CHECKING:
    from tree_sitter import Node

_SNAPSHOT = re.compile(r"\.(?:snap|snapshot|ambr|golden)$")
_ONLY_IN_TESTS = re.compile(r"#\[(?:cfg\((?:all\((?:[^()]*, *)?)?test *[,)]|(?:\w+::)*\w*test\b)")
_BEFORE_AN_ITEM = ("attribute_item", "line_comment", "block_comment")


class FileEdit(NamedTuple):
    """A changed file. None stands for no file."""

    path: str
    old: bytes | None
    new: bytes | None


class Split(NamedTuple):
    """`tests` apply to the old files, and `product` after them. A Rust file can be in both."""

    tests: list[FileEdit]
    product: list[FileEdit]


class Splitter:
    """For a project with these files. `tests` are test files whatever their names."""

    def __init__(self, files: Iterable[str], tests: Collection[str] = ()) -> None:
        self._tests = tests
        self._code = [path for path in files if language_of(path)]

    def split(self, edits: Iterable[FileEdit]) -> Split:
        parts = Split([], [])
        for path, old, new in edits:
            between = new if self.is_for_tests(path) else _with_inline_tests(path, old, new)
            if between != old:
                parts.tests.append(FileEdit(path, old, between))
            if between != new:
                parts.product.append(FileEdit(path, between, new))
        return parts

    def is_for_tests(self, path: str) -> bool:
        """A test, a helper, a snapshot, or data in a folder whose code is all tests."""
        if path in self._tests or is_test(path) or _SNAPSHOT.search(path):
            return True
        if language_of(path) or is_ci_config(path):
            return False
        above = map(str, PurePosixPath(path).parents[:-1])
        return next((self._only_tests[up] for up in above if up in self._only_tests), False)

    @cached_property
    def _only_tests(self) -> dict[str, bool]:
        """For each folder with code below it, whether all of that is test code."""
        folders: dict[str, bool] = {}
        for path in self._code:
            verdict = is_test(path)
            while path := path.rpartition("/")[0]:
                folders[path] = folders.get(path, True) and verdict
        return folders


def inline_test_lines(path: str, text: bytes | None) -> list[range]:
    """The lines of a product file that are built only for its tests."""
    if not text or not _may_hold_tests(path, text):
        return []
    spans = _RustFile(text).tests.values()
    return [
        range(text.count(b"\n", 0, end - len(text[start:end].lstrip())) + 1, last + 1)
        for start, end in spans
        for last in [text.count(b"\n", 0, end) + 1]
    ]


def _may_hold_tests(path: str, text: bytes) -> bool:
    return family_of(path) == "rust" and b"test" in text


def _with_inline_tests(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    """The product code of one version of a file, with the inline tests of another."""
    if code is None or tests is None or not _may_hold_tests(path, code + tests):
        return code
    ours, theirs = _RustFile(code), _RustFile(tests)
    wanted = theirs.test_texts()
    if ours.test_texts() == wanted:
        return code
    if ours.product_lines() == theirs.product_lines():
        return tests
    changes = [(*span, wanted.get(key, b"")) for key, span in ours.tests.items()]
    for key, text in wanted.items():
        if key not in ours.tests and (end := ours.ends.get(key[:-1])) is not None:
            changes.append((end, end, text))
    return _replaced(code, changes)


def _replaced(text: bytes, changes: list[tuple[int, int, bytes]]) -> bytes:
    for start, end, new in sorted(changes, key=lambda change: change[:2])[::-1]:
        text = text[:start] + new + text[end:]
    return text


class _RustFile:
    """Items are known by their names and those of the blocks around them, not by their lines."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self.tests: dict[tuple[str, ...], tuple[int, int]] = {}  # with the space before each
        self.ends: dict[tuple[str, ...], int] = {}  # where each block takes another item
        pending: list[tuple[Node, tuple[str, ...]]] = [(parse_tree(LANGUAGES["rust"], text), ())]
        while pending:
            pending += self._read(*pending.pop())

    def _read(
        self, block: "Node", key: tuple[str, ...]
    ) -> Iterator[tuple["Node", tuple[str, ...]]]:
        start = block.start_byte + 1 if key else 0
        is_for_tests, seen = False, set[str]()
        for item in block.named_children:
            if item.type in _BEFORE_AN_ITEM:
                is_for_tests |= bool(_ONLY_IN_TESTS.match(text_of(item)))
                continue
            name = f"{item.type} {text_of(field(item, 'name', 'type', 'argument'))}"
            name += f" {text_of(field(item, 'trait'))} {is_for_tests}"
            while name in seen:
                name += "'"
            seen.add(name)
            if is_for_tests:
                self.tests[*key, name] = start, item.end_byte
            elif item.type in ("mod_item", "impl_item") and (body := field(item, "body")):
                yield body, (*key, name)
            start, is_for_tests = item.end_byte, False
        self.ends[key] = start

    def test_texts(self) -> dict[tuple[str, ...], bytes]:
        return {key: self._text[start:end] for key, (start, end) in self.tests.items()}

    def product_lines(self) -> list[bytes]:
        return (
            _replaced(self._text, [(*span, b"") for span in self.tests.values()])
            .strip()
            .splitlines()
        )
