"""Checks whether suggested fixes apply to their files, and has the analyzers try those that do."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from bug_hunter.core.contracts import Finding
from bug_hunter.findings.edits import Edit, indented_like, lines_of, with_edits
from bug_hunter.redaction import MASK

if TYPE_CHECKING:
    from bug_hunter.reviewers.request import ReviewRequest

_VERIFIED = "it applies, parses and brings no new analyzer finding"
_MIN_SIMILARITY = 60  # out of 100, between a line and its rewrite
_ELLIPSES = ("...", "…")


def check_fixes(findings: Sequence[Finding], request: "ReviewRequest | None") -> None:
    """Set `fix_check` on each finding that has a fix. Give the most important ones first."""
    fixes = [finding for finding in findings if finding.get("fix_code", "").strip()]
    if request is None:
        for finding in fixes:
            _mark(finding, "it was reviewed without its code (--repo)")
        return

    @cache
    def read(path: str) -> bytes | None:
        file = request.change.by_path.get(path)
        return file.new_text if file else request.change.read_checkout(path)

    split = cache(lines_of)
    applicable: list[tuple[Finding, bytes, Edit]] = []
    for finding in fixes:
        if problem := _why_no_edit(finding):
            _mark(finding, problem)
        elif (content := read(finding["file"])) is None:
            _mark(finding, "its file is not in the checkout as it was reviewed")
        elif isinstance(edit := _as_edit(finding, split(content)), str):
            _mark(finding, edit)
        else:
            applicable.append((finding, content, edit))
    if applicable:
        _analyse(applicable, request)


def with_suggested_fix(finding: Finding, content: bytes) -> bytes | None:
    """The finding's file with its `fix_code` in place. None if that is no edit of this text."""
    if not finding.get("fix_code", "").strip() or _why_no_edit(finding):
        return None
    edit = _as_edit(finding, lines_of(content))
    return None if isinstance(edit, str) else with_edits(content, [edit])


def _why_no_edit(finding: Finding) -> str | None:
    if not finding.get("fix_replaces_lines"):
        if "rule" in finding:
            return "it is an example of the safe form, not an edit"
        if "quote" in finding:
            return "the lines that it would replace were not found as quoted"
    return "it holds a redacted value" if MASK in finding["fix_code"] else None


def _as_edit(finding: Finding, lines: Sequence[bytes]) -> Edit | str:
    """The fix as an edit of these lines, or the reason why it does not apply."""
    edit = Edit(finding["line"], finding.get("end_line", finding["line"]), finding["fix_code"])
    if not edit.fits(lines):
        return "its lines are not in the file"
    replaced = lines[edit.line - 1 : edit.end_line]
    if not finding.get("fix_replaces_lines"):
        edit = edit._replace(text=indented_like(replaced[0].decode(errors="replace"), edit.text))
    return "it changes nothing" if edit.encoded_for(lines) == b"".join(replaced) else edit


def _analyse(fixes: Sequence[tuple[Finding, bytes, Edit]], request: "ReviewRequest") -> None:
    from bug_hunter.reviewers.analyzers.fix_trials import FixTrial, problems_of

    trials = [FixTrial(each["file"], text, edit, each.get("rule")) for each, text, edit in fixes]
    problems = problems_of(trials, request)
    for (finding, content, edit), trial in zip(fixes, trials, strict=True):
        # A fix that did not say which lines it replaces becomes an exact edit if that is clear.
        if not problems[trial] and "fix_replaces_lines" not in finding:
            lines = content.decode("utf-8-sig", "replace").split("\n")
            if is_rewrite(lines, edit.line, edit.end_line, edit.text):
                finding["fix_code"], finding["fix_replaces_lines"] = edit.text, True
        _mark(finding, problems[trial])


def _mark(finding: Finding, problem: str | None) -> None:
    if problem:
        finding["fix_check"] = {"status": "unverified", "reason": problem}
    else:
        place = "" if finding.get("fix_replaces_lines") else "in place of the finding's lines, "
        finding["fix_check"] = {"status": "verified", "reason": place + _VERIFIED}


def is_rewrite(lines: Sequence[str], first: int, last: int, fix: str) -> bool:
    """Whether `fix` is clearly a rewrite of the lines `first` to `last`, and of no others.

    A guard that is meant to go above them would delete them, and a fix that repeats its
    surroundings would double those. Both may well parse.
    """
    new, old = _stripped(fix.split("\n")), _stripped(lines[first - 1 : last])
    above, below = _stripped(lines[: first - 1]), _stripped(lines[last:])
    beside = above[-len(new) :] + below[: len(new)]
    return (
        bool(old)
        and not any(mark in fix and mark not in "".join(old) for mark in _ELLIPSES)
        and all(_similarity(line, new) for line in old)
        and not any(_similarity(line, beside) > _similarity(line, old) for line in new)
    )


def _stripped(lines: Iterable[str]) -> list[str]:
    return list(filter(None, map(str.strip, lines)))


def _similarity(line: str, others: Sequence[str]) -> float:
    """To the most similar of the other lines, or 0 if none is similar."""
    from rapidfuzz import fuzz

    return max((fuzz.ratio(line, each, score_cutoff=_MIN_SIMILARITY) for each in others), default=0)
