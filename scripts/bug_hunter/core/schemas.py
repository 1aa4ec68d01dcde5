"""Checking data against the contracts in `schemas/`.

Valid data is the usual case, and jsonschema-rs confirms it far sooner than jsonschema can be
imported. jsonschema is loaded to explain what is wrong. Both read the same schema files.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson

from bug_hunter.core.errors import InputError
from bug_hunter.core.resources import BUNDLE

if TYPE_CHECKING:
    import jsonschema
    import jsonschema_rs

_LONGEST_MESSAGE = 200


@cache
def load_schema(name: str) -> dict[str, Any]:
    """The schema `schemas/NAME.json`, with references to its neighbours written out."""
    schema: dict[str, Any] = _inline(
        orjson.loads((BUNDLE / "schemas" / f"{name}.json").read_bytes())
    )
    return schema


def _inline(node: Any) -> Any:
    if isinstance(node, list):
        return [_inline(item) for item in node]
    if not isinstance(node, dict):
        return node
    inlined = {key: _inline(value) for key, value in node.items() if key != "$ref"}
    if "$ref" in node:
        target = load_schema(node["$ref"].removesuffix(".json"))
        inlined["allOf"] = [*inlined.get("allOf", []), target]
    return inlined


@cache
def _confirmer(name: str) -> "jsonschema_rs.Validator":
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(load_schema(name))


@cache
def _explainer(name: str) -> "jsonschema.Draft202012Validator":
    import jsonschema

    return jsonschema.Draft202012Validator(load_schema(name))


def problems(data: object, name: str) -> list[str]:
    """Every way in which `data` breaks the schema, each with its place."""
    try:
        if _confirmer(name).is_valid(data):
            return []
    except ValueError:  # not JSON data, such as a YAML date: jsonschema says where
        pass
    broken = (
        _at(error.absolute_path, _shorten(error.message))
        for error in _explainer(name).iter_errors(data)
    )
    return sorted({*broken, *_non_finite(data, ())})


def require(data: object, name: str, source: str) -> None:
    if found := problems(data, name):
        raise InputError(
            f"{source} does not follow the {name} contract:",
            problems=found,
            remedy=f"The contract is schemas/{name}.json; see references/CONTRACTS.md.",
        )


def _non_finite(data: object, path: tuple[str | int, ...]) -> Iterator[str]:
    """jsonschema takes NaN for a number within any bounds."""
    if isinstance(data, float) and not math.isfinite(data):
        yield _at(path, f"{data} is not a finite number")
    elif isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _non_finite(value, (*path, key))


def _at(path: Iterable[str | int], message: str) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return f"{place.removeprefix('.')}: {message}" if place else message


def _shorten(message: str) -> str:
    """Messages quote the offending value, which may be a whole artifact."""
    half = _LONGEST_MESSAGE // 2
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:half]} … {message[-half:]}"
