"""What a change says that it is for: the user's words, its pull request and its commits."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from bug_hunter.change.base import github_event
from bug_hunter.change.model import Change
from bug_hunter.core import git
from bug_hunter.core.terminal import printable
from bug_hunter.redaction import masked_path, redact_text

_MOST_COMMITS = 200
_LONGEST_STATEMENT = 6000
_ROOM = 12_000  # characters in one prompt
# The hints of a pull request's template, and who signed a commit.
_NOISE = re.compile(r"(?s:<!--.{0,2000}?-->)|(?im:^[a-z-]+-by: .*)")


class Statement(NamedTuple):
    source: str
    text: str


class Purpose:
    def __init__(self, change: Change, intent: str) -> None:
        self._change, self._intent = change, intent

    def of(self, paths: Collection[str]) -> list[Statement]:
        """Only the commits that touch these files, so that others cost no cached answer."""
        commits = (each for each, files in self._commits if not files or files & {*paths})
        chosen, room = [], _ROOM
        for each in dict.fromkeys([*self._of_whole_change, *commits]):
            if each.text and len(each.text) <= room:
                chosen.append(each)
                room -= len(each.text)
        return chosen

    @cached_property
    def _of_whole_change(self) -> list[Statement]:
        pull = github_event().get("pull_request")
        if not isinstance(pull, dict):
            pull = {
                "title": os.environ.get("CI_MERGE_REQUEST_TITLE"),
                "body": os.environ.get("CI_MERGE_REQUEST_DESCRIPTION"),
            }
        request = f"{pull.get('title') or ''}\n\n{pull.get('body') or ''}"
        return [_statement("The stated intent", self._intent), _statement("Pull request", request)]

    @cached_property
    def _commits(self) -> list[tuple[Statement, set[str]]]:
        return list(_commits_of(self._change))


def is_quoted(quote: str, texts: Iterable[str]) -> bool:
    """Only letters and digits count, since a quote may span lines, each with a comment's mark."""
    wanted, *letters = ("".join(filter(str.isalnum, text)) for text in (quote, *texts))
    return bool(wanted) and any(wanted in each for each in letters)


def _commits_of(change: Change) -> Iterator[tuple[Statement, set[str]]]:
    """The latest first, each with the files that it touches."""
    if not (change.root and change.base and change.head):
        return
    options = ("-z", "--no-merges", "--no-renames", "--no-show-signature", "--name-only")
    span = ("--end-of-options", f"{change.base}..{change.head}", "--")
    # No message or name is empty, so two NULs in a row mark the start of a commit.
    form = (f"--max-count={_MOST_COMMITS}", "--encoding=UTF-8", "--format=%x00 %B")
    log = git.ask(change.root, "log", *options, *form, *span) or ""
    for commit in filter(None, f"\0{log}".split("\0\0")):
        message, *names = commit.split("\0")
        yield _statement("Commit", message), {masked_path(n.lstrip("\n")) for n in names if n}


def _statement(source: str, text: str) -> Statement:
    """It is redacted before it is cut, which could disguise a secret."""
    text = redact_text(_NOISE.sub("", text.encode(errors="replace").decode().replace("\r", "")))
    return Statement(source, printable(text).strip()[:_LONGEST_STATEMENT])
