"""One version of one file, as the analyzers see it."""

import re
import sys
from bisect import bisect_right
from codecs import BOM_UTF8
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from bug_hunter.languages import LANGUAGES
from bug_hunter.languages.file_kinds import has_misleading_suffix
from bug_hunter.languages.syntax import grammar_of, parse_tree, text_of
from bug_hunter.languages.test_code import is_test_data, is_test_or_example
from bug_hunter.reviewers.analyzers.dialects import COMPONENT_SUFFIXES, dialect_of, with_stand_ins

if TYPE_CHECKING:
    from tree_sitter import Language, Node

SUFFIXES = {key: language.all_suffixes for key, language in LANGUAGES.items()}
MAX_BYTES = 2 << 20
# ast-grep prints the whole line with each match, so its output is quadratic in a minified line.
MAX_CALLS_PER_LINE = 1000
# Finding a node's parent takes as long as the node is deep, for ast-grep and for us.
MAX_DEPTH = 5000

_LANGUAGES = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}
_INTERPRETERS = {row.interpreter.encode(): key for key, row in LANGUAGES.items() if row.interpreter}
_TOOLING_PATH = re.compile(
    r"^(scripts?|build|hack|ci|docs?|\.github)/|(^|/)(setup\.py|build\.rs|noxfile\.py)$"
)


def language_of(path: str, content: bytes) -> str | None:
    if path.lower().endswith(COMPONENT_SUFFIXES):
        return "tsx" if re.search(rb"""lang=["'][jt]sx""", content) else "typescript"
    if suffix := PurePosixPath(path).suffix:
        return None if has_misleading_suffix(path, content) else _LANGUAGES.get(suffix.lower())
    shebang = re.match(rb"#!.{0,80}?\b(%s)" % b"|".join(_INTERPRETERS), content)
    return _INTERPRETERS[shebang[1]] if shebang else None


def is_tooling_path(path: str) -> bool:
    return _TOOLING_PATH.search(path) is not None


class Source:
    """Offsets count bytes of `data`: the file as UTF-8 with LF line ends. Lines count from 1."""

    def __init__(self, path: str, content: bytes, *, plain: bool = False) -> None:
        """With `plain`, signs that the file is a notebook or a template are ignored."""
        self.path = path
        text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        self.written = text.replace("\0", "\ufffd")  # the parsers take NUL for the end
        self.language = language_of(path, content.removeprefix(BOM_UTF8))
        is_plain = plain or len(content) > MAX_BYTES
        self.dialect = None if is_plain else dialect_of(path, self.language, self.written)
        self.text = with_stand_ins(self.dialect, self.language, self.written)
        self.data = self.text.encode()
        self.distrusted_lines: frozenset[int] = frozenset()  # comments on them silence nothing
        self._found: dict[str, frozenset[str]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached properties: a syntax tree cannot be pickled."""
        own = {name: value for name, value in vars(self).items() if not hasattr(Source, name)}
        return own | {"_found": {}}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def parser_rows(self) -> list[str]:
        """The lines as ruff and the syntax tree count them: a lone CR ends one too."""
        return re.split("[\r\n]", self.text)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.data.split(b"\n"))]

    @cached_property
    def stand_in_lines(self) -> frozenset[int]:
        """The lines in which foreign syntax was replaced, so that `text` differs from the file."""
        pairs = enumerate(zip(self.lines, self.written.split("\n"), strict=True), 1)
        return frozenset(number for number, (ours, written) in pairs if ours != written)

    @cached_property
    def test_ranges(self) -> list[range]:
        """All the lines of a test file, or the modules of tests inside a Rust file."""
        if is_test_or_example(self.path, self.data):
            return [range(sys.maxsize)]
        if self.language != "rust" or "#[cfg(test)]" not in self.text or self.is_too_big:
            return []
        return [
            range(self.line_at(item.start_byte), self.line_at(item.end_byte) + 1)
            for attribute, item in pairwise(self.root.named_children)
            if item.type == "mod_item" and text_of(attribute) == "#[cfg(test)]"
        ]

    @cached_property
    def is_test_data(self) -> bool:
        return is_test_data(self.path, self.data)

    def is_test_line(self, line: int) -> bool:
        return any(line in lines for lines in self.test_ranges)

    @property
    def is_too_big(self) -> bool:
        long_lines = (line for line in self.data.split(b"\n") if len(line) > MAX_CALLS_PER_LINE)
        is_minified = any(line.count(b"(") > MAX_CALLS_PER_LINE for line in long_lines)
        return is_minified or len(self.data) > MAX_BYTES

    @property
    def may_be_too_deep(self) -> bool:
        """Python is not parsed just for this: ruff gives up on such a file quickly."""
        return self.language not in (None, "python") and len(self.data) > MAX_DEPTH

    @property
    def is_within_limits(self) -> bool:
        return not self.is_too_big and not (self.may_be_too_deep and self._is_too_deep())

    def _is_too_deep(self) -> bool:
        level = [self.root]
        for to_go in range(MAX_DEPTH, 0, -1):
            level = [
                child for node in level if node.descendant_count > to_go for child in node.children
            ]
            if not level:
                return False
        return True

    @property
    def grammar(self) -> "Language":
        return grammar_of(LANGUAGES[self.language or ""])

    @cached_property
    def root(self) -> "Node":
        # tree-sitter does not end a line at a lone CR. The swap leaves all offsets as they are.
        return parse_tree(LANGUAGES[self.language or ""], self.data.replace(b"\r", b"\n"))

    def find(self, pattern: str) -> frozenset[str]:
        """Every match of the pattern, or of its one group, in the file. The result is cached."""
        if pattern not in self._found:
            self._found[pattern] = frozenset(re.findall(pattern, self.text))
        return self._found[pattern]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, min(offset, max(len(self.data) - 1, 0)))

    def slice(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    def node_at(self, start: int, end: int) -> "Node":
        return self.root.named_descendant_for_byte_range(start, end) or self.root
