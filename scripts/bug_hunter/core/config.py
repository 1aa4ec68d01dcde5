"""The optional `bug-hunter.yaml` of a reviewed repository."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import decode

CONFIG_NAME = "bug-hunter.yaml"
MAX_YAML_VALUES = 100_000


@dataclass(frozen=True)
class Config:
    """schemas/config.json describes each key."""

    threshold: float = 0.6
    fail_on_severity: str = "none"
    skip: Sequence[str] = ()
    review: Sequence[str] = ()
    rules: Sequence[str] = ()
    disable_rules: Sequence[str] = ()
    test_command: str | None = None
    models: Mapping[str, Any] = field(default_factory=dict)
    source: bytes = field(default=b"", compare=False)  # what an approval is given for


def parse_config(data: bytes | None, name: str = CONFIG_NAME) -> Config:
    if data is None:
        return Config()
    values = parse_yaml(data, name) or {}
    if isinstance(values, dict):
        values = {_key(key): value for key, value in values.items() if value is not None}
        if isinstance(severity := values.get("fail_on_severity"), str):
            values["fail_on_severity"] = severity.lower()
    schemas.require(values, "config", name)
    # `fix` reads its keys itself.
    return Config(
        **{key: values[key] for key in values.keys() & Config.__annotations__}, source=data
    )


def _key(typed: object) -> str:
    return str(typed).lower().replace("-", "_")


def parse_yaml(data: bytes, name: str) -> Any:
    documents = parse_yaml_documents(data, name)
    if len(documents) > 1:
        raise InputError(
            f"{name} holds {len(documents)} YAML documents", remedy="Remove the `---`."
        )
    return documents[0] if documents else None


def parse_yaml_documents(data: bytes, name: str) -> list[Any]:
    import yaml

    try:
        values = [each for each in yaml.safe_load_all(decode(data, name)) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{name}:{line}: not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid YAML: {error}") from error
    _check_expansion(values, name)
    return values


def _check_expansion(values: object, name: str) -> None:
    """A few lines of aliases can stand for billions of values."""
    pending = [values]
    for value in pending:
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        if len(pending) > MAX_YAML_VALUES:
            raise InputError(f"{name} is over the limit of {MAX_YAML_VALUES:,} values")
