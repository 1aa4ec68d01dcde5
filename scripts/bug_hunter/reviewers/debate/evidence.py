"""Checking the lines that a speaker cites."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bug_hunter.core.contracts import Citation
from bug_hunter.reviewers.models.code import Code
from bug_hunter.reviewers.models.quotes import find_quote

# Whoever wrote the change also wrote its comments, and a bracket shows nothing.
_COMMENT = re.compile(r"""#(?![\[a-z])|//|/\*|\*(\s|/|$)|--\s|<!--|["']{3}""")
_WORD = re.compile(r"\w\w")
_LONGEST_QUOTE = 240


class Evidence(NamedTuple):
    cited: list[Citation]  # lines of code, as the file has them
    invented: int  # quotes that are not in the file that they name


def checked(citations: Sequence[Mapping[str, Any]], code: Code) -> Evidence:
    cited: list[Citation] = []
    invented = 0
    for citation in citations:
        lines = code.lines(path := code.resolve(citation["file"]))
        found = find_quote(lines, citation["quote"], citation["line"])
        if found is None:
            invented += 1
        elif number := next((n for n in found.lines if _is_code(lines[n])), None):
            quote = lines[number].strip()[:_LONGEST_QUOTE]
            if (line := Citation(file=path, line=number, quote=quote)) not in cited:
                cited.append(line)
    return Evidence(cited, invented)


def _is_code(line: str) -> bool:
    return not _COMMENT.match(line.lstrip()) and _WORD.search(line) is not None
