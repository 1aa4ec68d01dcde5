"""Whether a suggested fix applies. `analysis` then looks at the file that it gives."""

from collections.abc import Sequence
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from bug_hunter.core.contracts import Finding
from bug_hunter.core.redaction import MASK

if TYPE_CHECKING:
    from bug_hunter.core.change import Change
    from bug_hunter.reviewers.request import ReviewRequest

# Each fix is analysed in a copy of its whole file.
MAX_CHECKED_BYTES = 8 << 20
_BOM = b"\xef\xbb\xbf"
_VERIFIED = "it applies, parses and brings no new analyzer finding"


class Trial(NamedTuple):
    path: str
    before: bytes
    after: bytes
    rule: str | None  # whose finding the fix should end


def check_fixes(findings: Sequence[Finding], request: "ReviewRequest | None") -> None:
    """Set `fix_check` on each finding that has a fix. Give the most important ones first."""
    fixes = [finding for finding in findings if finding.get("fix_code", "").strip()]
    if request is None:
        for finding in fixes:
            _mark(finding, "it was reviewed without its code (--repo)")
        return
    tried: list[tuple[Finding, Trial]] = []
    room = MAX_CHECKED_BYTES
    for finding in fixes:
        trial = _trial(finding, request.change) if room > 0 else "there are too many fixes to check"
        if isinstance(trial, str):
            _mark(finding, trial)
        else:
            tried.append((finding, trial))
            room -= len(trial.after)
    if tried:
        from bug_hunter.reviewers.debate.analysis import faults_of

        faults = faults_of({trial for _, trial in tried}, request)
        for finding, trial in tried:
            _mark(finding, faults[trial])


def _mark(finding: Finding, fault: str | None) -> None:
    if fault:
        finding["fix_check"] = {"status": "unverified", "reason": fault}
    else:
        place = "" if finding.get("fix_replaces_lines") else "in place of the finding's lines, "
        finding["fix_check"] = {"status": "verified", "reason": place + _VERIFIED}


def _trial(finding: Finding, change: "Change") -> Trial | str:
    """The file with the fix in it, or why there is none."""
    path, fix = finding["file"], finding["fix_code"]
    is_exact = finding.get("fix_replaces_lines", False)
    if not is_exact and "rule" in finding:
        return "it is an example of the safe form, not an edit"
    if not is_exact and "quote" in finding:
        return "the lines that it would replace were not found as quoted"
    if MASK in fix:
        return "it holds a redacted value"
    file = change.by_path.get(path)
    if (before := file.new_text if file else change.read_checkout(path)) is None:
        return "its file is not in the checkout as it was reviewed"
    last = finding.get("end_line", finding["line"])
    after = with_fix(before, finding["line"], last, fix, reindent=not is_exact)
    if after is None:
        return "its lines are not in the file"
    return (
        Trial(path, before, after, finding.get("rule")) if after != before else "it changes nothing"
    )


def with_fix(
    text: bytes, first: int, last: int, fix: str, *, reindent: bool = False
) -> bytes | None:
    """`text` with `fix` for the lines `first` to `last`, in the file's own line endings."""
    body = text.removeprefix(_BOM)
    lines = BytesIO(body).readlines()
    if not 1 <= first <= last <= len(lines):
        return None
    if reindent:
        fix = indented_like(lines[first - 1].decode(errors="replace"), fix)
    new = fix.replace("\r\n", "\n").removesuffix("\n").encode()
    if lines[0].endswith(b"\r\n"):
        new = new.replace(b"\n", b"\r\n")
    ending = lines[last - 1][len(lines[last - 1].rstrip(b"\r\n")) :]
    return b"".join(
        [text[: len(text) - len(body)], *lines[: first - 1], new, ending, *lines[last:]]
    )


def indented_like(line: str, fix: str) -> str:
    """A fix that was written without the indentation of the line that it replaces, with it."""
    import textwrap

    indentation = line[: len(line) - len(line.lstrip(" \t"))]
    return fix if fix[:1].isspace() else textwrap.indent(fix, indentation)
