"""Where each value stands in a JSON text that may have comments and trailing commas."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from bug_hunter.core.errors import InputError

MAX_DEPTH = 100
_TOKEN = re.compile(
    r"(?P<blank>[ \t\r\n\ufeff]+)|(?P<comment>//[^\r\n]*|/\*.*?\*/)"
    r'|"(?:[^"\\\n]|\\.)*+"|[\w.+-]+|.',
    re.DOTALL,
)
_CLOSERS = {"{": "}", "[": "]"}


class Token(NamedTuple):
    text: str
    start: int
    lead: int  # where the white space before it begins
    follows_comment: bool


@dataclass
class Node:
    first: Token  # its key, if it has one
    key: str | None = None
    value: Any = None
    opening: int = 0
    end: int = 0
    closer: Token | None = None  # of an object or a list
    comma: int | None = None  # the one after it
    children: list["Node"] = field(default_factory=list)

    def child(self, key: str) -> "Node | None":
        """The last of that name, as every JSON reader has it."""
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

    def _scan(self, lead: int) -> Token:
        follows_comment = False
        for match in self._matches:
            if match.lastgroup is None:
                return Token(match[0], match.start(), lead, follows_comment)
            if match.lastgroup == "comment":
                lead, follows_comment = match.end(), True
        return Token("", len(self._text), lead, follows_comment)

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
            remedy="Mend it, and run this again. No file was changed.",
        )
