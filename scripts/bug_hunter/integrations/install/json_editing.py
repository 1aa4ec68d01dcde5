"""Editing JSON with comments in its own style, so that undoing an edit restores every byte."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from bug_hunter.core.errors import InputError

MAX_DEPTH = 100
SYNTAX_REMEDY = "Mend it, and run this again. No file was changed."
_TOKEN = re.compile(
    r"(?P<blank>[ \t\r\n\ufeff]+)|(?P<comment>//[^\r\n]*|/\*.*?\*/)"
    r'|"(?:[^"\\\n]|\\.)*+"|[\w.+-]+|.',
    re.DOTALL,
)
_FIRST_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_INDENT = re.compile(r"[ \t]*")
_CLOSERS = {"{": "}", "[": "]"}


class Token(NamedTuple):
    text: str
    start: int
    space_start: int  # where the white space before it begins
    follows_comment: bool


@dataclass
class Node:
    first: Token  # its key, if it has one
    key: str | None = None
    value: Any = None
    opening: int = 0  # where its value starts
    end: int = 0
    closer: Token | None = None  # the closing bracket of an object or a list
    comma: int | None = None  # the position of the comma after it
    children: list["Node"] = field(default_factory=list)

    def child(self, key: str) -> "Node | None":
        """If a key is repeated the last one counts, as in every JSON reader."""
        return next((each for each in reversed(self.children) if each.key == key), None)


def parse(text: str, name: str) -> Node:
    parser = _Parser(text, name)
    root = parser.value(Node(parser.token), 0)
    if parser.token.text:
        parser.refuse("the end of the file")
    return root


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self._text, self._name, self._matches = text, name, _TOKEN.finditer(text)
        self.token = self._scan(0)

    def _scan(self, space_start: int) -> Token:
        follows_comment = False
        for match in self._matches:
            if match.lastgroup is None:
                return Token(match[0], match.start(), space_start, follows_comment)
            if match.lastgroup == "comment":
                space_start, follows_comment = match.end(), True
        return Token("", len(self._text), space_start, follows_comment)

    def _take(self) -> Token:
        taken = self.token
        self.token = self._scan(taken.start + len(taken.text))
        return taken

    def value(self, node: Node, depth: int) -> Node:
        node.opening = self.token.start
        if self.token.text in _CLOSERS:
            self._container(node, depth + 1)
        else:
            node.value = self._scalar()
        last = self._take()
        node.end = last.start + len(last.text)
        return node

    def _scalar(self) -> Any:
        try:
            return json.loads(self.token.text)
        except ValueError:
            self.refuse("a value")

    def _container(self, node: Node, depth: int) -> None:
        if depth > MAX_DEPTH:
            self.refuse(f"at most {MAX_DEPTH} levels of nesting")
        closer = _CLOSERS[self._take().text]
        while self.token.text != closer:
            child = Node(self.token, self._key() if closer == "}" else None)
            node.children.append(self.value(child, depth))
            if self.token.text == ",":
                child.comma = self._take().start
            elif self.token.text != closer:
                self.refuse(f"`,` or `{closer}`")
        node.closer = self.token
        pairs = [(child.key, child.value) for child in node.children]
        node.value = dict(pairs) if closer == "}" else [value for _, value in pairs]

    def _key(self) -> str:
        if not self.token.text.startswith('"'):
            self.refuse("a key in double quotes")
        key = str(self._scalar())
        self._take()
        if self.token.text != ":":
            self.refuse("`:`")
        self._take()
        return key

    def refuse(self, expected: str) -> NoReturn:
        line = self._text.count("\n", 0, self.token.start) + 1
        raise InputError(
            f"{self._name}:{line}: not valid JSON: expected {expected}",
            remedy=SYNTAX_REMEDY,
        )


def newline_of(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


class Document:
    """Each edit parses the text again, so nodes from before it are out of date."""

    def __init__(self, text: str, name: str) -> None:
        self._name = name
        self._load(text)

    def _load(self, text: str) -> None:
        self.text, self.root = text, parse(text, self._name)

    def _splice(self, start: int, end: int, new: str = "") -> str:
        return self.text[:start] + new + self.text[end:]

    def find(self, path: Sequence[str]) -> Node | None:
        node: Node | None = self.root
        for key in path:
            node = node and node.child(key)
        return node

    def container(self, path: Sequence[str], kind: type = dict) -> Node:
        """The object or list at `path`, which is added if need be."""
        parent = self.container(path[:-1]) if path else self.root
        if (node := self.find(path)) is None:
            self.append(parent, kind(), path[-1])
            return self.container(path, kind)
        if not isinstance(node.value, kind):
            place = f"`{'.'.join(path)}`" if path else "the content"
            raise InputError(
                f"{self._name}: {place} should be {'an object' if kind is dict else 'a list'}",
                remedy=SYNTAX_REMEDY,
            )
        return node

    def append(self, parent: Node, value: object, key: str | None = None) -> None:
        assert parent.closer
        tail, last = parent.closer.space_start, parent.children[-1] if parent.children else None
        item = self._item(parent, value, key)
        if last is None:
            self._load(self._splice(tail, tail, item + self._padding(parent, parent)))
        elif last.comma is None:
            self._load(self._splice(last.end, tail, f",{self.text[last.end : tail]}{item}"))
        else:
            self._load(self._splice(tail, tail, f"{item},"))

    def _item(self, parent: Node, value: object, key: str | None) -> str:
        label = "" if key is None else f"{json.dumps(key)}: "
        if self._is_one_line(parent):
            return (" " if parent.children else "") + label + json.dumps(value)
        unit = found[0] if (found := _FIRST_INDENT.search(self.text)) else "  "
        indent = self._indent_at(parent.opening) + unit
        if parent.children and "\n" in self.text[parent.opening : parent.children[0].first.start]:
            indent = self._indent_at(parent.children[0].first.start)
        lines = f"\n{label}{json.dumps(value, indent=unit)}"
        return lines.replace("\n", newline_of(self.text) + indent)

    def _is_one_line(self, parent: Node) -> bool:
        example = parent if parent.children else self.root
        return "\n" not in self.text[example.opening : example.end] and bool(example.children)

    def _padding(self, parent: Node, first: Node) -> str:
        """The line break between an only item and the closing bracket, if it needs one."""
        token = parent.closer if first is parent else first.first
        if (token and token.follows_comment) or self._is_one_line(parent):
            return ""
        return newline_of(self.text) + self._indent_at(parent.opening)

    def _indent_at(self, position: int) -> str:
        found = _INDENT.match(self.text, self.text.rfind("\n", 0, position) + 1)
        return found[0] if found else ""

    def remove(self, parent: Node, child: Node) -> None:
        start, end = child.first.space_start, child.end if child.comma is None else child.comma + 1
        earlier = [each for each in parent.children if each.end <= start]
        if len(parent.children) == 1:
            padding = self._padding(parent, child)
            end += len(padding) if self.text.startswith(padding, end) else 0
        if child.first.follows_comment and self._would_join_comment(start, end):
            start = child.first.start
        text = self._splice(start, end)
        if earlier and child.comma is None and (comma := earlier[-1].comma) is not None:
            text = text[:comma] + text[comma + 1 :]
        self._load(text)

    def _would_join_comment(self, start: int, end: int) -> bool:
        return not self.text.endswith("*/", 0, start) and self.text[end] not in "\r\n"
