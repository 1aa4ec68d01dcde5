"""Writing a checked fix into the code, if the code is still what was reviewed."""

import stat
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core.contracts import Snippet, VerdictItem
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import open_output
from bug_hunter.findings.edits import Edit, lines_of, with_edits
from bug_hunter.findings.locating import LONGEST_SNIPPET_LINE
from bug_hunter.redaction import MASK
from bug_hunter.redaction.paths import on_disk, read_inside
from bug_hunter.reports.entry import Entry


def shift_of(snippet: Snippet, line: int, lines: Mapping[int, str], *, whole: bool) -> int | None:
    """How far the snippet around `line` has moved. None if it is gone, or in several new places.

    Unless `lines` are the `whole` file, what they leave out is not compared.
    """
    then = dict(enumerate(snippet["lines"], int(snippet["start"])))

    def fits(shift: int) -> bool:
        return line + shift in lines and all(
            _reads_as(lines[number + shift], text) if number + shift in lines else not whole
            for number, text in then.items()
        )

    if fits(0):
        return 0
    shifts = [number - line for number in lines if fits(number - line)]
    return shifts[0] if len(shifts) == 1 else None


def may_be_cut(reviewed: str) -> bool:
    return len(reviewed) >= LONGEST_SNIPPET_LINE


def _reads_as(actual: str, reviewed: str) -> bool:
    """A snippet has masks in place of secrets, and its long lines are cut."""
    rest = actual.removeprefix("\ufeff").rstrip("\r\n")
    first, *others = reviewed.split(MASK)
    if not rest.startswith(first):
        return False
    rest = rest[len(first) :]
    for part in others[:-1]:
        if part not in rest:
            return False
        rest = rest.partition(part)[2]
    return may_be_cut(reviewed) or (rest.endswith(others[-1]) if others else not rest)


_REVIEW_AGAIN = "Nothing was changed. Run `bug-hunter review` again."


class Rewrite(NamedTuple):
    path: Path
    line: int
    content: bytes


def plan_fix(root: Path, item: VerdictItem) -> Rewrite:
    entry, root = Entry(item), root.resolve()
    edit, snippet = _checked_edit(entry)
    if (before := read_inside(root, entry.file)) is None:
        raise InputError(f"{entry.file} is not a regular file inside {root}", remedy=_REVIEW_AGAIN)
    lines = {n: line.decode(errors="replace") for n, line in enumerate(BytesIO(before), 1)}
    shift = shift_of(snippet, edit.line, lines, whole=True)
    after = None if shift is None else _edited(before, edit, shift)
    if shift is None or after is None:
        raise InputError(f"the code at {entry.place} has moved on", remedy=_REVIEW_AGAIN)
    if not edit.text.isascii() and before.decode(errors="replace").encode() != before:
        raise InputError(f"{entry.file} is not UTF-8, and the fix is", remedy="Edit it by hand.")
    return Rewrite(on_disk(root, entry.file), edit.line + shift, after)


def write(rewrite: Rewrite) -> None:
    mode = stat.S_IMODE(rewrite.path.stat().st_mode)
    with open_output(rewrite.path) as stream:
        Path(stream.name).chmod(mode)  # before it holds anything that others may not read
        stream.write(rewrite.content)


def _edited(before: bytes, edit: Edit, shift: int) -> bytes | None:
    """None also if the fix is there already: one that only adds lines leaves the snippet whole."""
    following = b"".join(BytesIO(before).readlines()[edit.line + shift - 1 :])
    text = edit.text.encode().replace(b"\r", b"")
    adds_lines = text.count(b"\n") > edit.end_line - edit.line
    if adds_lines and following.replace(b"\r", b"").startswith(text):
        return None
    moved = Edit(edit.line + shift, edit.end_line + shift, edit.text)
    return with_edits(before, [moved]) if moved.fits(lines_of(before)) else None


def _checked_edit(entry: Entry) -> tuple[Edit, Snippet]:
    edit, fix = entry.edit, entry.fix
    if edit is None or fix is None:
        raise InputError(f"{entry.id} has no checked fix: {_why_not(entry)}")
    snippet = fix.get("snippet") or Snippet(start=1, lines=[])
    reviewed = dict(enumerate(snippet["lines"], int(snippet["start"])))
    replaced = (reviewed.get(number) for number in range(edit.line, edit.end_line + 1))
    if any(line is None or may_be_cut(line) for line in replaced):
        raise InputError(
            f"the review kept too little of {entry.place} to tell whether it has changed",
            remedy="Copy the fix from the report.",
        )
    return edit, snippet


def _why_not(entry: Entry) -> str:
    if (fix := entry.fix) is None:
        return "no reviewer gave one"
    if (check := fix.get("fix_check")) is None:
        return "its fix was never checked"
    if check["status"] != "verified":
        return check["reason"]
    return "its fix does not say exactly which lines it replaces"
