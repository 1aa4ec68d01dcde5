"""What we have said on a pull request, and what people with write access answered."""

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
from bug_hunter.feedback.decisions import RESOLVED, Ruling, Status, ruling
from bug_hunter.feedback.tracking import as_open
from bug_hunter.integrations.forges.api import optional
from bug_hunter.integrations.forges.forge import Comment, Forge, Thread
from bug_hunter.integrations.forges.markers import Post, is_marked, posts_in
from bug_hunter.integrations.forges.reply_commands import commands_in, reason_of, status_of
from bug_hunter.reviewers.models.open_findings import OpenFinding


class Accounts:
    def __init__(self, forge: Forge, root: Path | None) -> None:
        self._forge, self._root = forge, root
        self.may_write = cache(self._ask_access)
        self.unknown: set[str] = set()  # authors whose access the forge would not tell

    def ours(self, claimants: Sequence[str]) -> str | None:
        """Among the authors of marked comments, oldest first.

        If the forge does not tell, it is never an outsider: a project chooses its apps, and a
        writer can dismiss any finding as it is.
        """
        if not claimants:
            return None
        if identity := self._forge.identity():
            return identity
        if (last := self._last_used()) in claimants:
            return last
        trusted = (each for each in claimants if self._forge.is_app(each) or self.may_write(each))
        return next(trusted, None)

    def remember(self, account: str | None) -> None:
        with suppress(InputError):  # it is a cache, and the comment has been posted
            if account and self._note:
                write_text(self._note, account)

    def _last_used(self) -> str | None:
        with suppress(InputError):
            return read_text(self._note) if self._note else None
        return None

    @cached_property
    def _note(self) -> Path | None:
        server = digest(self._forge.api.url, 16)
        return self._root and cache_dir(self._root) / f"account-{server}"

    def _ask_access(self, author: str) -> bool:
        with optional("An answer does not count, as its author's access is unknown"):
            return self._forge.may_write(author)
        self.unknown.add(author)
        return False


_WITHDRAWN = "the pull request, where its dismissal was deleted"


@dataclass
class Topic:
    """A finding that was published: in a thread of its own, or else in the summary."""

    post: Post
    thread: Thread | None = None
    answer: Ruling | None = None

    @property
    def is_dismissed(self) -> bool:
        return self.answer is not None and self.answer["status"] == "rejected"

    @property
    def decision(self) -> Ruling | None:
        if (fixed := self.post.get("fixed")) and not self.is_dismissed:
            return ruling(self.post["finding"], "accepted", RESOLVED, fixed["timestamp"])
        return self.answer


class Conversation:
    def __init__(self, forge: Forge, root: Path | None) -> None:
        self._forge, self.accounts = forge, Accounts(forge, root)
        self.summary: Thread | None = None
        self.topics: list[Topic] = []
        self._unread_reactions: set[int] = set()  # of these comments
        threads = list(forge.threads())
        marked = [thread for thread in threads if is_marked(thread.first.body)]
        we = self.accounts.ours([thread.first.author for thread in marked])
        for thread in marked:
            if thread.first.author == we:
                self._take(thread)
        self._read_answers(threads)

    @property
    def decisions(self) -> list[Ruling]:
        return [decision for topic in self.topics if (decision := topic.decision)]

    @property
    def open_findings(self) -> list[OpenFinding]:
        posts = (topic.post for topic in self.topics if not topic.is_dismissed)
        found = (as_open(p["finding"], p.get("claim"), was_fixed="fixed" in p) for p in posts)
        return list(filter(None, found))

    def _take(self, thread: Thread) -> None:
        if thread.is_inline:
            posts = posts_in(thread.first.body, "finding") or []
            self.topics += [Topic(post, thread) for post in posts]
        elif not self.summary and (listed := posts_in(thread.first.body, "summary")) is not None:
            self.summary = thread
            self.topics += map(Topic, listed)

    def _read_answers(self, threads: list[Thread]) -> None:
        said = (each for thread in threads for each in (thread.first, *thread.replies))
        # A review quotes code, which may spell a command, under whichever account it was posted.
        commands = commands_in(each for each in said if not is_marked(each.body))
        for topic in self.topics:
            words = [*commands[topic.post["id"]], *self._replies(topic.thread)]
            words.sort(key=lambda word: seconds_of(word[1].timestamp or "") or math.inf)
            heard = (word for word in reversed(words) if self.accounts.may_write(word[1].author))
            if last := next(heard, None):
                status, comment = last
                finding = topic.post["finding"]
                topic.answer = ruling(finding, status, reason_of(comment), comment.timestamp or "")
            elif topic.post.get("dismissed") and self._is_unanswered(topic, words):
                # A cached memory would go on dismissing it.
                topic.answer = ruling(topic.post["finding"], "accepted", _WITHDRAWN)

    def _is_unanswered(self, topic: Topic, words: list[tuple[Status, Comment]]) -> bool:
        """An answer that could not be read was not deleted."""
        is_hidden = topic.thread is not None and topic.thread.first.id in self._unread_reactions
        return not is_hidden and self.accounts.unknown.isdisjoint(c.author for _, c in words)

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
