"""The base class of the readers that collect a file's facts from a tree-sitter tree."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

from tree_sitter import Node

from bug_hunter.languages import Language
from bug_hunter.languages.facts import (
    ALIAS,
    BASE_SEPARATOR,
    CALL,
    FILE_NODE,
    FUNCTION,
    IMPORTS,
    NAMESPACE,
    STARS,
    STEP,
    Arguments,
    Facts,
    ResultUse,
    Signature,
    Site,
    Wanted,
    extend,
)
from bug_hunter.languages.outline import Outline
from bug_hunter.languages.syntax import children, last_line_of, line_of, parse_tree
from bug_hunter.languages.test_code import is_test

_LONE_CR = re.compile(rb"\r(?!\n)")  # tree-sitter does not take it for the end of a line
_Handler = TypeVar("_Handler", bound=Callable[..., str | None])


def handles(*node_types: str) -> Callable[[_Handler], _Handler]:
    """Mark the method that visits these nodes. It returns the reference to their value."""

    def mark(method: _Handler) -> _Handler:
        vars(method)["node_types"] = node_types
        return method

    return mark


class TreeReader:
    """Walks in source order, so a local name holds what it was last declared with."""

    _handlers: ClassVar[dict[str, Callable[[Any, Node], str | None]]] = {}
    transparent_types: ClassVar[tuple[str, ...]] = ()  # they have the value of their first part
    block_types: ClassVar[tuple[str, ...]] = ()  # what is declared in them ends with them
    spread_types: ClassVar[tuple[str, ...]] = ()  # arguments that stand for any number of them

    def __init_subclass__(cls) -> None:
        methods = vars(cls).values()
        own = {kind: each for each in methods for kind in getattr(each, "node_types", ())}
        own |= dict.fromkeys(cls.transparent_types, cls._first_part)
        own |= dict.fromkeys(cls.block_types, cls._scoped_parts)
        cls._handlers = cls._handlers | own

    def __init__(self, language: Language, path: str, source: bytes, wanted: Wanted) -> None:
        self.path, self.source = path, source
        self.detailed, self.wanted = wanted is not None, wanted or ()
        self.root = parse_tree(language, _LONE_CR.sub(b"\n", source))
        self.outline = Outline(source, language.line_comment, is_test(path))
        self.facts = Facts(uses={IMPORTS: set(), FILE_NODE: set()})
        self.names = self.facts.names
        self.uses = self.facts.uses[FILE_NODE]
        self.scope: dict[str, str] = {}
        self.owner = ""  # the reference to the type that the code is in
        self.stars: list[str] = []

    def read_top_level(self) -> None:
        raise NotImplementedError

    def read(self) -> Facts:
        facts = self.facts
        self.read_top_level()
        if self.stars:
            self.names[STARS] = NAMESPACE + BASE_SEPARATOR.join(self.stars)
        for name, uses in facts.uses.items():
            if name != IMPORTS:  # following `a|b` passes through `a`
                uses -= {use.rpartition(STEP)[0] for use in uses}
        facts.symbols = self.outline.symbols()
        if self.root.has_error:
            facts.problem = f"line {line_of(self._first_error())}: syntax error; read in part"
        return facts

    def _first_error(self) -> Node:
        node = self.root
        while inner := next((child for child in node.children if child.has_error), None):
            node = inner
        return node

    def visit(self, node: Node | None) -> str:
        """Record what a node uses. Returns the reference to its value, if that is known."""
        if node is None:
            return ""
        if handler := self._handlers.get(node.type):
            return handler(self, node) or ""
        for child in node.named_children:
            self.visit(child)
        return ""

    def visit_all(self, nodes: Iterable[Node | None]) -> None:
        for node in nodes:
            self.visit(node)

    def _first_part(self, node: Node) -> str:
        values = [self.visit(part) for part in children(node)]
        return values[0] if values else ""

    def _scoped_parts(self, node: Node) -> None:
        with self.inner_scope():
            self.visit_all(node.named_children)

    @contextmanager
    def inner_scope(self) -> Iterator[None]:
        outer = self.scope, self.owner
        self.scope = dict(self.scope)
        yield
        self.scope, self.owner = outer

    def use(self, reference: str, node: Node | None) -> str:
        if reference and node:
            self.uses.add(reference)
            if reference in self.wanted:
                self.facts.sites.append(Site(reference, line_of(node)))
        return reference

    def use_import(self, reference: str, node: Node) -> str:
        self.facts.uses[IMPORTS].add(reference)
        if reference in self.wanted:
            for_types = self.is_for_types(node)
            self.facts.sites.append(Site(reference, line_of(node), None, "other", True, for_types))
        return reference

    def call(self, callee: str, node: Node, arguments: Node | None) -> str:
        given = children(arguments)
        self.visit_all(given)
        if result := extend(callee, CALL):
            self.uses.add(result)
        if callee in self.wanted:
            spread = sum(each.type in self.spread_types for each in given)
            shape = Arguments(len(given) - spread, (), self.may_spread(given), last_line_of(node))
            site = Site(callee, line_of(arguments or node), shape, self.result_use(node))
            self.facts.sites.append(site)
        return result

    def may_spread(self, arguments: list[Node]) -> bool:
        return any(each.type in self.spread_types for each in arguments)

    def is_for_types(self, imported: Node) -> bool:
        return False

    def result_use(self, call: Node) -> ResultUse:
        return "other"

    def signature_of(self, function: Node) -> Signature | None:
        raise NotImplementedError

    @contextmanager
    def node(self, name: str, span: Node, kind: str, is_test: bool = False) -> Iterator[None]:
        """Code visited in here belongs to a node of its own."""
        self.outline.add(name, kind, self.first_line(span), last_line_of(span), is_test)
        outer, self.uses = self.uses, self.facts.uses.setdefault(name, set())
        with self.inner_scope():
            yield
        self.uses = outer

    def first_line(self, span: Node) -> int:
        return line_of(span)

    def declare(self, name: str, function: Node, returns: str, kind: str = FUNCTION) -> None:
        """Of several definitions under one name, the first that says what it returns counts."""
        earlier = self.names.get(name, ALIAS)
        if earlier[0] == ALIAS or len(earlier) == 1:
            self.names[name] = kind + returns
        if self.detailed:
            self.facts.signatures.setdefault(name, []).append(self.signature_of(function))
