"""The protocol of an issue source. A new one implements `Source` and gets a row in `SOURCES`."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from bug_hunter.core.errors import InputError
from bug_hunter.fix.sources.issue import as_text, is_open, normal_heading


class AttachmentLink(NamedTuple):
    name: str
    read: Callable[[], bytes]  # raises BugHunterError, with the reason why it cannot be read
    description: str = ""


class RawIssue(NamedTuple):
    """An issue as its source gave it, not yet checked or redacted."""

    place: str  # names the issue in errors
    fields: Mapping[str, Any]
    attached: Sequence[AttachmentLink] = ()


class Source(Protocol):
    def fetch(self, issue_id: str) -> RawIssue:
        """Raises IssueNotFoundError."""

    def search(self, query: str) -> list[str]:
        """The ids that match, in the source's order. An empty query means all open issues."""


def search_filter(query: str, columns: Iterable[str]) -> Callable[[Mapping[str, Any]], bool]:
    """A filter that needs each word and `column=value`. Closed issues match only by `status=`."""
    try:
        terms = [term.casefold().partition("=") for term in shlex.split(query)]
    except ValueError as error:
        raise InputError(f"cannot read the search {query!r}: {error}") from error
    words = [word for word, equals, _ in terms if not equals]
    wanted = {normal_heading(column): value for column, equals, value in terms if equals}
    if unknown := wanted.keys() - map(normal_heading, columns):
        raise InputError(f"the search names {', '.join(sorted(unknown))}, which no issue has")

    def matches(fields: Mapping[str, Any]) -> bool:
        cells = {normal_heading(key): as_text(value).casefold() for key, value in fields.items()}
        return (
            ("status" in wanted or is_open(fields))
            and all(cells.get(column) == value for column, value in wanted.items())
            and all(any(word in cell for cell in cells.values()) for word in words)
        )

    return matches
