"""Annotations, as workflow commands of GitHub Actions."""

from collections import Counter

from bug_hunter.core.terminal import plural, printable
from bug_hunter.reports.diagnostics import TOOL, Diagnostic, diagnostics, incomplete_review
from bug_hunter.reports.phrases import clip
from bug_hunter.reports.view import ReportView

_MOST_OF_A_LEVEL = 10  # in one step; GitHub drops the rest silently
_LONGEST_MESSAGE = 4000
_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(view: ReportView) -> str:
    lines, taken = [], Counter[str]()
    if incomplete := incomplete_review(view):
        lines.append(_command("error", incomplete.message, title=f"{TOOL}: incomplete review"))
        taken["error"] += 1
    found = diagnostics(view)
    shown = _fitting(found, taken)
    if len(shown) < len(found):
        shown = _fitting(found, taken + Counter(note=1))  # room to say so
    lines += map(_annotation, shown)
    if left_out := len(found) - len(shown):
        message = f"GitHub has no room for {plural(left_out, 'more finding')}. See the report."
        lines.append(_command("notice", message, title=TOOL))
    return "".join(lines)


def _fitting(found: list[Diagnostic], taken: Counter[str]) -> list[Diagnostic]:
    taken, shown = taken.copy(), []
    for each in found:
        taken[each.level] += 1
        if taken[each.level] <= _MOST_OF_A_LEVEL:
            shown.append(each)
    return shown


def _annotation(each: Diagnostic) -> str:
    return _command(
        _COMMANDS[each.level],
        each.message,
        file=each.path,
        line=each.line,
        endLine=each.end_line,
        title=f"{each.id} {each.entry.label}",
    )


def _command(name: str, message: str, **properties: object) -> str:
    pairs = ",".join(
        f"{key}={printable(str(value)).translate(_IN_PROPERTY)}"
        for key, value in properties.items()
    )
    return f"::{name} {pairs}::{clip(message, _LONGEST_MESSAGE).translate(_IN_MESSAGE)}\n"
