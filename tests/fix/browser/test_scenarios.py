from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.core.errors import InputError
from bug_hunter.fix.browser import parse_scenarios, validate
from bug_hunter.fix.browser.scenarios import local_path, upload
from bug_hunter.fix.config import FixConfig

SEEN = [{"type": "visible", "selector": "h1", "expected_min": None}]


def test_every_problem_is_listed():
    scenarios = [
        {"url_path": "/", "assertions": []},
        {"url_path": "/", "actions": [{"type": "click"}], "assertions": [{"type": "url"}]},
        {"url_path": "file:///a", "assertions": SEEN},
        {
            "url_path": "/",
            "actions": [{"type": "goto", "value": "//a.invalid"}],
            "assertions": SEEN,
        },
    ]
    with pytest.raises(InputError) as caught:
        parse_scenarios(scenarios)
    assert str(caught.value).count("- scenario") == 5
    with pytest.raises(InputError, match="from 1"):
        parse_scenarios([])


@given(st.lists(st.sampled_from([*"/\\@:.#?\t a", "http:", "//", "localhost"])).map("".join))
def test_no_path_leaves_the_origin(page):
    if (path := local_path(page)) is not None:
        assert urlsplit(f"http://localhost:5{path}").netloc == "localhost:5"


def test_an_address_from_an_issue_is_moved_to_our_port():
    assert local_path("http://localhost:3000/cart?a=1#top") == "/cart?a=1#top"


def test_uploads_come_from_the_worktree_or_the_issue(repo, tmp_path):
    repo.write({"fixtures/a.png": "a", ".env": "b"})
    (outside := tmp_path / "1-shot.png").write_text("c")
    (repo.path / "link").symlink_to(outside)
    assert upload("fixtures/a.png", repo.path, []) == repo.path / "fixtures/a.png"
    assert upload("shot.png", repo.path, [outside]) == outside
    for name in ("../1-shot.png", str(outside), "link", ".env", ".git/config", "fixtures", "\0"):
        with pytest.raises(InputError):
            upload(name, repo.path, [])


def test_without_a_dev_server_nothing_passes(tmp_path):
    scenario = {"url_path": "/", "assertions": SEEN}
    result = validate([scenario], FixConfig(tmp_path), tmp_path, tmp_path)
    assert (result.status, result.passed) == ("skipped", False)
