"""Reading an agent's answer. Its form is forgiven where the meaning is plain; it proves nothing."""

import re
from contextlib import suppress
from typing import Any

from bug_hunter.agents.replies import schema_problems, tidied
from bug_hunter.core.schemas import load_schema
from bug_hunter.fix.state import Json

_ALIASES = {
    "reproduce_confidence": ("confidence",),
    "tests": ("test", "test_id", "test_ids", "test_file", "failing_test", "failing_tests"),
    "scenarios": ("scenario",),
    "evidence": ("observed",),
    "files": ("files_to_change", "files_to_modify"),
    "strategy": ("fix_strategy",),
    "tech_debt": ("debt",),
    "explanation": ("description", "reason"),
    "file": ("path", "root_cause_file"),
    "line": ("line_number", "root_cause_line"),
}
_GROUPS = ("reproduction", "strategy", "fix_strategy")
_KINDS = ("strategy", "type", "kind", "name")
_PLACE = re.compile(r"(?P<file>[^\n]+?):(?P<line>\d{1,9})\b\W*(?P<explanation>.*)", re.DOTALL)


def reply_schema(step: str) -> Json:
    schema: Json = load_schema("fix_replies")["$defs"][step]
    return schema


def read_answer(step: str, data: Any) -> tuple[Json, list[str]]:
    """The fields of the step's schema, and what is wrong with them."""
    if not isinstance(data, dict):
        return {}, ["the answer must be one JSON object"]
    schema = reply_schema(step)
    answer = tidied(_shaped(_regrouped(data), schema), schema)
    return answer, schema_problems(answer, schema)


def _regrouped(data: Json) -> Json:
    """Fields that were given one level too deep, or too high."""
    for group in _GROUPS:
        if isinstance(nested := data.get(group), dict):
            kind = next((nested[key] for key in _KINDS if key in nested), None)
            data = nested | data | {group: kind}
    cause = data.get("root_cause")
    place = {key: _field(data, key) for key in ("file", "line")}
    if None not in place.values() and not isinstance(cause, dict):
        return data | {"root_cause": place | {"explanation": cause}}
    return data


def _shaped(value: Any, schema: Json) -> Any:
    match schema.get("type"), value:
        case "object", str() if "line" in schema.get("required", ()) and _PLACE.match(value):
            return _shaped(next(_PLACE.finditer(value)).groupdict(), schema)
        case "object", dict() if "properties" in schema:
            found = ((key, _field(value, key)) for key in schema["properties"])
            return {k: _shaped(v, schema["properties"][k]) for k, v in found if v is not None}
        case "array", list():
            return [_shaped(item, schema["items"]) for item in value]
        case "array", _:
            return [_shaped(value, schema["items"])] if value else []
        case "string", list() | dict():
            parts = map(": ".join, _pairs(value)) if isinstance(value, dict) else map(str, value)
            return "\n".join(parts)
        case "number" | "integer", str():
            with suppress(ValueError):
                return int(value) if value.strip().isdecimal() else float(value)
    return value


def _field(data: Json, key: str) -> Any:
    present = (data.get(name) for name in (key, *_ALIASES.get(key, ())))
    return next((value for value in present if value is not None), None)


def _pairs(value: Json) -> list[tuple[str, str]]:
    return [(str(key), str(item)) for key, item in value.items()]
