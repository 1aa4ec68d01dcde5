from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bug_hunter.reports.markdown import render_within
from bug_hunter.reports.view import ReportView
from support import finding
from support.reports import CRASHED, many, report

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = [
    "`",
    "``",
    "```",
    "\\",
    "|",
    "\n",
    " ",
    "a",
    "<b>",
    "# ",
    "![x](y)",
    "*",
    "_",
    "1. ",
    "- ",
    "&lt;",
    "~~",
]


def structure(text):
    tokens = MARKDOWN.parse(text)
    inner = (child for token in tokens for child in token.children or [])
    return [token.type for token in (*tokens, *inner) if token.type not in ("text", "code_inline")]


def with_text(text):
    fields = {"description": text, "title": text, "file": text, "fix_code": f"{text}\nx"}
    return report(finding(**fields), finding(**fields, line=90, confidence=0.1))


@settings(max_examples=300)
@given(st.lists(st.sampled_from(MARKUP), min_size=1, max_size=8).map("".join).filter(str.strip))
@example("`a\\|<b>`")
def test_text_never_becomes_markup(text):
    assert structure(with_text(text)) == structure(with_text("plain"))


def test_ordinary_text_stays_readable():
    text = "The call `total(a[0])` drops user_id and C:\\tmp (see R&D)."
    assert text in report(finding(description=text))


def test_sections_and_a_fix_that_keeps_its_lines():
    fix = "if rows:\n    return rows[0]"
    text = report(
        finding(fix_code=fix),
        finding(line=50, confidence=0.6, description="Maybe a stale cache"),
        finding(line=90, confidence=0.2, description="Hardly a leak"),
        finding(line=130, style=True, description="Rename x"),
    )
    accepted, todo, disputed, rejected = text.split("\n## ")[1:5]
    assert f"```py\n{fix}\n```" in accepted
    assert "`app.py:1` (Logic & Correctness Reviewer)" in todo
    assert "Maybe a stale cache" in disputed
    assert "Hardly a leak" in rejected
    assert "Rename x" not in text


def test_a_shortened_report_keeps_its_outcome_and_counts_what_it_leaves_out():
    view = ReportView(many(300) | {"fail_on_severity": "major", "reviewers": [CRASHED]})
    text = render_within(view, 5000)
    shown = text.count("\n### ")
    assert len(text.encode()) <= 5000
    assert shown
    assert f"… and {300 - shown} more in the full report." in text
    assert "Gate failed: 300 findings" in text
    assert "semgrep: crashed" in text
    assert render_within(view, 10) == ""
