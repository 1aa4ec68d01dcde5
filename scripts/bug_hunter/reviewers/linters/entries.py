"""The `linters` of a config, and the checkers that need only be named."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bug_hunter.core.config import CONFIG_NAME
from bug_hunter.core.contracts import Severity
from bug_hunter.core.errors import InputError
from bug_hunter.languages import suffixes_of

FILES = "{files}"


class Linter(NamedTuple):
    name: str
    command: str
    paths: Sequence[str] = ()  # it runs if one of these changes; empty means any file
    settings: Sequence[str] = ()  # its own config files, which CI mode takes from the base
    folder: str = ""
    timeout: float = 600.0
    severity: Severity | None = None  # of all that it reports
    fatal_status: int | None = None  # from this one up, it has not checked everything


_PYTHON = ("*.py", "*.pyi")
_SCRIPTS = tuple(f"*{suffix}" for suffix in suffixes_of("javascript"))
_READY = (
    Linter(
        "mypy",
        f"mypy --no-pretty --no-error-summary {FILES}",
        _PYTHON,
        ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"),
        fatal_status=2,
    ),
    Linter(
        "pyright",
        f"pyright {FILES}",
        _PYTHON,
        ("pyrightconfig.json", "pyproject.toml"),
        fatal_status=2,
    ),
    Linter("tsc", "tsc --noEmit --pretty false", _SCRIPTS, ("tsconfig*.json",), fatal_status=3),
    Linter(
        "eslint",
        f"eslint --no-color {FILES}",
        _SCRIPTS,
        ("eslint.config.*", ".eslintrc*", ".eslintignore", "eslint-suppressions.json"),
        fatal_status=2,
    ),
    Linter("go vet", "go vet ./...", ("*.go",), fatal_status=2),
    Linter(
        "clippy",
        "cargo clippy --quiet --all-targets --message-format=short",
        ("*.rs",),
        ("clippy.toml", ".clippy.toml", ".cargo/config.toml"),
    ),
    Linter(
        "shellcheck",
        f"shellcheck --format=gcc {FILES}",
        ("*.sh", "*.bash"),
        (".shellcheckrc", "shellcheckrc"),
        fatal_status=2,
    ),
    Linter(
        "actionlint",
        f"actionlint -oneline -no-color {FILES}",
        (".github/workflows/*.yml", ".github/workflows/*.yaml"),
        (".github/actionlint.y*ml",),
        fatal_status=2,
    ),
)


def linters_of(entries: Sequence[str | Mapping[str, Any]]) -> list[Linter]:
    """An entry with a ready one's name overrides what it gives."""
    ready, linters = {_key(each.name): each for each in _READY}, []
    for entry in entries:
        values: dict[str, Any] = {"name": entry} if isinstance(entry, str) else dict(entry)
        name = values.pop("name").strip()
        if not (known := ready.get(_key(name))) and "command" not in values:
            raise InputError(
                f"{CONFIG_NAME}: the linter {name!r} needs a `command`",
                remedy=f"These need none: {', '.join(each.name for each in _READY)}.",
            )
        if "command" in values:  # another program may exit differently
            values["fatal_status"] = None
        linters.append((known or Linter(name, ""))._replace(**values))
    return linters


def _key(name: str) -> str:
    """`go vet`, `go-vet` and `govet` are one."""
    return "".join(filter(str.isalnum, name.lower())).removeprefix("cargo")
