"""Vendors constrain a reply only by a subset of JSON Schema. The whole is checked afterwards."""

from collections.abc import Mapping
from typing import Any

_KEPT = ("type", "enum", "const", "description")
_SAID_IN_WORDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern")


class _Inexpressible(Exception):
    """A free-form value, which a closed schema would forbid."""


def strict(schema: Mapping[str, Any], *, all_required: bool) -> dict[str, Any] | None:
    """Closed objects with no bounds, or None. With `all_required`, null stands for "left out"."""
    try:
        return _strict(schema, all_required)
    except _Inexpressible:
        return None


def _strict(schema: Any, all_required: bool) -> dict[str, Any]:
    if not isinstance(schema, Mapping):
        raise _Inexpressible
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return {"anyOf": [_strict(choice, all_required) for choice in choices]}
    node = {key: schema[key] for key in _KEPT if key in schema}
    if "type" not in node:
        if not all(isinstance(choice, str) for choice in node.get("enum", [node.get("const")])):
            raise _Inexpressible
        node["type"] = "string"
    if bounds := ", ".join(f"{key} {schema[key]}" for key in _SAID_IN_WORDS if key in schema):
        node["description"] = f"{node.get('description', '')} ({bounds})".strip()
    if "array" in node["type"]:
        node["items"] = _strict(schema.get("items"), all_required)
    return node | _closed(schema, all_required) if "object" in node["type"] else node


def _closed(schema: Mapping[str, Any], all_required: bool) -> dict[str, Any]:
    if not schema.get("properties"):
        raise _Inexpressible
    fields = {key: _strict(field, all_required) for key, field in schema["properties"].items()}
    required = list(schema.get("required", ()))
    if all_required:
        for key in fields.keys() - required:
            fields[key] = {"anyOf": [fields[key], {"type": "null"}]}
        required = list(fields)
    return {"properties": fields, "required": required, "additionalProperties": False}
