"""Reading a comment or a reaction as accepting or rejecting a finding."""

import re
from collections import defaultdict
from collections.abc import Iterable

from bug_hunter.feedback.decisions import Status
from bug_hunter.integrations.forges.forge import Comment
from bug_hunter.redaction import redact_text

_LONGEST_REASON = 300
_EMOJI = {"-1": "👎", "thumbsdown": "👎", "+1": "👍", "thumbsup": "👍"}
_OPENING = r"(?:[/@]?bug-hunter:? +)?(?:(?:this|that|it)(?: is|['’]s) +(?:an? +)?)?"
_WORDS: dict[Status, str] = {
    "rejected": r"reject(?:ed)?|dismiss(?:ed)?|false[ -]positive|not an? (?:bug|issue)"
    r"|won['’]?t ?fix|intended|intentional|by design|ignore|👎|:?(?:-1|thumbsdown):?",
    "accepted": r"accept(?:ed)?|agreed|confirmed|fixed|will fix|(?:good|nice) catch"
    r"|👍|:?(?:\+1|thumbsup):?",
}
# "Intended behaviour is to throw" and "-1 is returned" dismiss nothing: the word must stand alone.
_CLOSING = r"(?:\s*(?:$|[.,:;!(–—🏻-🏿]|- )| +(?:because|since|as|here|in|thanks)\b)"
_COMMAND = re.compile(r"(?im)^[/@]?bug-hunter:? +(accept|reject|dismiss) +`?([0-9a-f-]+)\b`?(.*)")
_EXPLICIT = re.compile(r"(?i)(?:[/@]?bug-hunter:? +)(accept|reject|dismiss)\b")


def status_of(reply: str) -> Status | None:
    """What a reply or a reaction decides, by its first words. A question decides nothing."""
    line = next(iter(_unquoted_lines(reply)), "")
    if explicit := _EXPLICIT.match(line):
        return _status(explicit[1])
    for status, words in _WORDS.items():
        if re.match(rf"{_OPENING}(?:{words}){_CLOSING}", line, re.I) and not line.endswith("?"):
            return status
    return None


def commands_in(comments: Iterable[Comment]) -> dict[str, list[tuple[Status, Comment]]]:
    """The commands in these comments, by finding id. Any other id gives an empty list."""
    commands: dict[str, list[tuple[Status, Comment]]] = defaultdict(list)
    for comment in comments:
        for verb, name, reason in _COMMAND.findall(comment.body):
            commands[name.lower()].append((_status(verb), comment._replace(body=reason or verb)))
    return commands


def _status(verb: str) -> Status:
    return "accepted" if verb.lower() == "accept" else "rejected"


def _unquoted_lines(reply: str) -> list[str]:
    lines = (line.strip(" \t*_`") for line in reply.splitlines())
    return [line for line in lines if line and not line.startswith(">")]


def reason_of(comment: Comment) -> str:
    words = " ".join(_unquoted_lines(redact_text(comment.body)))[:_LONGEST_REASON]
    return f"{comment.name} on the pull request: {_EMOJI.get(words, words)}"
