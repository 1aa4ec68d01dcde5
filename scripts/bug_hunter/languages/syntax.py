"""Parsing with tree-sitter, and helpers for its nodes. The library is imported on first use."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node

    from bug_hunter.languages import Language


@cache
def grammar_of(language: Language) -> tree_sitter.Language:
    import tree_sitter

    package, _, function = language.grammar.partition(".")
    return tree_sitter.Language(getattr(import_module(package), function)())


def parse_tree(language: Language, source: bytes) -> Node:
    """The root of a file's syntax tree."""
    import tree_sitter

    return tree_sitter.Parser(grammar_of(language)).parse(source).root_node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, *names: str) -> Node | None:
    """The first of these fields that the node has; grammars name the same part differently."""
    for name in names:
        if node and (found := node.child_by_field_name(name)):
            return found
    return None


def children(node: Node | None, *types: str) -> list[Node]:
    """Named children, without comments; only those of the given types, if any are given."""
    every = node.named_children if node else []
    return [c for c in every if (c.type in types if types else not c.type.endswith("comment"))]


def first(node: Node | None, *types: str) -> Node | None:
    return next(iter(children(node, *types)), None)


def has_token(node: Node, token: str) -> bool:
    return any(child.type == token for child in node.children)


def descendants(node: Node, stop_at: Collection[str] = ()) -> Iterator[Node]:
    """Named nodes below `node` in source order, without the insides of the `stop_at` types."""
    pending = node.named_children[::-1]
    while pending:
        current = pending.pop()
        yield current
        if current.type not in stop_at:
            pending += current.named_children[::-1]


def subtree(node: Node | None) -> Iterator[Node]:
    """The node itself, then its descendants."""
    if node:
        yield node
        yield from descendants(node)


def ancestors(node: Node) -> Iterator[Node]:
    parent = _parent_of(node)
    while parent:
        yield parent
        parent = _parent_of(parent)


@lru_cache(maxsize=10_000)  # twice the deepest nesting that the analyzers accept
def _parent_of(node: Node) -> Node | None:
    """tree-sitter walks down from the root for each answer, and siblings ask for the same ones."""
    return node.parent


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def last_line_of(node: Node) -> int:
    return node.end_point[0] + 1
