"""An issue, and building one from the fields and headings that its source uses."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError
from bug_hunter.redaction.scrub import scrubbed, without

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
_HEADING = re.compile(
    r"^(?:(?:#{1,6}|h[1-6]\.) +([^\n]{1,80})|\*{1,2}([^*\n]{1,80})\*{1,2}:?|([\w ]{1,30}):)[ \t]*$",
    re.MULTILINE,
)
_STEP_MARK = re.compile(r"^[ \t]*(?:\d+[.)]|[-*#])[ \t]+", re.MULTILINE)
_REPORT_FIELDS = ("reproduction_steps", "expected", "actual")


class IssueNotFoundError(InputError):
    """The source answered, and has no such issue."""


@dataclass(frozen=True)
class Attachment:
    type: str = "file"  # or screenshot
    path: str = ""
    description: str = ""
    skipped: str = ""  # why it was not copied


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
        """The inverse of `to_json`."""
        values = _declared_fields(cls, data)
        attached = values.get("attachments", ())
        values["attachments"] = [
            Attachment(**_declared_fields(Attachment, each)) for each in attached
        ]
        for key in values.keys() & {"attachments", "comments", "reproduction_steps"}:
            values[key] = tuple(values[key])
        return cls(**values)


def _declared_fields(kind: type[Issue | Attachment], data: Mapping[str, Any]) -> dict[str, Any]:
    return {each.name: data[each.name] for each in fields(kind) if each.name in data}


def normal_heading(heading: object) -> str:
    """A heading without case, spaces or punctuation, for comparing."""
    return re.sub(r"[\W_]+", "", str(heading)).casefold()


def field_columns(headings: list[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    """The columns of each field, by the configured heading, or else its name or an alias."""
    present = list(map(normal_heading, headings))
    columns = {}
    for field, aliases in _ALIASES.items():
        # In Jira's export `Issue id` is an internal number, and `Issue key` is what people use.
        usual = ["issue key", field, *aliases] if field == "issue_id" else [field, *aliases]
        names = [named[field]] if field in named else usual
        if name := next(
            (name for name in map(normal_heading, names) if name and name in present), None
        ):
            columns[field] = [index for index, each in enumerate(present) if each == name]
    return columns


def named_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    """The values of `record` that are fields of an issue, under our names for them."""
    values = list(record.values())
    return {field: values[at[0]] for field, at in field_columns(list(record), {}).items()}


def report_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """The steps, expected result and actual result among `fields`, under any alias."""
    named = named_fields({name: value for name, value in fields.items() if value})
    return {key: named[key] for key in _REPORT_FIELDS if key in named}


def sections(text: str) -> dict[str, Any]:
    """The steps, expected result and actual result, where a bug report has such headings."""
    parts = _HEADING.split(text.replace("\r\n", "\n"))[1:]  # three title groups, then the body
    titled = {
        "".join(filter(None, parts[at : at + 3])): parts[at + 3].strip()
        for at in range(0, len(parts), 4)
    }
    found = report_fields(
        {title: body for title, body in titled.items() if body != "_No response_"}
    )
    if "reproduction_steps" in found:
        found["reproduction_steps"] = _STEP_MARK.sub("", found["reproduction_steps"])
    return found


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
    """A list stays as it is, and a text is split into lines."""
    if isinstance(value, dict):
        return [value]
    return value if isinstance(value, list) else as_text(value).split("\n")


def issue_from_fields(
    values: Mapping[str, Any], name: str, credentials: Sequence[str] = ()
) -> Issue:
    """A redacted issue without attachments. `name` names the source in errors."""
    if len(as_text(dict(values))) > MAX_ISSUE_CHARACTERS:
        raise InputError(f"{name} is over the limit of {MAX_ISSUE_CHARACTERS:,} characters")
    clean = partial(scrubbed, credentials=credentials)
    texts = ("summary", "module", "description", "expected", "actual")
    data: dict[str, Any] = {key: clean(as_text(values.get(key))) for key in texts}
    # An id may look like a secret, but must stay as it is unless it is one of ours.
    (data["issue_id"],) = without((), [plain_id(values.get("issue_id"))], credentials)
    steps, comments = values.get("reproduction_steps"), values.get("comments")
    # Redact before splitting, because a private key spans several lines.
    steps = steps if isinstance(steps, list) else clean(as_text(steps))
    data["reproduction_steps"] = clean(_texts(as_list(steps)))
    data["comments"] = clean(_texts(comments if isinstance(comments, list) else [comments]))
    if missing := [key for key in ("issue_id", "summary") if not data[key]]:
        raise InputError(f"{name} has no {' and no '.join(missing)}")
    schemas.require(data, "issue", name)
    return Issue.from_json(data)


def _texts(items: list[Any]) -> list[str]:
    return list(filter(None, map(as_text, items)))
