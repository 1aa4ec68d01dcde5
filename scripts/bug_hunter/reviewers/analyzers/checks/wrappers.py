"""Calls of a file's own helpers that hand their argument to a database or a shell."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from tree_sitter import Node

from bug_hunter.reviewers.analyzers.checks import grammar
from bug_hunter.reviewers.analyzers.checks.flow import Input, trace
from bug_hunter.reviewers.analyzers.checks.grammar import Call
from bug_hunter.reviewers.analyzers.hits import Hit
from bug_hunter.reviewers.analyzers.source import descendants, field, text_of


def calls_through(hit: Hit) -> Iterator[Hit]:
    """If the dangerous call is given a bare parameter, its function's callers are as dangerous."""
    function = grammar.scopes_around(hit.node)[0]
    name = text_of(field(function, "name"))
    if not name or len(re.findall(rf"\b{re.escape(name)}\(", hit.source.text)) < 2:
        return
    match [part for part in trace(hit.input) if part]:
        case [Input(parameter, "parameter")]:
            for call in _calls(hit.source.root).get(name, ()):
                is_own = grammar.function_called(call) == function
                if is_own and (argument := grammar.arguments_of(call, function).get(parameter)):
                    start, end = call.node.byte_range
                    yield replace(hit, start=start, end=end, focus=argument.byte_range, edits=())


@lru_cache(maxsize=4)
def _calls(root: Node) -> dict[str, list[Call]]:
    calls: dict[str, list[Call]] = {}
    for call in filter(None, map(grammar.call_of, descendants(root))):
        calls.setdefault(call.name, []).append(call)
    return calls
