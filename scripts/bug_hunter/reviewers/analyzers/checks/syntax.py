"""Files that do not parse, in the languages that we know only through tree-sitter."""

import re
from collections import Counter

from tree_sitter import Node

from bug_hunter.reviewers.analyzers.engine import SYNTAX_ERROR
from bug_hunter.reviewers.analyzers.hits import Evidence, Hit, rule_table
from bug_hunter.reviewers.analyzers.source import Source, descendants

_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_STRING_OR_COMMENT = (
    r"""//.*|/\*[\s\S]*?(\*/|\Z)|`[^`]*`|"(\\.|[^"\\\n])*"|(?<![&<])'(\\.|[^'\\\n])*'(?!\w)"""
)


def first_error(source: Source) -> Hit | None:
    """Grammars lag behind their languages, so a parse error counts only with a second sign."""
    if not source.root.has_error or "@flow" in source.text:
        return None
    rule = rule_table("general")[SYNTAX_ERROR]
    if (conflict := (b"\n" + source.data).find(b"\n<<<<<<< ")) >= 0:
        return Hit(rule, source, conflict, conflict + 1, "it holds an unresolved merge conflict")
    if bracket := _unbalanced(source):
        start = _innermost_error(source.root).start_byte
        detail = f"its `{bracket}` brackets do not pair up"
        return Hit(rule, source, start, start + 1, detail, evidence=Evidence.LIKELY)
    return None


def _unbalanced(source: Source) -> str | None:
    """Both counts must be off: the parser's recovery and our pattern each misread some quotes."""
    code = re.sub(_STRING_OR_COMMENT, "", source.text)
    tokens = Counter(
        child.type.lstrip("$")
        for node in (source.root, *descendants(source.root))
        for child in node.children
        if not child.is_missing
    )
    for opening, closing in _BRACKETS.items():
        in_text = code.count(opening) - code.count(closing)
        if in_text and tokens[opening] != tokens[closing]:
            return opening + closing
    return None


def _innermost_error(node: Node) -> Node:
    while child := next((c for c in node.children if c.has_error or c.is_missing), None):
        node = child
    return node
