"""What publishing needs of a forge. A new one implements `Forge` and gets a row in `FORGES`."""

import os
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple, Protocol

from bug_hunter.integrations.forges.api import Api

# Parts of the regular expression for the address of a pull request's page.
SERVER = r"(?P<scheme>https?)://(?P<host>[^/@?#\s]+)"
NUMBER_AND_REST = r"/(?P<number>\d{1,9})(?:[/?#].*)?"
MOST_LISTED = 100  # of the requests that were updated last


class Target(NamedTuple):
    """The pull request that a command is about."""

    kind: type["Forge"]
    api_url: str
    project: str
    number: int | None  # None in the job of a push
    commit: str = ""  # the head that the CI job runs for, if it says
    is_outsider: bool = False  # a fork or Dependabot, whose job gets no token that writes
    is_queued: bool = False  # in a merge queue or train, whose commit need not hold the head


class Merged(NamedTuple):
    number: int
    updated: str
    commit: str  # on the branch that it was merged into


def job_variable(name: str) -> str:
    return os.environ.get(name, "").strip()


class Comment(NamedTuple):
    id: int
    author: str  # the account, in the form that `identity` and `may_write` use
    name: str  # the user name, for display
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
    """One pull request on a forge. Its methods raise the errors of `core.http`."""

    title: ClassVar[str]  # the name of its CI service
    page_example: ClassVar[str]
    token_variables: ClassVar[tuple[str, ...]]
    permission_remedy: ClassVar[str]
    longest_body: ClassVar[int]
    api: Api

    def __init__(self, target: Target, token: str, *, dry_run: bool) -> None: ...

    @classmethod
    def target_of_page(cls, page: str) -> Target | None:
        """None unless `page` is the address of a pull request on this kind of forge."""

    @classmethod
    def target_of_job(cls) -> Target | None:
        """None unless this process runs in the forge's CI."""

    def merged(self) -> Iterable[Merged]:
        """Merged requests, the last to be updated first. It needs no `target.number`."""

    def target_branch(self) -> str: ...

    def head(self) -> str: ...

    def identity(self) -> str | None:
        """The token's account, if the forge tells."""

    def is_app(self, author: str) -> bool:
        """Whether the account belongs to an app that the project installed."""

    def may_write(self, author: str) -> bool:
        """The forge may refuse to answer for somebody outside the project."""

    def files(self) -> Iterable[PullFile]: ...

    def threads(self) -> Iterable[Thread]: ...

    def reactions(self, thread: Thread) -> Iterable[Comment]:
        """The reactions to the thread's first comment. Each has its emoji's name as its body."""

    def suggestion_label(self, anchor: Anchor) -> str: ...

    def post_review(self, head: str, drafts: Sequence[Draft]) -> list[Draft]:
        """Returns the drafts whose position the forge refused."""

    def post_summary(self, body: str) -> str | None:
        """Returns the account that it appeared under."""

    def edit(self, thread: Thread, body: str) -> None: ...

    def set_resolved(self, thread: Thread, resolved: bool) -> None: ...
