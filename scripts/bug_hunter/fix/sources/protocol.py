"""What an issue source does. A new one needs this, and a row in `SOURCES`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol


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
