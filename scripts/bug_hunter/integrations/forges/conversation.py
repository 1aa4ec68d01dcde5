"""What we have said on a pull request, and what people with write access answered."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from bug_hunter.core.redaction import redact_text
from bug_hunter.integrations.forges.forge import Comment, Forge, Thread
from bug_hunter.integrations.forges.markers import Post, posts_in
from bug_hunter.learning.decisions import RESOLVED, Ruling, Status, ruling

_LONGEST_REASON = 300
_OPENING = r"(?:[/@]?bug-hunter:? +)?(?:(?:this|that|it)(?: is|['’]s) +(?:an? +)?)?"
_WORDS: dict[Status, str] = {
    "rejected": r"reject(?:ed)?|dismiss(?:ed)?|false[ -]positive|not an? (?:bug|issue)"
    r"|won['’]?t ?fix|intended|intentional|by design|ignore|👎|:?(?:-1|thumbsdown):?",
    "accepted": r"accept(?:ed)?|agreed|confirmed|fixed|will fix|(?:good|nice) catch"
    r"|👍|:?(?:\+1|thumbsup):?",
}
# "Intended behaviour is to throw" and "-1 is returned" dismiss nothing: the word stands alone.
_CLOSING = r"(?:\s*(?:$|[.,:;!(–—🏻-🏿]|- )| +(?:because|since|as|here|in|thanks)\b)"
_COMMAND = re.compile(r"(?im)^[/@]?bug-hunter:? +(accept|reject|dismiss) +`?([0-9a-f-]+)\b`?(.*)")
_EXPLICIT = re.compile(r"(?i)(?:[/@]?bug-hunter:? +)(accept|reject|dismiss)\b")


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
    def __init__(self, forge: Forge) -> None:
        self._forge, self._may_write = forge, cache(forge.may_write)
        self.summary: Thread | None = None
        self.topics: list[Topic] = []
        threads, we = list(forge.threads()), forge.identity()
        for thread in threads:
            if thread.first.author == we:
                self._take(thread)
        self._read_answers(threads)

    @property
    def decisions(self) -> list[Ruling]:
        return [decision for topic in self.topics if (decision := topic.decision)]

    def _take(self, thread: Thread) -> None:
        if thread.is_inline:
            posts = posts_in(thread.first.body, "finding") or []
            self.topics += [Topic(post, thread) for post in posts]
        elif not self.summary and (listed := posts_in(thread.first.body, "summary")) is not None:
            self.summary = thread
            self.topics += map(Topic, listed)

    def _read_answers(self, threads: list[Thread]) -> None:
        ours = [self.summary, *(topic.thread for topic in self.topics)]
        own_ids = {(thread.is_inline, thread.first.id) for thread in ours if thread}
        said = [each for thread in threads for each in thread.replies]
        said += [each.first for each in threads if (each.is_inline, each.first.id) not in own_ids]
        commands = _commands(said)
        for topic in self.topics:
            words = [*commands[topic.post["id"]], *self._replies(topic.thread)]
            words.sort(key=lambda word: datetime.fromisoformat(word[1].timestamp))
            heard = (word for word in reversed(words) if self._may_write(word[1].author))
            if last := next(heard, None):
                status, comment = last
                finding = topic.post["finding"]
                topic.answer = ruling(finding, status, _reason(comment), comment.timestamp)

    def _replies(self, thread: Thread | None) -> Iterator[tuple[Status, Comment]]:
        if thread is None:
            return
        reactions = self._forge.reactions(thread) if thread.may_have_reactions else ()
        for comment in (*reactions, *thread.replies):
            if status := status_of(comment.body):
                yield status, comment


def status_of(reply: str) -> Status | None:
    """What a reply or a reaction decides, by its first words. A question decides nothing."""
    line = next(iter(_own_lines(reply)), "")
    if explicit := _EXPLICIT.match(line):
        return _status(explicit[1])
    for status, words in _WORDS.items():
        if re.match(rf"{_OPENING}(?:{words}){_CLOSING}", line, re.I) and not line.endswith("?"):
            return status
    return None


def _commands(comments: Iterable[Comment]) -> dict[str, list[tuple[Status, Comment]]]:
    commands: dict[str, list[tuple[Status, Comment]]] = defaultdict(list)
    for comment in comments:
        for verb, name, reason in _COMMAND.findall(comment.body):
            commands[name.lower()].append((_status(verb), comment._replace(body=reason or verb)))
    return commands


def _status(verb: str) -> Status:
    return "accepted" if verb.lower() == "accept" else "rejected"


def _own_lines(reply: str) -> list[str]:
    lines = (line.strip(" \t*_`") for line in reply.splitlines())
    return [line for line in lines if line and not line.startswith(">")]


def _reason(comment: Comment) -> str:
    words = " ".join(_own_lines(redact_text(comment.body)))[:_LONGEST_REASON]
    return f"{comment.name} on the pull request: {words}"
