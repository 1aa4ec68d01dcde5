"""What a reader gets in ten seconds: whether to merge, and each finding's title."""

import pytest

from bug_hunter.reports.entry import Entry
from support import finding
from support.reports import report, verdict_of


@pytest.mark.parametrize(
    ("severity", "advice"),
    [
        ("critical", "Do not merge yet: mend BUG-001 first."),
        ("major", "Check BUG-001 before you merge."),
        ("minor", "Nothing found should stop the merge."),
    ],
)
def test_a_plain_review_ends_by_saying_whether_to_merge(severity, advice):
    shown = report(finding(severity=severity), format_name="terminal")
    assert shown.endswith(f"{advice}\n")
    assert "accepted" not in shown
    assert advice in report(finding(severity=severity)).split("\n")[2]


@pytest.mark.parametrize(
    ("fields", "title", "explanation"),
    [
        ({"title": "Short\npage", "description": "It is cut."}, "Short page", "It is cut."),
        (
            {"title": 7, "description": "It is cut. Users see less."},
            "It is cut.",
            "Users see less.",
        ),
        ({"description": "`a. B` fails, e.g. On 0. So."}, "`a. B` fails, e.g. On 0.", "So."),
        ({"description": "long " * 30}, "", ("long " * 30).strip()),
    ],
)
def test_a_title_is_the_reviewers_or_the_first_sentence(fields, title, explanation):
    entry = Entry(verdict_of(finding(**fields))["accepted"][0])
    assert (entry.title, entry.explanation) == (title, explanation)
