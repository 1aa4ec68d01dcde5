"""Comments that silence a finding. They are read here, so that CI can tell whose they are."""

import re
from collections.abc import Callable

from bug_hunter.core.markers import marker_lines
from bug_hunter.reviewers.analyzers.hits import Hit, Rule

_NAMES = r"(?:[:\[ ] *(?P<names>[\w@/-]+(?:(?: *, *| +(?=[A-Z]+\d))[\w@/-]+)*))?"
_ON_LINE = (
    r"(?:#|//|/\*) *(?i:noqa|ruff: *ignore|ast-grep-ignore|eslint-disable-(?:next-)?line)\b"
    + _NAMES
)
_ON_FILE = (
    r"\s*(?:# *(?:ruff|flake8): *|/\* *eslint-)(?P<marker>noqa|disable|enable)(?![\w-])" + _NAMES
)
_TYPE_ERROR_EXPECTED = r"@ts-(?:ignore|expect-error)"
_SECURITY_REVIEWED = r"(?:#|//).*\b(nosec|nosemgrep|NOSONAR|nolint:[\w,]*gosec)\b"


def is_suppressed(hit: Hit, trusts: Callable[[int], bool]) -> bool:
    """`trusts` tells whether a line of the file may take part in silencing a finding."""
    lines = hit.source.lines
    above = lines[hit.line - 2] if hit.line > 1 else ""
    near = marker_lines(hit.line, hit.last_line, above, trusts)
    return _is_switched_off(hit, trusts) or any(_silences(lines[n - 1], hit.rule) for n in near)


def _silences(line: str, rule: Rule) -> bool:
    if rule.type == "security" and re.search(_SECURITY_REVIEWED, line):
        return True
    if rule.id == "js-undefined-name" and re.search(_TYPE_ERROR_EXPECTED, line):
        return True
    return any(_covers(match, rule) for match in re.finditer(_ON_LINE, line))


def _covers(match: re.Match[str], rule: Rule) -> bool:
    names = set(re.findall(r"\w[\w@/-]*", match["names"] or ""))
    return not names or not names.isdisjoint((rule.id, *rule.aliases))


def _is_switched_off(hit: Hit, trusts: Callable[[int], bool]) -> bool:
    disabled = False
    for number, line in hit.source.directive_lines:
        match = re.match(_ON_FILE, line)
        if not match or not _covers(match, hit.rule):
            continue
        marker = match["marker"]
        if marker == "noqa" and trusts(number):
            return True
        if number <= hit.line and (trusts(number) or marker == "enable"):
            disabled = marker == "disable"
    return disabled
