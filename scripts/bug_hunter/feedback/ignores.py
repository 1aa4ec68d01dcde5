"""Comments of the form `bug-hunter: ignore REASON`, for the findings of any reviewer."""

from collections.abc import Container, Iterator, Mapping
from io import BytesIO
from typing import NamedTuple

from bug_hunter.change.model import Change
from bug_hunter.core.contracts import Finding, VerdictItem, findings_in_place
from bug_hunter.findings.ignore_comments import comment_lines, ignore_comment_in
from bug_hunter.redaction import redact_text

NAME = "bug-hunter: ignore"
_LONGEST_LINE, _LONGEST_REASON = 2000, 300


class Ignore(NamedTuple):
    line: int
    reason: str
    is_new: bool  # the change brought the comment, or the code under it
    counts: bool = True  # in CI, a change cannot silence its own findings

    @property
    def decision_reason(self) -> str:
        return f"`{NAME}` in the code: {self.reason}"

    def note_on(self, item: VerdictItem) -> str:
        effect = "silences" if self.counts else "does not count in CI against"
        return (
            f"This change adds a `{NAME}`, or code under one, at {item['file']}:{self.line}. "
            f"It {effect} {item['bucket_id']}. Its reason: {self.reason}"
        )


class Ignores:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._lines: dict[str, Mapping[int, bytes]] = {}

    def on(self, item: VerdictItem) -> Ignore | None:
        """The comment that covers an item. Each of its findings that has a rule must be covered."""
        if not (lines := self._marked_lines(item["file"])):
            return None
        changed = self._change.by_path.get(item["file"])
        added = changed.added if changed else {}
        found, covered = [], set()
        for finding in (findings := findings_in_place(item)):
            comments = _comments_on(finding, item, lines, added)
            if ignore := min(comments, key=lambda each: each.is_new, default=None):
                found.append(ignore)
                covered.add(finding["type"])
            elif "rule" in finding:
                return None
        # A critical bug of another type may have been merged with the one that is meant.
        if any(f["severity"] == "critical" and f["type"] not in covered for f in item["findings"]):
            return None
        ignore = max(found, key=lambda each: each.is_new, default=None)
        if ignore and (ignore.is_new or any(each["line"] in added for each in findings)):
            return ignore._replace(is_new=True, counts=not self._change.distrust)
        return ignore

    def _marked_lines(self, path: str) -> Mapping[int, bytes]:
        """A file's lines, or none if it has no such comment."""
        if path not in self._lines:
            if changed := self._change.by_path.get(path):
                lines = changed.known_lines
            else:
                lines = dict(enumerate(BytesIO(self._change.read_checkout(path) or b""), 1))
            is_marked = b"bug-hunter:" in b"".join(lines.values()).lower()
            self._lines[path] = lines if is_marked else {}
        return self._lines[path]


def _comments_on(
    finding: Finding, item: VerdictItem, lines: Mapping[int, bytes], added: Container[int]
) -> Iterator[Ignore]:
    first, last = finding["line"], finding.get("end_line", finding["line"])
    above = _text(lines, first - 1)
    old = comment_lines(first, last, above, distrusted=added)
    for number in comment_lines(first, last, above):
        if reason := _reason(_text(lines, number), finding, item):
            yield Ignore(number, reason, is_new=number not in old)


def _text(lines: Mapping[int, bytes], number: int) -> str:
    return lines.get(number, b"")[:_LONGEST_LINE].decode("utf-8-sig", "replace")


def _reason(line: str, finding: Finding, item: VerdictItem) -> str:
    """The reason in the line's ignore comment. Empty if there is none for this finding."""
    if (comment := ignore_comment_in(line)) is None:
        return ""
    alike = (each for each in item["findings"] if each["type"] == finding["type"])
    own = {finding["type"], *(each.get("rule", "").lower() for each in alike)}
    if comment.names and comment.names.isdisjoint(own):
        return ""
    return redact_text(comment.reason)[:_LONGEST_REASON]
