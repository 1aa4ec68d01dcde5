"""The schemas are the contracts: the Python types and both validators must agree with them."""

import re
from functools import reduce
from operator import getitem
from random import Random
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest
from jsonschema import Draft202012Validator

from bug_hunter.core import contracts, schemas
from bug_hunter.core.resources import BUNDLE
from bug_hunter.diagnosis.scan import Scan
from bug_hunter.feedback.metrics import Metrics
from bug_hunter.fix.config.model import FixSettings
from bug_hunter.fix.state import GateOutcome
from bug_hunter.fix.summary import Summary
from bug_hunter.memory.sharing.pool import Experience

TYPES = {
    "findings": contracts.Findings,
    "buckets": contracts.Buckets,
    "debate_candidates": contracts.Candidates,
    "verdict": contracts.Verdict,
    "basis": contracts.Basis,
    "scan": Scan,
    "metrics": Metrics,
    "hub_experience": Experience,
    "fix_gate": GateOutcome,
    "fix_summary": Summary,
}
# Added on saving; and in the schema of every artifact, though only findings have it.
UNTYPED = {"schema_version", "shard"}
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


def flat(schema):
    """One object's schema, with its `$ref`, its `else` and its patterns of names written out."""
    if "oneOf" in schema:  # null, or something else
        other = flat(schema["oneOf"][-1])
        return other | {"type": [*types_in(other), "null"]}
    if schema.get("if") == {"type": "array"}:  # a list of findings, or an object that holds one
        return flat(schema["else"])
    base = {}
    if "$ref" in schema:
        name, _, pointer = schema["$ref"].partition(".json")
        base = flat(reduce(getitem, pointer.split("/")[1:], schemas.load_schema(name)))
    properties = base.get("properties", {}) | schema.get("properties", {})
    for pattern, each in schema.get("patternProperties", {}).items():
        properties |= dict.fromkeys(re.findall(r"\w+", pattern), each)
    required = [*base.get("required", ()), *schema.get("required", ())]
    return base | schema | {"properties": properties, "required": required}


def types_in(schema):
    named = schema.get("type", [])
    return {named} if isinstance(named, str) else set(named)


def disagreements(hint, schema, place):
    """A type may promise more than its schema asks of other programs, but never less."""
    schema, origin = flat(schema), get_origin(hint)
    if is_typeddict(hint) and not place.endswith(".basis"):  # a finding may have any `basis`
        hints, properties = get_type_hints(hint), schema["properties"]
        for key in sorted((hints.keys() ^ properties.keys()) - UNTYPED):
            yield f"{place}.{key} is only in the {'type' if key in hints else 'schema'}"
        for key in set(schema.get("required", ())) & hint.__optional_keys__:
            yield f"{place}.{key} is required only by the schema"
        for key in hints.keys() & properties.keys():
            yield from disagreements(hints[key], properties[key], f"{place}.{key}")
    elif origin in (Union, UnionType):
        for each in get_args(hint):
            yield from disagreements(each, schema, place)
    elif origin is list:
        yield from disagreements(get_args(hint)[0], schema.get("items", {}), f"{place}[]")
    elif origin is Literal:
        if set(get_args(hint)) != set(schema.get("enum", get_args(hint))) - {None}:
            yield f"{place} has other choices"
    elif hint in JSON_TYPES and (allowed := types_in(schema)):
        allowed |= {"integer"} if "number" in allowed else set()
        if JSON_TYPES[hint] not in allowed:
            yield f"{place} has another type"


@pytest.mark.parametrize("name", TYPES)
def test_the_types_agree_with_their_schemas(name):
    assert list(disagreements(TYPES[name], schemas.load_schema(name), name)) == []


def test_the_settings_of_fix_agree_with_their_schema():
    schema = schemas.load_schema("config_fix")["properties"]["fix"]
    assert list(disagreements(FixSettings, schema, "fix")) == []


def test_a_disagreement_is_noticed():
    schema = {"properties": {"start": {"type": "string"}, "end": {}}}
    assert len(list(disagreements(contracts.Snippet, schema, ""))) == 3


def test_every_schema_is_valid():
    for path in (BUNDLE / "schemas").glob("*.json"):
        Draft202012Validator.check_schema(schemas.load_schema(path.stem))


ODD_VALUES = [None, True, 0, -1, 1.0, 1.5, 2**62, "", " ", "/a", [], {}]


def near_valid(schema, random):
    """Data that follows the schema, except for an odd value or a missing key now and then."""
    schema = flat(schema)
    kinds = sorted(types_in(schema)) or ["object" if schema["properties"] else "string"]
    kind = random.choice(kinds)
    if random.random() < 0.015:
        return random.choice(ODD_VALUES)
    if "const" in schema or "enum" in schema:
        return random.choice(schema.get("enum") or [schema["const"]])
    if kind == "object":
        values = {
            key: near_valid(each, random)
            for key, each in schema["properties"].items()
            if random.random() < (0.99 if key in schema.get("required", ()) else 0.3)
        }
        for case in schema.get("allOf", ()):  # the data of an event depends on its kind
            fields = case["then"].get("properties")
            if fields and schemas.validator(case["if"]).is_valid(values):
                values["data"] = near_valid(fields.get("data", {}), random)
        return values
    if kind == "array":
        return [near_valid(schema.get("items", {}), random) for _ in range(random.randint(0, 2))]
    texts = ["1.0", "a.py", "BUG-001", "é", "0" * 24, "2026-01-02T03:04:05+00:00"]
    scalars = {
        "string": random.choice(texts),
        "integer": 1,
        "number": schema.get("minimum", 0.5),
        "boolean": True,
    }
    return scalars.get(kind)


@pytest.mark.parametrize("name", sorted(schemas.FAST_SCHEMAS))
def test_both_validators_agree_on_random_data(name):
    schema, random, outcomes = schemas.load_schema(name), Random(1), set()
    for _ in range(200):
        data = near_valid(schema, random)
        found = schemas.problems(data, schema)
        assert schemas.is_accepted_fast(data, name) == (not found), (data, found)
        outcomes.add(not found)
    assert outcomes == {True, False}
