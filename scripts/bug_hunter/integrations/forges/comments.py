"""The text of our comments, with all that comes from a finding or a person escaped."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bug_hunter.core.templates import environment
from bug_hunter.core.terminal import plural, printable
from bug_hunter.integrations.forges.markers import Post, marked, unmarked
from bug_hunter.reports import markdown_text
from bug_hunter.reports.entry import Entry
from bug_hunter.reports.markdown import render_proof
from bug_hunter.reports.proof import ShownProof
from bug_hunter.reports.view import PREEXISTING, ReportView

if TYPE_CHECKING:
    from jinja2 import Environment

LONGEST_FIX = 20_000
MOST_ROWS = 200
SHORT_COMMIT = 8
_LONGEST_TEXT = 2000
_LONGEST_BLOCK, _LONGEST_BLOCK_IN_SUMMARY = 12_000, 2000
_ROWS_FOR_A_PROOF = 25  # a proof takes about as much room in the summary
_ROOM_FOR_STATUS = 1000  # and for a marker that grows
_STATUS = re.compile(r"> \*\*.*\n\s*")
_QUICK_ACTION = re.compile(r"(?m)^/\w")
_JOINER = "\u2060"  # invisible, and breaks up a mention, an issue reference or a URL
_CODE_OR_LINK_START = re.compile(
    r"\\[^#]|(`+)(?!`).+?(?<!`)\1(?!`)|(?P<live>@|[#!](?=\d)|GH(?=-\d)|:(?=//)|www(?=\.))", re.I
)


class Row(NamedTuple):
    post: Post
    description: str
    remark: str = ""
    proof: ShownProof | None = None  # if it has no comment of its own to show it


class Summary(NamedTuple):
    commit: str
    view: ReportView | None  # None if the review gave no verdict
    sections: dict[str, list[Row]]
    kept: Sequence[Post]  # for the marker: findings without a thread, most important first


def inert(text: str) -> str:
    """One line of Markdown that notifies nobody, links nowhere and loads nothing."""
    escaped = markdown_text.inline(text[:_LONGEST_TEXT])
    return _CODE_OR_LINK_START.sub(lambda m: m[0] + _JOINER if m["live"] else m[0], escaped)


def finding_body(
    entry: Entry, post: Post, suggestion_label: str | None, commit: str, longest: int
) -> str:
    """To fit, the blocks of a proof are cut."""
    template, fix = _templates().get_template("finding.md.j2"), _fix(entry, suggestion_label)
    room = _LONGEST_BLOCK
    while True:
        proof = _proof(entry.proof, room) if entry.proof else ""
        text = template.render(entry=entry, fix=fix, proof=proof, commit=commit[:SHORT_COMMIT])
        body = marked("finding", [post], text)
        if len(body.encode()) <= longest - _ROOM_FOR_STATUS or not (proof and room):
            return body
        room //= 2


def has_suggestion(body: str, entry: Entry, suggestion_label: str) -> bool:
    return _fix(entry, suggestion_label) in body


def with_status(body: str, post: Post, status: str) -> str:
    """An earlier comment with a new marker and status line. The rest of its text stays."""
    text = unmarked(body)
    text = text[found.end() :] if (found := _STATUS.match(text)) else text
    return marked("finding", [post], f"> **{status}**\n\n{text}" if status else text)


def summary_body(summary: Summary, longest: int) -> str:
    """To fit, rows are cut before the marker is, since the marker records dismissals."""
    template, rows, kept = _templates().get_template("summary.md.j2"), MOST_ROWS, summary.kept
    while True:
        text = template.render(
            summary._asdict(),
            most=rows,
            most_proofs=rows // _ROWS_FOR_A_PROOF,
            short=SHORT_COMMIT,
            preexisting=PREEXISTING,
        )
        body = marked("summary", kept, text)
        if len(body.encode()) <= longest or not (rows or kept):
            return body
        if rows and len(text.encode()) > longest // 2:
            rows //= 2
        else:
            kept = kept[: len(kept) * 3 // 4]
            rows = rows if kept else rows // 2


def preview(writes: Sequence[Mapping[str, Any]]) -> str:
    """The requests of a dry run, as readable text."""
    parts = []
    for write in writes:
        body = write["body"]
        parts += [f"\n── {write['method']} {write['url']}", unmarked(body.get("body", str(body)))]
        for each in body.get("comments", ()):
            parts += [f"\n── on {each['path']}:{each['line']}", unmarked(each["body"])]
    return "\n".join(parts)


def _proof(proof: ShownProof, longest: int = _LONGEST_BLOCK_IN_SUMMARY) -> str:
    return render_proof(proof, longest, inert, _fenced)


def _fenced(text: str, language: str) -> str:
    """GitLab looks for quick actions with patterns that a block's own text can mislead."""
    return markdown_text.fenced(re.sub(r"(?m)^(?=/\w+(?:\s|$))", _JOINER, text), language)


def _fix(entry: Entry, suggestion_label: str | None) -> str:
    can_commit = (
        entry.edit and suggestion_label and not (entry.proof and entry.proof.has_tested_patch)
    )
    if not (entry.shown_fix or can_commit):
        return ""
    if entry.fix is None or len((code := entry.fix["fix_code"]).encode()) > LONGEST_FIX:
        return ""
    if "```" in code and _QUICK_ACTION.search(code):  # GitLab may take the fence for closed
        return ""
    edit = entry.edit
    if edit and suggestion_label and printable(edit.text) == edit.text:
        ticks = markdown_text.fenced(edit.text).partition("\n")[0]
        return f"{ticks}{suggestion_label}\n{edit.text}\n{ticks}"
    shown = markdown_text.fenced(code, markdown_text.language_of(entry.file))
    return f"{entry.fix_label}:\n\n{shown}"


@cache
def _templates() -> "Environment":
    folder = Path(__file__).with_name("templates")
    return environment(folder, inert=inert, code=markdown_text.code, plural=plural, proof=_proof)
