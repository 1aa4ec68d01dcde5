import time
from types import SimpleNamespace

import pytest

from bug_hunter.core import http
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.http import Limits, Remote, TooLargeError
from support.loopback import serve

LOGIN = {"authorization": "Bearer plain-words-only"}


@pytest.mark.parametrize(
    ("status", "headers", "repeatable", "waits"),
    [
        (429, {"retry-after": "7"}, False, [7]),
        (429, {}, False, [1]),
        (429, {"retry-after": "9000"}, True, []),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1000030"}, False, [30]),
        (429, {"x-ratelimit-reset": "1970-01-12T13:47:00Z"}, False, [20]),
        (403, {}, True, []),
        (502, {}, True, [0.5]),
        (502, {}, False, []),
    ],
)
def test_what_is_tried_again_and_when(monkeypatch, status, headers, repeatable, waits):
    answers, slept = iter([(status, {}, headers), (200, {})]), []
    clock = SimpleNamespace(time=lambda: 1_000_000, sleep=slept.append, monotonic=time.monotonic)
    monkeypatch.setattr(http, "time", clock)
    with serve(lambda request: next(answers)) as server:
        response = Remote(server.url).send("POST", "/", repeatable=repeatable)
    assert (slept, response.status_code) == (waits, 200 if waits else status)


def test_no_request_goes_to_another_host():
    with (
        serve(lambda request: (200, {})) as elsewhere,
        serve(lambda request: (307, b"", {"location": elsewhere.url})) as home,
    ):
        with pytest.raises(InputError, match="is not the host"):
            Remote(home.url, LOGIN).get(elsewhere.url)
        with pytest.raises(IncompleteError, match="307"):
            Remote(home.url, LOGIN).get("/")
        with pytest.raises(InputError, match="redirects to"):
            Remote(home.url, LOGIN, follow_redirects=True).get("/")
    assert elsewhere.requests == []


def test_a_download_that_left_the_host_comes_back_without_credentials_or_cookies():
    def answer(request):
        redirect = {"location": storage.url, "set-cookie": "session=1"}
        return (200, b"file") if request.path == "/back" else (302, b"", redirect)

    with (
        serve(answer) as home,
        serve(lambda request: (302, b"", {"location": f"{home.url}/back"})) as storage,
    ):
        assert Remote(home.url, LOGIN).download(f"{home.url}/file", 10).content == b"file"
    first, back = home.requests
    assert first.headers["authorization"] == LOGIN["authorization"]
    for request in (*storage.requests, back):
        assert (request.headers["authorization"], request.headers["cookie"]) == (None, None)


@pytest.mark.parametrize(
    "more",
    [
        {"x-next-page": "2"},
        {"link": '</other?page=2>; rel="next"'},
        {"link": '</other>; rel="next"'},
    ],
)
def test_the_next_page_is_asked_for_at_the_same_path(more):
    answers = iter([(200, [1], more), (200, [2])])
    with serve(lambda request: next(answers)) as server:
        assert list(Remote(f"{server.url}/api").rows("/list", state="open")) == [1, 2]
    last = server.requests[-1]
    assert (last.path, last.query["page"], last.query["state"]) == ("/api/list", "2", "open")


def test_too_many_bytes_or_pages_are_refused(monkeypatch):
    monkeypatch.setattr(http, "MAX_PAGES", 3)
    with serve(lambda request: (200, [1, 2, 3], {"x-next-page": "2"})) as server:
        with pytest.raises(TooLargeError, match="more than 3 pages"):
            list(Remote(server.url).rows("/list"))
        with pytest.raises(TooLargeError, match="over the limit"):
            Remote(server.url, limits=Limits(answer_bytes=5)).get("/list")
