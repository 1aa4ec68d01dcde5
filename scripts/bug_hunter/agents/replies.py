"""Getting checked data out of what a model answered."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from bug_hunter.agents.protocol import Task
from bug_hunter.core import json_text, schemas
from bug_hunter.findings.reading import json_documents

_MOST_PROBLEMS = 10

Aliases = Mapping[str, Sequence[str]]


def read_reply(answer: Any, task: Task) -> tuple[Any, list[str]]:
    """The data, and what is wrong with it. Of several documents, the last one is the answer."""
    documents, broken = json_documents(answer) if isinstance(answer, str) else ([answer], [])
    if broken:  # an example that parsed must not pass for the answer that was cut off after it
        return None, broken if answer.strip() else ["the reply is empty"]
    data = coerce(documents[-1], task.schema)
    problems = task.problems(data) if task.problems else schemas.problems(data, task.schema)
    return data, list(problems)[:_MOST_PROBLEMS]


def coerce(value: Any, schema: Mapping[str, Any], aliases: Aliases | None = None) -> Any:
    """Undo what strict modes and habit add: null for a missing field, an enum's letter case.

    With `aliases`, the other names of fields, it forgives more: it converts a value to the schema's
    type, and drops unknown fields. A review gets none of that, or `"findings": ""` would be green.
    """
    if aliases is not None:
        value = _converted(value, schema, aliases)
    if isinstance(value, dict):
        fields, required = schema.get("properties", {}), schema.get("required", ())
        return {
            key: coerce(item, fields.get(key, {}), aliases)
            for key, item in value.items()
            if item is not None or key in required
        }
    if isinstance(value, list):
        return [coerce(item, schema.get("items", {}), aliases) for item in value]
    if isinstance(value, str) and value not in (choices := schema.get("enum", ())):
        return next((each for each in choices if str(each).lower() == value.lower()), value)
    return value


def _converted(value: Any, schema: Mapping[str, Any], aliases: Aliases) -> Any:
    match schema.get("type"), value:
        case "object", dict() if "properties" in schema:
            found = {key: field_of(value, key, aliases) for key in schema["properties"]}
            return {key: item for key, item in found.items() if item is not None}
        case "array", _ if not isinstance(value, list):
            return [value] if value else []
        case "string", list():
            return "\n".join(map(str, value))
        case "string", dict():
            return "\n".join(f"{key}: {item}" for key, item in value.items())
        case "number" | "integer", str():
            with suppress(ValueError):
                return int(value) if value.strip().isdecimal() else float(value)
    return value


def field_of(data: Mapping[str, Any], key: str, aliases: Aliases) -> Any:
    """The value under `key` or under one of its other names, or None."""
    present = (data.get(name) for name in (key, *aliases.get(key, ())))
    return next((value for value in present if value is not None), None)


def schema_request(task: Task) -> str:
    """Words for the prompt of a model whose server does not enforce the schema."""
    schema = json_text.dumps(dict(task.schema)).decode()
    return f"Answer with one JSON object and nothing else. It must follow this schema:\n{schema}"
