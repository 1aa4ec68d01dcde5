"""A file's nodes, with hashes that survive renaming, moving and commenting."""

import codecs
import re
from collections import Counter

from bug_hunter.languages.facts import FILE_NODE, MinifiedError, Symbol, digest

MAX_DEFINITIONS_PER_LINE = 20  # lines cannot tell more apart, and each costs the whole line
# A line that ends in a comment, by the comment's marker. The group is the code before it.
_COMMENTED_LINE = {
    "#": rb"""^((?:[^#'"]++|"[^"]*+"|'[^']*+')*+)#.*""",
    "//": rb"""^((?:[^/'"`]++|/(?!/)|"[^"]*+"|'[^']*+'|`[^`]*+`)*+)//.*""",
}


class Outline:
    def __init__(self, source: bytes, line_comment: str, is_test: bool) -> None:
        marker, comment = line_comment.encode(), re.compile(_COMMENTED_LINE[line_comment])
        self.is_test = is_test
        self.lines = [
            comment.sub(rb"\1", line).rstrip() if line.find(marker) >= 0 else line.rstrip()
            for line in source.removeprefix(codecs.BOM_UTF8).splitlines()
        ]
        self.outside = list(self.lines)
        self.found: list[Symbol] = []
        self._starts: Counter[int] = Counter()

    def add(self, name: str, kind: str, start: int, end: int, is_test: bool = False) -> None:
        """Add a definition. Those that share a name, as overloads do, become one node later."""
        self._starts[start] += 1
        if self._starts[start] > MAX_DEFINITIONS_PER_LINE:
            raise MinifiedError(f"line {start}: minified")
        lines = self.lines[start - 1 : end] or [b""]
        self.outside[start - 1 : end] = [b""] * len(lines)
        indentation = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
        text = b"\n".join(filter(None, lines)).replace(b"\n" + indentation, b"\n").lstrip()
        body_hash = digest(_without(name.rpartition(".")[2].encode(), text))
        self.found.append(Symbol(name, kind, start, end, is_test or self.is_test, body_hash))

    def symbols(self) -> list[Symbol]:
        """The file's own node comes first."""
        rest = digest(b"\n".join(filter(None, self.outside)))
        whole = Symbol(FILE_NODE, "file", 1, max(1, len(self.lines)), self.is_test, rest)
        return [whole, *self.found]


def _without(name: bytes, text: bytes) -> bytes:
    """The text without the name, where it first stands as a word of its own."""
    start = text.find(name) if name else -1
    while start >= 0:
        end = start + len(name)
        neighbours = text[max(0, start - 1) : start] + text[end : end + 1]
        if not re.search(rb"""[\w/"']""", neighbours):
            return text[:start] + text[end:]
        start = text.find(name, end)
    return text
