"""Annotations, as workflow commands of GitHub Actions."""

from collections import Counter
from pathlib import Path

from bug_hunter.change.base import pull_request_head
from bug_hunter.core import git
from bug_hunter.core.terminal import plural, printable
from bug_hunter.reports.diagnostics import TOOL, Diagnostic, diagnostics, incomplete_review
from bug_hunter.reports.phrases import clip
from bug_hunter.reports.view import ReportView

_MOST_OF_A_LEVEL = 10  # in one step; GitHub drops the rest silently
_LONGEST_MESSAGE = 4000
_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(view: ReportView, root: Path | None = None) -> str:
    lines, taken = [], Counter[str]()
    if incomplete := incomplete_review(view):
        lines.append(_command("error", incomplete.message, title=f"{TOOL}: incomplete review"))
        taken["error"] += 1
    found = diagnostics(view)
    shown = _fitting(found, taken)
    if len(shown) < len(found):
        shown = _fitting(found, taken + Counter(note=1))  # room to say so
    reviewed = view.change.get("head") if view.change else None
    if reviewed and (head := pull_request_head()) not in ("", reviewed):
        shown = _moved(shown, root or Path.cwd(), reviewed, head)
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


def _moved(found: list[Diagnostic], root: Path, reviewed: str, head: str) -> list[Diagnostic]:
    """From the lines of the reviewed merge commit to those of the pull request's head."""
    if not (git.commit_of(root, reviewed) and git.commit_of(root, head)):
        return found
    options = ("-r", "-z", "-M", "--name-status", "--diff-filter=R", "--end-of-options")
    fields = git.paths(root, "diff-tree", *options, reviewed, head)
    paths = dict(zip(fields[1::3], fields[2::3], strict=True))

    def moved(each: Diagnostic) -> Diagnostic:
        path = paths.get(each.path, each.path)
        names = f"{reviewed}:{each.path}", f"{head}:{path}"
        if len(blobs := git.read_blobs(root, names)) < len(names):
            return each
        old, new = (blobs[name].split(b"\n") for name in names)
        first, last = (_line_in(new, old, line) for line in (each.line, each.end_line))
        return each._replace(path=path, line=first, end_line=last)

    return list(map(moved, found))


def _line_in(new: list[bytes], old: list[bytes], line: int) -> int:
    """For a line that `new` lacks, the nearest one above it."""
    from rapidfuzz.distance import Indel

    blocks = Indel.opcodes(old, new).as_matching_blocks()
    return max((b.b + min(line - b.a, b.size) for b in blocks if b.size and b.a < line), default=1)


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
