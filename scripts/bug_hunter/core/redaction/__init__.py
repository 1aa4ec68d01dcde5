"""Finding secrets, and replacing them before text leaves the tool."""

import re
from typing import Literal, NamedTuple

MASK = "[REDACTED]"
_SECRET = (
    r"\b(gh[pousr]_\w{30,}|AKIA[A-Z0-9]{16}|sk[-_][\w-]{24,}|xox[bp]-[\w-]{20,})"
    r"""|(?i:password|secret|api_?key|token)["']? ?[:=] ?["']([^"'\s\[]{6,})["']"""
)


class Secret(NamedTuple):
    line: int
    value: str
    kind: str
    certainty: Literal["format", "context", "shape"]
    is_placeholder: bool


def find_secrets(text: str, path: str = "") -> list[Secret]:
    return [
        Secret(
            text.count("\n", 0, match.start()) + 1,
            match[1] or match[2],
            "access token" if match[1] else "password",
            "format" if match[1] else "context",
            "EXAMPLE" in match[0],
        )
        for match in re.finditer(_SECRET, text)
    ]


def redact_text(text: str, path: str = "") -> str:
    return re.sub(_SECRET, lambda match: match[0].replace(match[1] or match[2], MASK), text)


def redact_many(texts: list[str]) -> list[str]:
    return [redact_text(text) for text in texts]


def redact_diff(data: bytes) -> bytes:
    return redact_text(data.decode("latin-1")).encode("latin-1")
