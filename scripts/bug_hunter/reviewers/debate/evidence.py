"""Checking the lines that a speaker cites."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from bug_hunter.core.contracts import Citation
from bug_hunter.reviewers.debate.prose import prose_in
from bug_hunter.reviewers.models.code import Code
from bug_hunter.reviewers.models.quotes import find_quote

_WORD = re.compile(r"\w\w")  # a bracket shows nothing
_LONGEST_QUOTE = 240


class Evidence(NamedTuple):
    cited: list[Citation]  # lines of code, as the file has them
    invented: int  # quotes that are not in the file that they name


def checked(citations: Sequence[Mapping[str, Any]], code: Code) -> Evidence:
    cited: list[Citation] = []
    invented = 0
    prose_of = cache(lambda path: prose_in(path, code.lines(path)))
    for citation in citations:
        lines, quote = code.lines(path := code.resolve(citation["file"])), citation["quote"]
        if (found := find_quote(lines, quote, citation["line"])) is None:
            invented += 1
            continue
        of_code = (n for n in found.lines if _quotes_code(quote, lines[n], prose_of(path).get(n)))
        if number := next(of_code, None):
            line = Citation(file=path, line=number, quote=lines[number].strip()[:_LONGEST_QUOTE])
            if line not in cited:
                cited.append(line)
    return Evidence(cited, invented)


def _quotes_code(quote: str, line: str, prose: Sequence[str] | None) -> bool:
    """Whoever wrote the change also wrote what its comments and documents claim."""
    for part in prose or ():
        if find_quote({1: part}, quote, 1):
            return False
        line = line.replace(part, "")
    return _WORD.search(line) is not None
