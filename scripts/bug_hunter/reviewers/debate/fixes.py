"""Whether a suggested fix applies. `analysis` then looks at the file that it gives."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from bug_hunter.core.contracts import Finding
from bug_hunter.redaction import MASK
from bug_hunter.reviewers.suggested_fixes import (
    LineEdit,
    indented_like,
    is_rewrite,
    lines_of,
    replacement,
)

if TYPE_CHECKING:
    from bug_hunter.change import Change
    from bug_hunter.reviewers.request import ReviewRequest

_VERIFIED = "it applies, parses and brings no new analyzer finding"


class FixedFile(NamedTuple):
    path: str
    before: bytes
    edit: LineEdit
    rule: str | None  # whose finding the fix should end


def check_fixes(findings: Sequence[Finding], request: "ReviewRequest | None") -> None:
    """Set `fix_check` on each finding that has a fix. Give the most important ones first."""
    fixes = [finding for finding in findings if finding.get("fix_code", "").strip()]
    if request is None:
        for finding in fixes:
            _mark(finding, "it was reviewed without its code (--repo)")
        return
    tried: list[tuple[Finding, FixedFile]] = []
    read = cache(partial(_read, request.change))
    for finding in fixes:
        trial = _trial(finding, read)
        if isinstance(trial, str):
            _mark(finding, trial)
        else:
            tried.append((finding, trial))
    if tried:
        from bug_hunter.reviewers.debate.analysis import faults_of

        faults = faults_of([trial for _, trial in tried], request)
        for finding, trial in tried:
            if not faults[trial] and "fix_replaces_lines" not in finding:
                _pin(finding, trial.before)
            _mark(finding, faults[trial])


def _pin(finding: Finding, text: bytes) -> None:
    """Make an edit of a fix that names no lines, if it is plain which it replaces."""
    lines = text.decode("utf-8-sig", "replace").split("\n")
    first, fix = finding["line"], finding["fix_code"]
    if is_rewrite(lines, first, finding.get("end_line", first), fix):
        finding["fix_code"] = indented_like(lines[first - 1], fix)
        finding["fix_replaces_lines"] = True


def _mark(finding: Finding, fault: str | None) -> None:
    if fault:
        finding["fix_check"] = {"status": "unverified", "reason": fault}
    else:
        place = "" if finding.get("fix_replaces_lines") else "in place of the finding's lines, "
        finding["fix_check"] = {"status": "verified", "reason": place + _VERIFIED}


def _read(change: "Change", path: str) -> tuple[bytes, list[bytes]] | None:
    file = change.by_path.get(path)
    text = file.new_text if file else change.read_checkout(path)
    return None if text is None else (text, lines_of(text))


def _trial(
    finding: Finding, read: Callable[[str], tuple[bytes, list[bytes]] | None]
) -> FixedFile | str:
    """The fix as an edit of its file, or why it is none."""
    path, fix = finding["file"], finding["fix_code"]
    is_exact = finding.get("fix_replaces_lines", False)
    if not is_exact and "rule" in finding:
        return "it is an example of the safe form, not an edit"
    if not is_exact and "quote" in finding:
        return "the lines that it would replace were not found as quoted"
    if MASK in fix:
        return "it holds a redacted value"
    if (file := read(path)) is None:
        return "its file is not in the checkout as it was reviewed"
    (before, lines), first = file, finding["line"]
    last = finding.get("end_line", first)
    if not 1 <= first <= last <= len(lines):
        return "its lines are not in the file"
    if not is_exact:
        fix = indented_like(lines[first - 1].decode(errors="replace"), fix)
    edit = LineEdit(first, last, fix)
    if replacement(lines, edit) == b"".join(lines[first - 1 : last]):
        return "it changes nothing"
    return FixedFile(path, before, edit, finding.get("rule"))
