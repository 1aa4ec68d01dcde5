"""Looking at a program's values without running any of its code."""

from __future__ import annotations

import difflib
import re
from itertools import islice
from typing import Any

MAX_TEXT = 4000
MAX_ELEMENTS = 24
MAX_TOKENS = 300
MAX_MARKS = 24
_TOKEN = re.compile(r"[^\W_]+|.", re.DOTALL)
_SIZED = (str, bytes, list, tuple, dict, set, frozenset)
_PRINTABLE_MODULES = ("datetime", "decimal", "fractions", "pathlib", "uuid")


def shape_of(value: Any) -> str:
    """A coarse class of values, which a failing and a passing test may well share."""
    kind = type(value)
    if value is None or kind is bool:
        return repr(value)
    if kind is int or kind is float:
        return f"{'zero' if not value else 'negative' if value < 0 else 'positive'} {kind.__name__}"
    if kind in _SIZED and not value:
        return f"empty {kind.__name__}"
    return "class" if issubclass(kind, type) else kind.__name__


def text_of(value: Any, depth: int = 3) -> str:
    """The text in a plain value or container. Empty for the project's own objects."""
    kind = type(value)
    if issubclass(kind, str):
        return str.__getitem__(value, slice(MAX_TEXT))
    if kind is bytes:
        return str(value[:MAX_TEXT], "latin-1")
    if value is None or kind in (bool, float) or (kind is int and value.bit_length() < 256):
        return repr(value)
    if getattr(kind, "__module__", "") in _PRINTABLE_MODULES and not hasattr(value, "tzinfo"):
        return str(value)
    parts = (text_of(element, depth - 1) for element in _elements(value)) if depth else ()
    return ", ".join(filter(None, parts))[:MAX_TEXT]


def _elements(value: Any) -> list[Any]:
    kind = type(value)
    if issubclass(kind, BaseException):
        return list(value.args)
    if issubclass(kind, dict):
        return list(islice(dict.items(value), MAX_ELEMENTS))
    for base in (list, tuple, set, frozenset):
        if issubclass(kind, base):
            return list(islice(base.__iter__(value), MAX_ELEMENTS))
    return []


def _trimmed(left: str, right: str) -> tuple[list[str], list[str]]:
    """The tokens of both, less what they share at either end beyond a little context."""
    a, b = _TOKEN.findall(left), _TOKEN.findall(right)
    shortest, start, end = min(len(a), len(b)), 0, 0
    while start < shortest and a[start] == b[start]:
        start += 1
    while end < shortest - start and a[-1 - end] == b[-1 - end]:
        end += 1
    start, end = max(start - 6, 0), max(end - 6, 0)
    return a[start : len(a) - end][:MAX_TOKENS], b[start : len(b) - end][:MAX_TOKENS]


def difference(left: str, right: str) -> tuple[list[str], list[str]]:
    """Short texts that only one side holds, and the text around each place that differs."""
    a, b = _trimmed(left, right)
    marks: list[str] = []
    windows: list[str] = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        for tokens, start, end, other in (
            ((a, i, j, right), (b, k, m, left)) if tag != "equal" else ()
        ):
            spans = ((start, end), (start - 1, end), (start, end + 1), (start - 1, end + 1))
            texts = ("".join(tokens[max(low, 0) : high]) for low, high in spans)
            marks += [text for text in texts if len(text) > 1 and text not in other]
            windows.append("".join(tokens[max(start - 4, 0) : end + 4]))
    return list(dict.fromkeys(marks))[:MAX_MARKS], windows[:MAX_MARKS]
