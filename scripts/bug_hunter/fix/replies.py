"""Reading an agent's answer to a fix step, forgiving mistakes of form whose meaning is clear."""

import re
from typing import Any

from bug_hunter.agents.replies import coerce, field_of
from bug_hunter.core import schemas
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
    schema: Json = schemas.load_schema("fix_replies")["$defs"][step]
    return schema


def read_answer(step: str, data: Any) -> tuple[Json, list[str]]:
    """The fields of the step's schema, and what is wrong with them."""
    if not isinstance(data, dict):
        return {}, ["the answer must be one JSON object"]
    schema = reply_schema(step)
    answer = coerce(_regrouped(data), schema, _ALIASES)
    return answer, schemas.problems(answer, schema)


def _regrouped(data: Json) -> Json:
    """Move the fields that were given one level too deep or too high, and split `FILE:LINE`."""
    for group in _GROUPS:
        if isinstance(nested := data.get(group), dict):
            kind = next((nested[key] for key in _KINDS if key in nested), None)
            data = nested | data | {group: kind}
    cause = data.get("root_cause")
    place = {key: field_of(data, key, _ALIASES) for key in ("file", "line")}
    if None not in place.values() and not isinstance(cause, dict):
        return data | {"root_cause": place | {"explanation": cause}}
    if isinstance(cause, str) and (parts := _PLACE.match(cause)):
        return data | {"root_cause": parts.groupdict()}
    return data
