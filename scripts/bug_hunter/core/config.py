"""The optional `bug-hunter.yaml` of a reviewed repository."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import decode, read_inside

CONFIG_NAME = "bug-hunter.yaml"
MAX_YAML_VALUES = 100_000
_SPELLINGS = [
    f"{dot}bug{joint}hunter.{ending}"
    for dot in ("", ".")
    for joint in ("-", "_", "")
    for ending in ("yaml", "yml")
]
_STEM = r"\.?bug[-_]?hunter(?:rc|[._-]config)?"
# Meant as the config, but in a form or a place that is not read.
_MISTAKES = re.compile(
    rf"{_STEM}\.(?:toml|ini|cfg|conf|ya?ml(?:\.txt)?)|\.bug[-_]?hunter(?:rc|(?:rc)?\.json)"
    rf"|\.(?:github|config)/{_STEM}\.ya?ml|\.bug-hunter/(?:config|{_STEM})\.ya?ml",
    re.IGNORECASE,
)
_FOLDERS = ("", ".github/", ".config/", ".bug-hunter/")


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


def is_config(path: str) -> bool:
    return path.lower() in _SPELLINGS


def config_path(root: Path) -> Path:
    """The project's config, however it is spelled; without one, where it would be."""
    return root / _only(_config_names(root))


def load_config(
    root: Path | None, read: Callable[[str], bytes | None] | None = None, also: Iterable[str] = ()
) -> Config:
    """`read` gives another version of the project, which may `also` have files that are gone."""
    names = {*(_config_names(root) if root else _SPELLINGS), *filter(is_config, also)}
    read = read or (lambda name: read_inside(root, name) if root else None)
    texts = {name: read(name) for name in names}
    for name in names:
        if root and texts[name] is None and (root / name).is_symlink():
            raise InputError(f"{name} is a symbolic link", remedy="Put the file itself there.")
    # A file that is renamed only in letter case is read under both names.
    name = _only({n.lower(): n for n in sorted(names) if texts[n] is not None}.values())
    return parse_config(texts.get(name), name)


def _config_names(root: Path) -> list[str]:
    folders = (folder for folder in _FOLDERS if (root / folder).is_dir())
    names = [folder + name for folder in folders for name in os.listdir(root / folder)]  # noqa: PTH208
    found = list(filter(is_config, names))
    if not found and (mistake := next(filter(_MISTAKES.fullmatch, sorted(names)), None)):
        raise InputError(
            f"{mistake} looks like a config, but is not read",
            remedy=f"Put the settings in {CONFIG_NAME}, at the top of the repository.",
        )
    return found


def _only(names: Iterable[str]) -> str:
    first, *others = sorted(names) or [CONFIG_NAME]
    if others:
        raise InputError(
            f"there is more than one config: {', '.join([first, *others])}",
            remedy=f"Keep only {CONFIG_NAME}.",
        )
    return first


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
