"""Finds syntax errors in every language but Python, for which ruff does it."""

import re
from collections import Counter

from tree_sitter import Node

from bug_hunter.languages.syntax import descendants
from bug_hunter.reviewers.analyzers.hits import SYNTAX_ERROR, Evidence, Hit, rule_table
from bug_hunter.reviewers.analyzers.source import Source

_BRACKETS = ("()", "[]", "{}")
_STRING_OR_COMMENT = (
    r"//.*|/\*[\s\S]*?(\*/|\Z)|`[^`]*`"
    r"""|(?<!\\)"(\\.|[^"\\\n])*"|(?<![&<\\])'(\\.|[^'\\\n])*'(?!\w)"""
)


def first_error(source: Source) -> Hit | None:
    """Grammars lag behind their languages, so a conflict or odd bracket must confirm an error."""
    conflict = (b"\n" + source.data).find(b"\n<<<<<<< ")
    suspects = [] if source.dialect else _unpaired_in_text(source.text)
    if (conflict < 0 and not suspects) or not source.root.has_error:
        return None
    rule = rule_table("general")[SYNTAX_ERROR]
    if conflict >= 0:
        return Hit(rule, source, conflict, conflict + 1, "it holds an unresolved merge conflict")
    # The parser's recovery and our pattern each misread some quotes, so both must agree.
    tokens = _count_tokens(source.root)
    for pair in suspects:
        if tokens[pair[0]] != tokens[pair[1]]:
            start = _innermost_error(source.root).start_byte
            detail = f"its `{pair}` brackets do not pair up"
            return Hit(rule, source, start, start + 1, detail, evidence=Evidence.LIKELY)
    return None


def _unpaired_in_text(text: str) -> list[str]:
    code = re.sub(_STRING_OR_COMMENT, "", text)
    return [pair for pair in _BRACKETS if code.count(pair[0]) != code.count(pair[1])]


def _count_tokens(root: Node) -> Counter[str]:
    return Counter(
        child.type.lstrip("$")
        for node in (root, *descendants(root))
        for child in node.children
        if not child.is_missing
    )


def _innermost_error(node: Node) -> Node:
    while child := next((c for c in node.children if c.has_error or c.is_missing), None):
        node = child
    return node
