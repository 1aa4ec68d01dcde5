"""Names that Go, Rust and Java code reads but nothing declares.

Scopes are not worked out. A name counts as declared if the file has it in any place but a plain
read, so what is reported is a misspelling, or a use whose declaration is gone.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from tree_sitter import Language, Node, Query, QueryCursor

from bug_hunter.languages.syntax import descendants, text_of
from bug_hunter.reviewers.analyzers.checks.grammar import FUNCTIONS, scopes_around, words
from bug_hunter.reviewers.analyzers.hits import Hit, rule_table
from bug_hunter.reviewers.analyzers.source import Source

MAX_NAMES = 50
_ENDINGS = "sdr0123456789"  # related names often differ only by one of these

# The content of the Go files in a folder, by path.
PackageReader = Callable[[str], dict[str, bytes]]


class _NameSyntax(NamedTuple):
    reads: str  # a query; an @owner may also be a package
    names: str  # a query for every word that could declare something
    variable: str  # how variables are spelled
    built_in: frozenset[str]
    hidden: str  # signs of declarations that the file does not show


_OPERANDS = "(binary_expression (identifier) @read) (unary_expression (identifier) @read)"
_NAME_SYNTAX = {
    "go": _NameSyntax(
        f"""{_OPERANDS} (argument_list (identifier) @read) (index_expression (identifier) @read)
        (return_statement (expression_list (identifier) @read))
        (_ right: (expression_list (identifier) @read)) (range_clause right: (identifier) @read)
        (call_expression function: (identifier) @read) (if_statement (identifier) @read)
        (selector_expression operand: (identifier) @owner)""",
        "[(identifier) (type_identifier) (package_identifier)] @name",
        r"[a-z]\w*",
        words("""any append bool byte cap clear close comparable complex complex64 complex128 copy
            delete error float32 float64 imag int int8 int16 int32 int64 len make max min new panic
            print println real recover rune string uint uint8 uint16 uint32 uint64 uintptr"""),
        r'(?m)^(?:import|\t) ?\. "',
    ),
    "rust": _NameSyntax(
        f"""{_OPERANDS} (arguments (identifier) @read) (index_expression (identifier) @read)
        (return_expression (identifier) @read) (block (identifier) @read)
        (reference_expression (identifier) @read) (let_declaration value: (identifier) @read)
        (field_expression value: (identifier) @read) (for_expression value: (identifier) @read)
        (call_expression function: (identifier) @read) (if_expression (identifier) @read)""",
        "[(identifier) (shorthand_field_identifier)] @name",
        r"[a-z][a-z\d_]*",
        words("drop size_of size_of_val align_of align_of_val"),
        # Globs, macros that make items, and blocks that `include!` pastes somewhere.
        r"(?m)(?:::|[{,] *|^ +)\*\s*[;,}]|^\s*(?!macro_rules)[\w:]+! *\{|^[\w:]+!|^\{",
    ),
    "java": _NameSyntax(
        f"""{_OPERANDS} (argument_list (identifier) @read) (array_access (identifier) @read)
        (return_statement (identifier) @read) (variable_declarator value: (identifier) @read)
        (assignment_expression right: (identifier) @read) (ternary_expression (identifier) @read)
        (method_invocation object: (identifier) @read) (field_access object: (identifier) @owner)
        (enhanced_for_statement value: (identifier) @read)""",
        "(identifier) @name",
        r"[a-z]\w*",
        frozenset(),
        r"\b(?:extends|implements|lombok)\b|import static [\w.]+\*|\bnew [^;{}]{1,200}\)\s*\{",
    ),
}


def undeclared_names(source: Source, package: PackageReader | None) -> list[Hit]:
    syntax = _NAME_SYNTAX.get(source.language or "")
    if syntax is None or source.root.has_error:
        return []
    found = _captures(source, f"{syntax.reads} {syntax.names}")
    owners = set(found.get("owner", ()))
    reads = owners.union(found.get("read", ()))
    declarations = [node for node in found.get("name", ()) if node not in reads]
    uses = _first_uses(reads, syntax, {*map(text_of, declarations)})
    has_hidden_names = bool(source.find(syntax.hidden))
    if source.language == "go":
        has_hidden_names = has_hidden_names or package is None
        uses = _not_from_package(uses, source, package)
    hits = []
    for name, use in islice(uses.items(), MAX_NAMES):
        meant = _misspelling_of(name, use, declarations)
        if meant or not (has_hidden_names or use in owners):
            hit = Hit(rule_table("general")["undefined-name"], source, *use.byte_range)
            hits.append(replace(hit, detail=f" Is `{meant}` meant?" if meant else ""))
    return hits


def _captures(source: Source, query: str) -> dict[str, list[Node]]:
    return QueryCursor(_compiled(source.grammar, query)).captures(source.root)


@cache
def _compiled(grammar: Language, query: str) -> Query:
    return Query(grammar, query)


def _first_uses(reads: Iterable[Node], syntax: _NameSyntax, declared: set[str]) -> dict[str, Node]:
    uses: dict[str, Node] = {}
    for node in sorted(reads, key=lambda node: node.start_byte):
        name = text_of(node)
        if name not in declared and name not in syntax.built_in:
            uses.setdefault(name, node)
    return {name: use for name, use in uses.items() if re.fullmatch(syntax.variable, name)}


def _not_from_package(
    uses: dict[str, Node], source: Source, package: PackageReader | None
) -> dict[str, Node]:
    imports = " ".join(text_of(n) for n in source.root.children if n.type == "import_declaration")
    imported = set(re.findall(r"\w+", imports))
    uses = {name: use for name, use in uses.items() if name not in imported}
    siblings = package(posixpath.dirname(source.path)) if package and uses else {}
    for path, content in siblings.items():
        if path != source.path and any(name.encode() in content for name in uses):
            declared = _package_names(content)
            uses = {name: use for name, use in uses.items() if name not in declared}
    return uses


@cache
def _package_names(content: bytes) -> frozenset[str]:
    return frozenset(map(text_of, _declared_at_top(Source("sibling.go", content).root)))


def _declared_at_top(root: Node) -> Iterator[Node]:
    for node in descendants(root, stop_at=FUNCTIONS | {"expression_list", "struct_type"}):
        if node.type.endswith(("_spec", "function_declaration", "type_alias")):
            yield from node.children_by_field_name("name")


def _misspelling_of(name: str, use: Node, declarations: list[Node]) -> str | None:
    """A name of the same function that is one typo away. `items` beside `item` is no typo."""
    from rapidfuzz.distance import OSA

    start, end = scopes_around(use)[0].byte_range
    nearby = sorted({text_of(node) for node in declarations if start <= node.start_byte < end})
    others = (other for other in nearby if len(other) > 3 and other[0] == name[0])
    typos = (other for other in others if OSA.distance(name, other, score_cutoff=1) == 1)
    return next((other for other in typos if other.rstrip(_ENDINGS) != name.rstrip(_ENDINGS)), None)
