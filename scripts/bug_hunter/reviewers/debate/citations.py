"""Checking that the lines which a speaker cites exist, and are code rather than comments."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple

from bug_hunter.core.contracts import Citation
from bug_hunter.languages.syntax import descendants, text_of
from bug_hunter.reviewers.analyzers.source import Source
from bug_hunter.reviewers.models.code import Code, Lines
from bug_hunter.reviewers.models.replies import find_quote

if TYPE_CHECKING:
    from tree_sitter import Node

_DOCUMENTS = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt")
_CODE_IN_TEXT = re.compile(r"(?i)cmakelists|requirements|constraints")
# For languages that we cannot parse. C's directives are code.
_COMMENT = re.compile(
    r"""(?s:/\*(?=[\s*]).*?\*/|<!--.*?-->)|(?:^|(?<=\s))(?:/\*|//|--\s|["']{3}"""
    r"|#(?!(?:include|define|undef|if|ifn?def|elif|else|endif|pragma)\b)).*"
)


def prose_in(path: str, lines: Lines) -> dict[int, list[str]]:
    """By line: the parts that are a comment, a docstring or a document."""
    file = PurePosixPath(path)
    if file.suffix.lower() in _DOCUMENTS and not _CODE_IN_TEXT.match(file.name):
        return {number: [text] for number, text in lines.items()}
    text = "\n".join(lines.get(number, "") for number in range(1, max(lines, default=0) + 1))
    source = Source(path, text.encode(errors="replace"))
    if source.language and source.dialect != "component" and source.is_within_limits:
        nodes = filter(_is_prose, descendants(source.root))
        pieces = [(source.line_at(node.start_byte), text_of(node)) for node in nodes]
    else:
        pieces = [(text.count("\n", 0, m.start()) + 1, m[0]) for m in _COMMENT.finditer(text)]
    prose = defaultdict(list)
    for first, piece in pieces:
        for number, part in enumerate(piece.split("\n"), first):
            prose[number].append(part)
    return prose


def _is_prose(node: "Node") -> bool:
    """A comment, or a string that is a statement of its own, such as a docstring."""
    if node.type.endswith("comment"):
        return True
    holder = node.parent.type if node.parent else ""
    return node.type == "string" and holder in ("expression_statement", "block", "module")


_WORD = re.compile(r"\w\w")  # a lone bracket is no evidence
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
    """Comments and documents are no evidence, since the author of the change wrote them."""
    for part in prose or ():
        if find_quote({1: part}, quote, 1):
            return False
        line = line.replace(part, "")
    return _WORD.search(line) is not None
