"""A finding's patch or checked fix, as an edit of code that is still what was reviewed."""

from collections.abc import Callable, Mapping
from functools import partial
from io import BytesIO

from bug_hunter.core.contracts import Snippet, VerdictItem, is_proven
from bug_hunter.core.errors import InputError
from bug_hunter.core.patches import ConflictError, Files, Reader, parts_of, patched
from bug_hunter.feedback.checkout_edits import CheckoutEdits
from bug_hunter.findings.edits import Edit, lines_of, with_edits
from bug_hunter.findings.locating import LONGEST_SNIPPET_LINE
from bug_hunter.redaction import MASK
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


def has_test(item: VerdictItem) -> bool:
    return "proof" in item and "command" in item["proof"]


def has_fix(item: VerdictItem) -> bool:
    """A fix is not offered for a finding that a test failed to prove."""
    if "proof" not in item:
        return Entry(item).edit is not None
    return is_proven(item) and any(_patches(item)[1:])


def how_tested(item: VerdictItem) -> str:
    if not any(_patches(item)[1:]):
        return "No test was run."
    if fix := item["proof"].get("fix"):
        return f"{fix['reason'][:1].upper()}{fix['reason'][1:]}."
    return "It passes its test. The other tests were not run: `review --fix` does that."


def plan_test(edits: CheckoutEdits, item: VerdictItem) -> list[str]:
    if not has_test(item):
        raise InputError(f"{item['bucket_id']} has no test", remedy="Review with --prove.")
    return _plan(edits, item, partial(_patched, item, [item["proof"].get("test_patch", "")]))


def plan_fix(edits: CheckoutEdits, item: VerdictItem) -> list[str]:
    """The files that it changes: none if it is applied already."""
    test, draft, tested = _patches(item)
    if draft or tested:
        edit = partial(_patched, item, [tested] if tested else [test, draft])
        return _plan(edits, item, edit, replacing=patched(edits.original, test))
    if is_proven(item) and (fix := item["proof"].get("fix")):
        raise InputError(f"{item['bucket_id']} has no tested patch: {fix['reason']}")
    return _plan(edits, item, partial(_with_checked_fix, Entry(item)))


def _patches(item: VerdictItem) -> tuple[str, str, str]:
    """A proof's test, its draft fix unless the gates have judged that, and the tested whole."""
    if not is_proven(item):
        return "", "", ""
    proof = item["proof"]
    if fix := proof.get("fix"):
        return proof.get("test_patch", ""), "", fix.get("patch", "")
    return proof.get("test_patch", ""), proof.get("draft_fix", ""), ""


def _plan(
    edits: CheckoutEdits,
    item: VerdictItem,
    edit: Callable[[Reader], Files],
    replacing: Files | None = None,
) -> list[str]:
    try:
        return edits.add(edit, replacing)
    except ConflictError as error:
        raise InputError(
            f"{item['bucket_id']} changes lines that the fix of another finding has changed",
            remedy="Apply the others without it, and review again: it may be gone.",
        ) from error


def _patched(item: VerdictItem, patches: list[str], read: Reader) -> Files:
    """A file's part that is there already is passed over, such as a test that was committed."""
    files: dict[str, bytes | None] = {}

    def current(path: str) -> bytes | None:
        return files[path] if path in files else read(path)

    for part in (part for patch in patches for part in parts_of(patch)):
        after, undone = patched(current, part), patched(current, part, "--reverse")
        if after is None and undone is None:
            name = item["bucket_id"]
            raise InputError(f"the code that {name} changes has moved on", remedy=_REVIEW_AGAIN)
        # At the end of a file, added lines fit again after themselves.
        if after is not None and (undone is None or "\n-" in part.partition("\n@@")[2]):
            files |= after
    return files


def _with_checked_fix(entry: Entry, read: Reader) -> Files:
    edit, snippet = _checked_edit(entry)
    if (before := read(entry.file)) is None:
        raise InputError(f"{entry.file} is not a regular file of the project", remedy=_REVIEW_AGAIN)
    lines = {n: line.decode(errors="replace") for n, line in enumerate(BytesIO(before), 1)}
    shift = shift_of(snippet, edit.line, lines, whole=True)
    if shift is None or (after := _edited(before, edit, shift)) is None:
        raise InputError(f"the code at {entry.place} has moved on", remedy=_REVIEW_AGAIN)
    if not edit.text.isascii() and before.decode(errors="replace").encode() != before:
        raise InputError(f"{entry.file} is not UTF-8, and the fix is", remedy="Edit it by hand.")
    return {entry.file: after}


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
