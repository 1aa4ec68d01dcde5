"""What an issue source does. A new one needs this, and a row in `SOURCES`."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from bug_hunter.core.errors import InputError
from bug_hunter.fix.sources.issue import as_text, is_open, squeezed


class Attached(NamedTuple):
    name: str
    read: Callable[[], bytes]  # raises BugHunterError, saying why it cannot be had
    description: str = ""


class Record(NamedTuple):
    """An issue as it came: not yet checked or redacted."""

    place: str  # for messages
    fields: Mapping[str, Any]
    attached: Sequence[Attached] = ()


class Source(Protocol):
    def fetch(self, issue_id: str) -> Record:
        """Raises IssueNotFoundError."""

    def search(self, query: str) -> list[str]:
        """The ids that match, in the source's order. An empty query means all open issues."""


def matcher(query: str, columns: Iterable[str]) -> Callable[[Mapping[str, Any]], bool]:
    """`column=value` and plain words must all match. Closed issues need a `status=`."""
    try:
        terms = [term.casefold().partition("=") for term in shlex.split(query)]
    except ValueError as error:
        raise InputError(f"cannot read the search {query!r}: {error}") from error
    words = [word for word, equals, _ in terms if not equals]
    wanted = {squeezed(column): value for column, equals, value in terms if equals}
    if unknown := wanted.keys() - map(squeezed, columns):
        raise InputError(f"the search names {', '.join(sorted(unknown))}, which no issue has")

    def matches(fields: Mapping[str, Any]) -> bool:
        cells = {squeezed(key): as_text(value).casefold() for key, value in fields.items()}
        return (
            ("status" in wanted or is_open(fields))
            and all(cells.get(column) == value for column, value in wanted.items())
            and all(any(word in cell for cell in cells.values()) for word in words)
        )

    return matches
