"""Knowing a line of code again, without keeping its text."""

import re
from collections.abc import Iterable
from hashlib import blake2b

_COMPARED_CHARACTERS = 120  # a snippet's long lines are cut
_COMMENT = re.compile(r"(?:^|\s)(?:#(?![\[!a-z])|#\s*noqa|//|/\*|<!--|-- ).*")


def line_digest(redacted_line: str) -> str:
    """The same for any spacing and comment, and empty for a line without code."""
    code = "".join(_COMMENT.sub("", redacted_line).split())[:_COMPARED_CHARACTERS]
    return code and blake2b(code.encode(errors="replace"), digest_size=4).hexdigest()


def code_digests(redacted_lines: Iterable[str]) -> list[str]:
    return list(filter(None, map(line_digest, redacted_lines)))
