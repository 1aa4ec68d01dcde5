"""Getting checked data out of what a model answered."""

from collections.abc import Mapping
from typing import Any

from bug_hunter.agents.protocol import Task
from bug_hunter.findings.reading import json_documents

_MOST_PROBLEMS = 10


def read_reply(answer: Any, task: Task) -> tuple[Any, list[str]]:
    """The data, and what is wrong with it. Of several documents, the last one is the answer."""
    documents, broken = json_documents(answer) if isinstance(answer, str) else ([answer], [])
    if broken:  # an example that parsed must not pass for the answer that was cut off after it
        return None, broken if answer.strip() else ["the reply is empty"]
    data = tidied(documents[-1], task.schema)
    problems = task.problems(data) if task.problems else schema_problems(data, task.schema)
    return data, list(problems)[:_MOST_PROBLEMS]


def tidied(data: Any, schema: Mapping[str, Any]) -> Any:
    """Undo what strict modes and habit add: null for a missing field, an enum's letter case."""
    if isinstance(data, dict):
        fields, required = schema.get("properties", {}), schema.get("required", ())
        return {
            key: tidied(value, fields.get(key, {}))
            for key, value in data.items()
            if value is not None or key in required
        }
    if isinstance(data, list):
        return [tidied(item, schema.get("items", {})) for item in data]
    if isinstance(data, str) and data not in (choices := schema.get("enum", ())):
        return next((each for each in choices if str(each).lower() == data.lower()), data)
    return data


def schema_problems(data: Any, schema: Mapping[str, Any]) -> list[str]:
    import jsonschema_rs

    return [
        f"{'.'.join(map(str, error.instance_path)) or 'the reply'}: {error.message}"
        for error in jsonschema_rs.Draft202012Validator(dict(schema)).iter_errors(data)
    ]


def schema_request(task: Task) -> str:
    """For a model that is not held to the schema by its server."""
    import orjson

    schema = orjson.dumps(dict(task.schema)).decode()
    return f"Answer with one JSON object and nothing else. It must follow this schema:\n{schema}"
