"""JSON to and from bytes. Stored digests are taken of the bytes, so their form must stay."""

from collections.abc import Mapping
from typing import Any

import msgspec

MOST_NESTING = 32


class JsonError(ValueError):
    """Text that is not JSON, or a value that JSON cannot hold."""


def loads(text: bytes | str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError) as error:
        raise JsonError(_problem(error)) from error


def dumps(value: object, *, sort_keys: bool = False) -> bytes:
    try:
        return (_SORTING if sort_keys else _PLAIN).encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise JsonError(_problem(error)) from error


def pretty(value: object) -> bytes:
    """As a file holds it: indented, and with a last line break."""
    return msgspec.json.format(dumps(value), indent=2) + b"\n"


def is_too_deep(value: object, depth: int = 0) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth >= MOST_NESTING or any(is_too_deep(child, depth + 1) for child in children)


def _problem(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return str(error).removeprefix("JSON is malformed: ")


def _built_in(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return "".join(value)
    raise TypeError(f"{type(value).__name__} is no JSON value")


_PLAIN = msgspec.json.Encoder(enc_hook=_built_in)
_SORTING = msgspec.json.Encoder(enc_hook=_built_in, order="sorted")
