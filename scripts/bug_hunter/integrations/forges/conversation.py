"""Reading a pull request: the findings that we posted, and what writers answered."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from bug_hunter.core.clock import seconds_of
from bug_hunter.core.digests import digest
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, write_text
from bug_hunter.core.state import cache_dir
from bug_hunter.feedback.decisions import Ruling, Status, fix_of, ruling
from bug_hunter.feedback.tracking import as_open
from bug_hunter.integrations.forges.api import optional
from bug_hunter.integrations.forges.forge import Comment, Forge, Thread
from bug_hunter.integrations.forges.markers import Post, is_marked, posts_in
from bug_hunter.integrations.forges.reply_commands import commands_in, reason_of, status_of
from bug_hunter.reviewers.models.open_findings import OpenFinding

_WITHDRAWN = "the pull request, where its dismissal was deleted"


class Accounts:
    """Which account is ours, and who has write access."""

    def __init__(self, forge: Forge, root: Path | None) -> None:
        self._forge, self._root = forge, root
        self.may_write, self._identity = cache(self._ask_access), cache(forge.identity)
        self.unknown: set[str] = set()  # authors whose access the forge refused to state

    def ours(self, authors: Sequence[str]) -> str | None:
        """Our account, given the authors of the comments with a marker, oldest first.

        If the forge does not name it, an app or a writer is trusted but never an outsider: the
        project chose its apps, and a writer can dismiss any finding anyway.
        """
        if not authors:
            return None
        if identity := self._identity():
            return identity
        if (last := self._last_used()) in authors:
            return last
        trusted = (each for each in authors if self._forge.is_app(each) or self.may_write(each))
        return next(trusted, None)

    def remember(self, account: str | None) -> None:
        with suppress(InputError):  # it is a cache, and the comment has been posted
            if account and self._cache_file:
                write_text(self._cache_file, account)

    def _last_used(self) -> str | None:
        with suppress(InputError):
            return read_text(self._cache_file) if self._cache_file else None
        return None

    @cached_property
    def _cache_file(self) -> Path | None:
        server = digest(self._forge.api.url, 16)
        return self._root and cache_dir(self._root) / f"account-{server}"

    def _ask_access(self, author: str) -> bool:
        with optional("An answer does not count, as its author's access is unknown"):
            return self._forge.may_write(author)
        self.unknown.add(author)
        return False


@dataclass
class PostedFinding:
    """A finding that we posted, in its own thread or else in the summary."""

    post: Post
    thread: Thread | None = None
    answer: Ruling | None = None

    @property
    def is_dismissed(self) -> bool:
        return self.answer is not None and self.answer["status"] == "rejected"

    @property
    def decision(self) -> Ruling | None:
        if (fixed := self.post.get("fixed")) and not self.is_dismissed:
            return fix_of(self.post["finding"], fixed["timestamp"])
        return self.answer


class Conversation:
    def __init__(self, forge: Forge, accounts: Accounts) -> None:
        self._forge, self.accounts = forge, accounts
        self.summary: Thread | None = None
        self.findings: list[PostedFinding] = []
        self._unread_reactions: set[int] = set()  # ids of comments
        self._has_unknown_author = False
        threads = list(forge.threads())
        marked = [thread for thread in threads if is_marked(thread.first.body)]
        our_account = self.accounts.ours([thread.first.author for thread in marked])
        for thread in marked:
            if thread.first.author == our_account:
                self._add_findings_of(thread)
        self._read_answers(threads)

    @property
    def decisions(self) -> list[Ruling]:
        return [decision for posted in self.findings if (decision := posted.decision)]

    @property
    def is_fully_read(self) -> bool:
        return not (self._unread_reactions or self._has_unknown_author)

    @property
    def open_findings(self) -> list[OpenFinding]:
        posts = (posted.post for posted in self.findings if not posted.is_dismissed)
        found = (as_open(p["finding"], p.get("claim"), was_fixed="fixed" in p) for p in posts)
        return list(filter(None, found))

    def _add_findings_of(self, thread: Thread) -> None:
        if thread.is_inline:
            posts = posts_in(thread.first.body, "finding") or []
            self.findings += [PostedFinding(post, thread) for post in posts]
        elif not self.summary and (listed := posts_in(thread.first.body, "summary")) is not None:
            self.summary = thread
            self.findings += map(PostedFinding, listed)

    def _read_answers(self, threads: list[Thread]) -> None:
        comments = (each for thread in threads for each in (thread.first, *thread.replies))
        # Skip our comments, under any account: the code that they quote may look like a command.
        commands = commands_in(each for each in comments if not is_marked(each.body))
        for posted in self.findings:
            answers = [*commands[posted.post["id"]], *self._replies(posted.thread)]
            answers.sort(key=lambda each: seconds_of(each[1].timestamp or "") or math.inf)
            by_writers = (a for a in reversed(answers) if self.accounts.may_write(a[1].author))
            if latest := next(by_writers, None):
                status, comment = latest
                finding = posted.post["finding"]
                posted.answer = ruling(finding, status, reason_of(comment), comment.timestamp or "")
            elif posted.post.get("dismissed") and self._is_unanswered(posted, answers):
                # The dismissal was deleted, and a cached memory must learn of that.
                posted.answer = ruling(posted.post["finding"], "accepted", _WITHDRAWN)
            self._has_unknown_author |= any(c.author in self.accounts.unknown for _, c in answers)

    def _is_unanswered(self, posted: PostedFinding, answers: list[tuple[Status, Comment]]) -> bool:
        """False if an answer may exist that we could not read or attribute."""
        is_hidden = posted.thread is not None and posted.thread.first.id in self._unread_reactions
        return not is_hidden and self.accounts.unknown.isdisjoint(c.author for _, c in answers)

    def _replies(self, thread: Thread | None) -> Iterator[tuple[Status, Comment]]:
        if thread is None:
            return
        reactions: list[Comment] = []
        if thread.may_have_reactions:
            self._unread_reactions.add(thread.first.id)
            with optional("Reactions could not be read"):
                reactions += self._forge.reactions(thread)
                self._unread_reactions.remove(thread.first.id)
        for comment in (*reactions, *thread.replies):
            if status := status_of(comment.body):
                yield status, comment
