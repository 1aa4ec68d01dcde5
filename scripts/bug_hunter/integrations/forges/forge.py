"""What publishing needs of a forge."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from bug_hunter.integrations.forges.api import Api


class Comment(NamedTuple):
    id: int
    author: str  # as `identity` and `may_write` name people
    name: str  # as people know them
    body: str
    timestamp: str | None


class Thread(NamedTuple):
    first: Comment
    replies: list[Comment]
    is_inline: bool
    may_have_reactions: bool = True
    id: str = ""


class PullFile(NamedTuple):
    path: str
    old_path: str
    patch: str  # hunks without a header; empty if the forge leaves them out


class Anchor(NamedTuple):
    """Lines of the new file, all in one hunk."""

    file: PullFile
    line: int
    end_line: int
    old_line: int | None  # of `line`, if the change left it as it was


class Draft(NamedTuple):
    anchor: Anchor
    body: str


class Forge(Protocol):
    """One pull request. Failures are raised as `IncompleteError`."""

    api: Api
    longest_body: int

    def head(self) -> str: ...

    def identity(self) -> str | None:
        """The token's account, if the forge tells."""

    def may_write(self, author: str) -> bool:
        """May be refused for somebody who has nothing to do with the project."""

    def files(self) -> Iterable[PullFile]: ...

    def threads(self) -> Iterable[Thread]: ...

    def reactions(self, thread: Thread) -> Iterable[Comment]:
        """Each with its emoji's name for a body."""

    def suggestion_label(self, anchor: Anchor) -> str: ...

    def post_review(self, head: str, drafts: Sequence[Draft]) -> list[Draft]:
        """Returns those whose place the forge would not take."""

    def post_summary(self, body: str) -> str | None:
        """Returns the account that it appeared under."""

    def edit(self, thread: Thread, body: str) -> None: ...

    def set_resolved(self, thread: Thread, resolved: bool) -> None: ...
