"""Comments that silence a finding: our own `bug-hunter: ignore`, and those of other tools."""

import re
from collections.abc import Collection, Container, Sequence
from functools import cached_property
from typing import NamedTuple

_OPENER = r"(?:#+|//+|\{?/\*+|<!--|--+|;+|%+|\(\*|\{-|\{#|<%#|!|' |\* |(?i:rem) )"
_CLOSER = r"\*/|-->|\*\)|-\}|#\}|%>"
_STRING = r"""(?P<quote>["'`])(?:\\.|(?!(?P=quote))[^\\])*(?P=quote)"""
_OUR_COMMENT = (
    rf"{_OPENER}\s*(?i:bug-hunter: *ignore)(?![\w-])(?:\[(?P<names>[^\]]*)\])?(?P<reason>.*)"
)
_RULE_NAMES = r"(?:[:\[ ] *(?P<names>[\w@/-]+(?:(?: *, *| +(?=[A-Z]+\d))[\w@/-]+)*))?"
_LINE_COMMENT = (
    r"(?:#|//|/\*) *(?i:noqa|ruff: *ignore|ast-grep-ignore|eslint-disable-(?:next-)?line)\b"
    + _RULE_NAMES
)
_FILE_COMMENT = (
    r"\s*(?:# *(?:ruff|flake8): *|/\* *eslint-)(?P<action>noqa|disable|enable)(?![\w-])"
    + _RULE_NAMES
)
_TYPE_ERROR_EXPECTED = r"@ts-(?:ignore|expect-error)"
_SECURITY_REVIEWED = r"(?:#|//).*\b(nosec|nosemgrep|NOSONAR|nolint:[\w,]*gosec)\b"
_SECRET_ALLOWED = rb"allowlist secret|gitleaks:allow|\bnosec\b|noqa:.*\bS10[567]\b"


def comment_lines(first: int, last: int, above: str, distrusted: Container[int] = ()) -> list[int]:
    """The lines on which a comment can silence a finding that runs from `first` to `last`.

    They are its first and last line, and the line `above` if that holds only a comment.
    If the finding's own line is distrusted there are none: an old comment does not cover new code.
    """
    if first in distrusted:
        return []
    alone_above = [first - 1] if re.match(_OPENER, above.lstrip()) else []
    return [line for line in (first, last, *alone_above) if line not in distrusted]


class IgnoreComment(NamedTuple):
    names: set[str]  # the rules and types that it is limited to, in lower case
    reason: str


def ignore_comment_in(line: str) -> IgnoreComment | None:
    """The line's `bug-hunter: ignore` comment, unless it stands in a string or gives no reason."""
    matches = re.finditer(f"{_OUR_COMMENT}|{_STRING}", line)
    if (comment := next((match for match in matches if not match["quote"]), None)) is None:
        return None
    names = set(re.findall(r"[^\s,]+", (comment["names"] or "").lower()))
    reason = re.split(_CLOSER, comment["reason"])[0].strip().lstrip(":,-–— ")
    return IgnoreComment(names, reason) if any(map(str.isalpha, reason)) else None


def allows_secret(line: bytes) -> bool:
    return re.search(_SECRET_ALLOWED, line) is not None


class LinterComments:
    """One file's comments for other tools, such as `noqa` and `eslint-disable`."""

    def __init__(self, lines: Sequence[str], distrusted: Container[int]) -> None:
        self._lines, self._distrusted = lines, distrusted

    def silence(self, first: int, last: int, names: Collection[str], *, is_security: bool) -> bool:
        """Whether they silence a finding on these lines, whose rule has one of `names`."""
        above = self._lines[first - 2] if first > 1 else ""
        near = (self._lines[n - 1] for n in comment_lines(first, last, above, self._distrusted))
        return self._is_rule_disabled(first, names) or any(
            _silences(line, names, is_security) for line in near
        )

    @cached_property
    def _file_comments(self) -> list[tuple[int, re.Match[str]]]:
        matches = (re.match(_FILE_COMMENT, line) for line in self._lines)
        return [(number, match) for number, match in enumerate(matches, 1) if match]

    def _is_rule_disabled(self, line: int, names: Collection[str]) -> bool:
        is_disabled = False
        for number, comment in self._file_comments:
            if not _applies_to(comment, names):
                continue
            action, is_trusted = comment["action"], number not in self._distrusted
            if action == "noqa" and is_trusted:
                return True
            if number <= line and (is_trusted or action == "enable"):
                is_disabled = action == "disable"
        return is_disabled


def _silences(line: str, names: Collection[str], is_security: bool) -> bool:
    if is_security and re.search(_SECURITY_REVIEWED, line):
        return True
    if "js-undefined-name" in names and re.search(_TYPE_ERROR_EXPECTED, line):
        return True
    return any(_applies_to(comment, names) for comment in re.finditer(_LINE_COMMENT, line))


def _applies_to(comment: re.Match[str], names: Collection[str]) -> bool:
    """A comment that names no rule applies to all of them."""
    listed = set(re.findall(r"\w[\w@/-]*", comment["names"] or ""))
    return not listed or not listed.isdisjoint(names)
