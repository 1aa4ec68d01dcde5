import time

import httpx
import pytest

from bug_hunter.core.http import send
from support.loopback import serve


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
    monkeypatch.setattr(time, "time", lambda: 1_000_000)
    answers, slept = iter([(status, {}, headers), (200, {})]), []
    with serve(lambda request: next(answers)) as server, httpx.Client(verify=False) as client:
        response = send(client, "POST", server.url, repeatable=repeatable, sleep=slept.append)
    assert (slept, response.status_code) == (waits, 200 if waits else status)
