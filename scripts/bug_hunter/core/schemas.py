"""Checking data against the JSON Schemas in `schemas/`."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from bug_hunter.core import json_text
from bug_hunter.core.errors import InputError
from bug_hunter.core.resources import BUNDLE

if TYPE_CHECKING:
    import jsonschema
    import jsonschema_rs

# jsonschema takes 60 to 90 ms to import, a sixth of a small review, and is slow on thousands of
# records. So jsonschema-rs may accept the data below. Only jsonschema ever refuses anything.
FAST_SCHEMAS = (
    # The artifacts of a review.
    *("passes", "finding", "findings", "run_context", "buckets", "debate_candidates", "verdict"),
    # What a review reads of earlier decisions.
    *("decisions", "review_history", "weights"),
    # An export has one record for each event.
    *("memory_event", "memory_export"),
    # For `sync` and `setup`, the import would be a third of the time.
    *("hub_experience", "config_fix"),
)
_LONGEST_MESSAGE = 200


@cache
def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json_text.loads((BUNDLE / "schemas" / f"{name}.json").read_bytes())
    return schema


def problems(data: object, schema: str | Mapping[str, Any]) -> list[str]:
    """Every way in which `data` breaks a schema, which is given whole or by its name."""
    if isinstance(schema, str) and schema in FAST_SCHEMAS and is_accepted_fast(data, schema):
        return []
    errors = validator(load_schema(schema) if isinstance(schema, str) else schema).iter_errors(data)
    messages = (_at(error.absolute_path, _shorten(error.message)) for error in errors)
    return sorted({*messages, *_non_finite(data, ())})


def require(data: object, name: str, source: str) -> None:
    if found := problems(data, name):
        raise InputError(
            f"{source} does not follow the {name} contract:",
            problems=found,
            remedy=f"The contract is schemas/{name}.json; see references/CONTRACTS.md.",
        )


def validator(schema: Mapping[str, Any]) -> "jsonschema.Draft202012Validator":
    from jsonschema import Draft202012Validator
    from referencing import Registry, Resource

    def retrieve(uri: str) -> Resource[Any]:
        return Resource.from_contents(_referenced(uri))

    return Draft202012Validator(schema, registry=Registry(retrieve=retrieve))  # type: ignore[call-arg]


def is_accepted_fast(data: object, name: str) -> bool:
    try:
        return _fast_validator(name).is_valid(data)
    except ValueError:  # not JSON data: jsonschema says where
        return False


@cache
def _fast_validator(name: str) -> "jsonschema_rs.Validator":
    from jsonschema_rs import Draft202012Validator

    return Draft202012Validator(load_schema(name), retriever=_referenced)


def _referenced(uri: str) -> dict[str, Any]:
    """A `$ref` names another file in `schemas/`. Nothing is fetched from the network."""
    return load_schema(uri.rpartition("/")[2].removesuffix(".json"))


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
