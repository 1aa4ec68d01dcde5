"""Finding and reading the optional `bug-hunter.yaml` of a repository.

The file is parsed once, into a `ConfigFile`. Reviews take their section of it as a `Config`, and
`fix.config` builds on the other keys.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import decode, read_regular_file

CONFIG_NAME = "bug-hunter.yaml"
MAX_YAML_VALUES = 100_000
_SPELLINGS = [
    f"{dot}bug{joint}hunter.{ending}"
    for dot in ("", ".")
    for joint in ("-", "_", "")
    for ending in ("yaml", "yml")
]
_STEM = r"\.?bug[-_]?hunter(?:rc|[._-]config)?"
# Files that are probably meant as the config, but have a name or a place that is not read.
_MISTAKES = re.compile(
    rf"{_STEM}\.(?:toml|ini|cfg|conf|ya?ml(?:\.txt)?)|\.bug[-_]?hunter(?:rc|(?:rc)?\.json)"
    rf"|\.(?:github|config)/{_STEM}\.ya?ml|\.bug-hunter/(?:config|{_STEM})\.ya?ml",
    re.IGNORECASE,
)
_FOLDERS = ("", ".github/", ".config/", ".bug-hunter/")

Values = dict[str, Any]


@dataclass(frozen=True)
class Config:
    """The settings of a review. schemas/config.json describes each key."""

    threshold: float = 0.6
    fail_on_severity: str = "none"
    skip: Sequence[str] = ()
    review: Sequence[str] = ()
    rules: Sequence[str] = ()
    disable_rules: Sequence[str] = ()
    test_command: str | None = None
    linters: Sequence[str | Mapping[str, Any]] = ()
    models: Mapping[str, Any] = field(default_factory=dict)
    source: bytes = field(default=b"", compare=False)  # the bytes that an approval covers


_REVIEW_KEYS = {each.name for each in fields(Config)} - {"source"}


class ConfigFile(NamedTuple):
    name: str
    source: bytes
    values: Values  # parsed, but not yet checked

    def review_section(self) -> Config:
        values = dict(self.values)
        if isinstance(severity := values.get("fail_on_severity"), str):
            values["fail_on_severity"] = severity.lower()
        if isinstance(linters := values.get("linters"), list):
            values["linters"] = list(map(normalise_keys, linters))
        if values:  # without a config, a review need not import jsonschema
            schemas.require(values, "config", self.name)
        chosen = {key: values[key] for key in values.keys() & _REVIEW_KEYS}
        return Config(**chosen, source=self.source)

    def fix_section(self) -> Values:
        """Unknown keys stay in it, so that they are reported with its other mistakes."""
        review_only = _REVIEW_KEYS - {"test_command"}
        return {key: value for key, value in self.values.items() if key not in review_only}


def is_config(path: str) -> bool:
    return path.lower() in _SPELLINGS


def config_path(root: Path) -> Path:
    """The path of the project's config in any accepted spelling, or where to create one."""
    return root / _single_name(_config_names(root))


def load_config(
    root: Path | None, read: Callable[[str], bytes | None] | None = None, also: Iterable[str] = ()
) -> Config:
    return find_config(root, read, also).review_section()


def find_config(
    root: Path | None, read: Callable[[str], bytes | None] | None = None, also: Iterable[str] = ()
) -> ConfigFile:
    """The project's config, which is empty if it has none.

    `read` reads another version of the project. `also` names files that only that version may have.
    """
    names = {*(_config_names(root) if root else _SPELLINGS), *filter(is_config, also)}
    read = read or (lambda name: read_regular_file(root, name) if root else None)
    texts = {name: read(name) for name in names}
    for name in names:
        if root and texts[name] is None and (root / name).is_symlink():
            raise InputError(f"{name} is a symbolic link", remedy="Put the file itself there.")
    # A file that is renamed only in letter case is read under both names.
    name = _single_name({n.lower(): n for n in sorted(names) if texts[n] is not None}.values())
    return parse_config(texts.get(name) or b"", name)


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


def _single_name(names: Iterable[str]) -> str:
    first, *others = sorted(names) or [CONFIG_NAME]
    if others:
        raise InputError(
            f"there is more than one config: {', '.join([first, *others])}",
            remedy=f"Keep only {CONFIG_NAME}.",
        )
    return first


def parse_config(data: bytes, name: str = CONFIG_NAME) -> ConfigFile:
    values = (data and parse_yaml(data, name)) or {}
    if not isinstance(values, dict):
        raise InputError(f"{name} must hold keys and values, such as `threshold: 0.7`")
    return ConfigFile(name, data, normalise_keys(values))


def normalise_keys(values: Any) -> Any:
    """Accept any letter case and hyphens in a mapping's keys, and drop those without a value."""
    if not isinstance(values, dict):
        return values
    return {
        str(key).lower().replace("-", "_"): value
        for key, value in values.items()
        if value is not None
    }


def section(values: Values, key: str) -> Values:
    """The mapping under `key`, normalised. It is empty if there is no such mapping."""
    found = normalise_keys(values.get(key))
    return found if isinstance(found, dict) else {}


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
