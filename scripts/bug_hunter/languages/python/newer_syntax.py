"""Newer Python, rewritten so that an older interpreter's parser takes it. Lines stay in place."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from bug_hunter.languages import LANGUAGES
from bug_hunter.languages.syntax import (
    children,
    field,
    first,
    has_token,
    parse_tree,
    subtree,
    text_of,
)


class OlderSyntax:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.type_parameters: set[str] = set()
        root = parse_tree(LANGUAGES["python"], source)
        self.text = source[: root.start_byte] + self._rewritten(root)

    def _rewritten(self, node: Node) -> bytes:
        if node.type == "type_parameter" and _declares(node):
            names = (first(each, "identifier") for each in subtree(node))
            self.type_parameters.update(map(text_of, filter(None, names)))
            return b" \\\n" * self.source.count(b"\n", node.start_byte, node.end_byte)
        if node.type in ("string", "concatenated_string") and (values := list(_values(node))):
            return b"(%s)" % self._listed(node, values)
        parts: list[bytes] = []
        position = node.start_byte
        for child in node.children:
            parts += (self.source[position : child.start_byte], self._rewritten(child))
            position = child.end_byte
        if node.type == "type_alias_statement":
            parts = parts[3:]  # `type X = Y` becomes `X = Y`
        elif node.type == "except_clause" and has_token(node, ","):
            kinds = [child.type for child in node.children]
            parts.insert(2 * kinds.index(":"), b")")
            parts.insert(4 if "*" in kinds else 2, b"(")
        return b"".join([*parts, self.source[position : node.end_byte]])

    def _listed(self, string: Node, values: Iterable[Node]) -> bytes:
        """The expressions in an f-string or a t-string, each on the line that it had."""
        parts: list[bytes] = []
        position = string.start_byte
        for value in values:
            lines = b"\n" * self.source.count(b"\n", position, value.start_byte)
            parts += (lines, b"(%s)," % self._rewritten(value))
            position = value.end_byte
        return b"".join([*parts, b"\n" * self.source.count(b"\n", position, string.end_byte)])


def _declares(brackets: Node) -> bool:
    """The grammar has one name for the brackets of `def f[T]` and of `list[T]`."""
    holder = brackets.parent
    annotation = holder and holder.parent
    statement = annotation and annotation.parent
    is_alias = statement is not None and statement.type == "type_alias_statement"
    return field(holder, "type_parameters") == brackets or (
        is_alias and field(statement, "left") == annotation
    )


def _values(string: Node) -> Iterator[Node]:
    for part in children(string, "string", "interpolation"):
        if part.type == "string":
            yield from _values(part)
        elif value := field(part, "expression"):
            yield value
