"""Telling what a file says from what it does."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from bug_hunter.reviewers.analyzers.source import Source, descendants, text_of
from bug_hunter.reviewers.models.code import Lines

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
    """A string that stands as a statement does nothing."""
    if node.type.endswith("comment"):
        return True
    holder = node.parent.type if node.parent else ""
    return node.type == "string" and holder in ("expression_statement", "block", "module")
