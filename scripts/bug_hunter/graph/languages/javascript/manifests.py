"""Reading tsconfig.json and package.json. A field of the wrong type is taken as absent."""

import codecs
import re
from collections.abc import Iterator, Mapping
from typing import Any

import orjson

_MANIFEST = re.compile(r"(^|/)(package|[jt]sconfig[^/]*)\.json$")
_STRING = rb'("(?:[^"\\\n]|\\.)*+"?)'  # an unclosed one must match too, or each quote rescans it
_COMMENT = re.compile(_STRING + rb"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + rb"|,(?=\s*+[\]}])")


def _load(content: bytes) -> object:
    """JSON that may have comments and trailing commas."""
    plain = _TRAILING_COMMA.sub(rb"\1", _COMMENT.sub(rb"\1", content.removeprefix(codecs.BOM_UTF8)))
    return orjson.loads(plain.strip() or b"{}")


def problem_in(path: str, content: bytes) -> str:
    """Why a file cannot steer imports as it is meant to, if it is such a file."""
    try:
        if _MANIFEST.search(path):
            _load(content)
    except orjson.JSONDecodeError as error:
        return f"not valid JSON, so imports do not follow it: {error.msg}"
    return ""


def parse(content: bytes) -> dict[str, Any]:
    try:
        return table(_load(content))
    except orjson.JSONDecodeError:  # `problem_in` reports it
        return {}


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings(value: object) -> Iterator[str]:
    """Every string in a value, such as each target of a conditional export."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)


def expand(patterns: Mapping[str, Any], specifier: str) -> Iterator[str]:
    """Where `paths`, `exports` or `imports` send a specifier; the longest prefix comes first."""
    yield from strings(patterns.get(specifier))
    for pattern in sorted(patterns, key=lambda each: -each.find("*")):
        start, star, end = pattern.partition("*")
        if star and specifier.startswith(start) and specifier.endswith(end):
            middle = specifier[len(start) : len(specifier) - len(end)]
            yield from (target.replace("*", middle) for target in strings(patterns[pattern]))
