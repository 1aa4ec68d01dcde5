"""An issue, from fields as any source has them."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError
from bug_hunter.redaction import redact_text

MAX_ISSUE_CHARACTERS = 2_000_000
_ALIASES = {
    "issue_id": ("id", "key", "issue no", "issue number", "bug id", "ticket id", "ticket"),
    "summary": ("title", "subject", "issue title"),
    "module": ("component", "components", "area"),
    "description": ("desc", "body", "details"),
    "reproduction_steps": ("steps", "steps to reproduce", "repro steps", "to reproduce"),
    "expected": ("expected result", "expected behavior", "expected behaviour"),
    "actual": ("actual result", "actual behavior", "actual behaviour"),
    "attachments": ("attachment", "screenshot", "screenshots"),
    "comments": ("comment", "notes"),
    "status": ("state",),
}
_CLOSED = {"done", "closed", "fixed", "resolved", "完成", "已關閉"}
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0{1,2}")  # as a spreadsheet shows 12


class IssueNotFoundError(InputError):
    """The source answered, and has no such issue."""


@dataclass(frozen=True)
class Attachment:
    type: str = "file"  # or screenshot
    path: str = ""
    description: str = ""
    skipped: str = ""  # why there is no path


@dataclass(frozen=True)
class Issue:
    issue_id: str
    summary: str
    module: str = ""
    description: str = ""
    reproduction_steps: tuple[str, ...] = ()
    expected: str = ""
    actual: str = ""
    attachments: tuple[Attachment, ...] = ()
    comments: tuple[str, ...] = ()

    @property
    def files(self) -> list[Path]:
        return [Path(each.path) for each in self.attachments if each.path]

    @property
    def images(self) -> list[Path]:
        return [Path(each.path) for each in self.attachments if each.type == "screenshot"]

    def to_json(self) -> dict[str, Any]:
        return {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in asdict(self).items()
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Issue":
        """What `to_json` gave."""
        values = _known(cls, data)
        attached = values.get("attachments", ())
        values["attachments"] = [Attachment(**_known(Attachment, each)) for each in attached]
        for key in values.keys() & {"attachments", "comments", "reproduction_steps"}:
            values[key] = tuple(values[key])
        return cls(**values)


def _known(kind: type[Issue | Attachment], data: Mapping[str, Any]) -> dict[str, Any]:
    return {each.name: data[each.name] for each in fields(kind) if each.name in data}


def squeezed(heading: object) -> str:
    return re.sub(r"[\W_]+", "", str(heading)).casefold()


def field_columns(headings: list[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    """Where each field is. The name that the user gave wins, then its own, then another."""
    have = list(map(squeezed, headings))
    columns = {}
    for field, aliases in _ALIASES.items():
        # Jira's export has both: its `Issue id` is a number that nobody sees.
        usual = ["issue key", field, *aliases] if field == "issue_id" else [field, *aliases]
        names = [named[field]] if field in named else usual
        if name := next((name for name in map(squeezed, names) if name and name in have), None):
            columns[field] = [index for index, each in enumerate(have) if each == name]
    return columns


def named_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    values = list(record.values())
    return {field: values[at[0]] for field, at in field_columns(list(record), {}).items()}


def plain_id(value: object) -> str:
    text = as_text(value).strip("\u200b\ufeff").removeprefix("'")
    return found[1] if (found := _WHOLE_NUMBER.fullmatch(text)) else text


def is_open(values: Mapping[str, Any]) -> bool:
    return as_text(values.get("status")).casefold() not in _CLOSED


def as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    if isinstance(value, dict):
        return "\n".join(f"{key}: {as_text(each)}" for key, each in value.items())
    return "" if value is None else re.sub(r"\r\n?", "\n", str(value)).replace("\0", "").strip()


def as_list(value: object) -> list[Any]:
    """A list as it is; a cell, line by line."""
    if isinstance(value, dict):
        return [value]
    return value if isinstance(value, list) else as_text(value).split("\n")


def issue_from_fields(values: Mapping[str, Any], name: str) -> Issue:
    """Redacted, and without attachments. `name` says where the fields are from."""
    if len(as_text(dict(values))) > MAX_ISSUE_CHARACTERS:
        raise InputError(f"{name} is over the limit of {MAX_ISSUE_CHARACTERS:,} characters")
    texts = ("summary", "module", "description", "expected", "actual")
    comments = values.get("comments")
    data: dict[str, Any] = {key: redact_text(as_text(values.get(key))) for key in texts}
    data["issue_id"] = plain_id(values.get("issue_id"))
    # As one text: a key block would not be recognised line by line.
    steps = values.get("reproduction_steps")
    steps = steps if isinstance(steps, list) else redact_text(as_text(steps))
    data["reproduction_steps"] = _redacted(as_list(steps))
    data["comments"] = _redacted(comments if isinstance(comments, list) else [comments])
    if missing := [key for key in ("issue_id", "summary") if not data[key]]:
        raise InputError(f"{name} has no {' and no '.join(missing)}")
    schemas.require(data, "issue", name)
    return Issue.from_json(data)


def _redacted(items: list[Any]) -> list[str]:
    return [redact_text(text) for text in map(as_text, items) if text]
