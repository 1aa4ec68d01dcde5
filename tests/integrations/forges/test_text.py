import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bug_hunter.core.errors import InputError
from bug_hunter.integrations.forges.comments import inert
from bug_hunter.integrations.forges.markers import marked, posts_in
from bug_hunter.integrations.forges.reply_commands import status_of
from bug_hunter.integrations.forges.target import find_target

PIECES = ["@team", "#12", "![a](b)", "<img src=a>", "<!-- -->", "`", "``", "\\", "\n", " ", "a://b"]


@given(st.lists(st.sampled_from([*PIECES, "&#64;team", "/close"]), max_size=8).map("".join))
def test_text_neither_mentions_nor_links_nor_embeds(text):
    _, paragraph, _ = MarkdownIt().parse(f"x {inert(text)}")
    assert {token.type for token in paragraph.children} <= {"text", "code_inline"}
    shown = " ".join(token.content for token in paragraph.children if token.type == "text")
    assert not re.search(r"@\w|#\d|://", shown)


def test_code_keeps_its_characters():
    assert inert("`@cache` is lost") == "`@cache` is lost"


def test_only_a_whole_marker_at_the_start_counts():
    body = marked("summary", [], "text")
    assert posts_in(body, "summary") == []
    assert posts_in(f"> {body}", "summary") is None
    assert posts_in(body, "finding") is None
    assert posts_in("<!-- bug-hunter:AAAA -->", "summary") is None


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("False positive: the caller checks", "rejected"),
        ("> **Major** quoted\r\n\r\nThis is a false positive.", "rejected"),
        ("/bug-hunter reject the caller checks", "rejected"),
        ("won’t fix", "rejected"),
        ("👎🏽", "rejected"),
        ("Good catch, thanks", "accepted"),
        ("Fixed in abc123", "accepted"),
        ("False positive?", None),
        ("This is not a false positive", None),
        ("Intended behaviour is to throw, so this is wrong", None),
        ("-1 is returned here", None),
        ("", None),
    ],
)
def test_a_reply_decides_by_its_first_words(reply, status):
    assert status_of(reply) == status


@pytest.mark.parametrize(
    ("page", "api", "project"),
    [
        ("https://github.com/a/b/pull/7#top", "https://api.github.com", "a/b"),
        ("https://git.example.invalid/a/b/pull/7", "https://git.example.invalid/api/v3", "a/b"),
        ("https://x.invalid/a/b/c/-/merge_requests/7/diffs", "https://x.invalid/api/v4", "a/b/c"),
    ],
)
def test_a_page_names_its_api(page, api, project):
    assert find_target(page, None)[1:4] == (api, project, 7)


def test_an_address_with_a_password_is_refused():
    with pytest.raises(InputError):
        find_target("https://me:secret@x.invalid/a/b/pull/7", None)
