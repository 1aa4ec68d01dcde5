"""Splitting a file of any language into units: its functions, and the code outside them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from bug_hunter.graph import Node
from bug_hunter.languages import language_of
from bug_hunter.reviewers.models.cache import digest_of_all
from bug_hunter.reviewers.models.code import Code, Lines

WORD = re.compile(r"[A-Za-z_]\w*")
_LONGEST_HEADER = 300
_IMPORT = re.compile(
    r"\s*(?:import|from \S+ import|use|using|package|require|#include)\b|.*\brequire\("
)
_KEYWORDS = ("import", "from", "as", "type", "static")
_COMMENT_LINE = re.compile(r"\s*(?:#|//|--)(?:\s|$)")
_ASSIGNMENT = re.compile(r"(?:[\w<>\[\]*&]+ +){0,6}?(\w+) *(?::[^=]*)?=(?!=)")
# How a function starts in the languages that the graph does not parse.
_HEADERS = (
    re.compile(r"(?:\w+ +)*(?:def|defp|fun|func|function|sub) +(?:\w+[.:])?(\w+)"),
    re.compile(r"(\w+) *\(\) *\{$"),
    re.compile(
        r"(?!(?:if|else|for|foreach|while|switch|catch|return|new|using|lock|await|throw)\b)"
        r"\w[\w<>\[\]*&:,? ]*[ *&:](\w+) *\([^;]*$"
    ),
)


class Unit(NamedTuple):
    path: str
    name: str  # empty for what is outside every function
    lines: tuple[int, ...]
    digest: str  # ignores the position, blank lines and comments


class FileUnits:
    def __init__(self, path: str, code: Code) -> None:
        self.lines = lines = code.lines(path)
        self.is_parsed = language_of(path) is not None
        spans = _parsed(code.nodes_in(path)) if self.is_parsed else _guessed(lines)
        name_at = {number: name for name, span, _ in spans for number in span if number in lines}
        own: dict[str, list[int]] = defaultdict(list)
        for number in sorted(name_at):
            own[name_at[number]].append(number)
        hashes = {name: body_hash for name, _, body_hash in spans}
        self.functions = {
            name: Unit(path, name, tuple(numbers), hashes[name] or self.digest_of(numbers))
            for name, numbers in own.items()
        }
        self.outside = outside = [number for number in lines if number not in name_at]
        self._imports = {number for number in outside if _IMPORT.match(lines[number])}
        # A renamed file changes the imports of its users, and none of their behaviour.
        rest = tuple(number for number in outside if number not in self._imports)
        self.rest = Unit(path, "", rest, self.digest_of(rest))
        self._name_at = name_at

    def at(self, line: int) -> Unit:
        return self.functions.get(self._name_at.get(line, ""), self.rest)

    def named(self, name: str) -> Unit | None:
        return self.functions.get(name) if name else self.rest

    def digest_of(self, numbers: Iterable[int]) -> str:
        texts = (self.lines[number].rstrip() for number in numbers)
        return digest_of_all([text for text in texts if text and not _COMMENT_LINE.match(text)])

    def text_of(self, unit: Unit) -> str:
        texts = (self.lines[number] for number in unit.lines)
        return "\n".join(text for text in texts if not _COMMENT_LINE.match(text))

    @cached_property
    def imported(self) -> dict[str, str]:
        """Each word of an import, with a digest of its line."""
        words = ((n, WORD.findall(self.lines[n])[1:]) for n in sorted(self._imports))
        return {w: self.digest_of([n]) for n, each in words for w in each if w not in _KEYWORDS}

    @cached_property
    def constants(self) -> dict[str, str]:
        """The names that are assigned outside any function, each with a digest of its value."""
        statements: dict[str, list[int]] = defaultdict(list)
        name, depth = "", 0
        for number in self.rest.lines:
            text = self.lines[number]
            if name and (not text.strip() or _depth(text) > depth):
                statements[name].append(number)
            elif found := _ASSIGNMENT.match(text.strip()[:_LONGEST_HEADER]):
                name, depth = found[1], _depth(text)
                statements[name].append(number)
            else:
                name = ""
        return {name: self.digest_of(numbers) for name, numbers in statements.items()}


def _parsed(nodes: list[Node]) -> list[tuple[str, range, str]]:
    """The longest first, so that a function inside another's span keeps its lines."""
    functions = sorted((n for n in nodes if n.kind != "file"), key=lambda n: n.start - n.end)
    return [(node.name, range(node.start, node.end + 1), node.body_hash) for node in functions]


def _guessed(lines: Lines) -> list[tuple[str, range, str]]:
    return [(name, span, "") for name, span in _indented_blocks(lines)]


def _indented_blocks(lines: Lines) -> Iterator[tuple[str, range]]:
    """From a header to the last line that is indented under it, or that closes it."""
    name, start, end, depth = "", 0, 0, 0
    for number, line in lines.items():
        text = line.strip()[:_LONGEST_HEADER]
        if not text or _COMMENT_LINE.match(text):
            continue
        is_bracket = text[0] in "{})" or text.split()[0] in ("end", "rescue", "ensure")
        if name and _depth(line) + is_bracket > depth:
            end = number
            continue
        if name:
            yield name, range(start, end + 1)
        found = next(filter(None, (header.match(text) for header in _HEADERS)), None)
        name, start, end, depth = found[1] if found else "", number, number, _depth(line)
    if name:
        yield name, range(start, end + 1)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
