"""HTTP calls that wait out a rate limit, and give up in time."""

import time
from collections.abc import Callable
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from bug_hunter.core.errors import IncompleteError

ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 120.0
_PASSING_FAULTS = (500, 502, 503, 504, 529)


def send(
    client: httpx.Client,
    method: str,
    url: str,
    *,
    repeatable: bool = True,
    longest_wait: float = LONGEST_WAIT_SECONDS,
    unstated_wait: float = 1.0,
    sleep: Callable[[float], None] = time.sleep,
    **options: Any,
) -> httpx.Response:
    """The last response, whatever its status.

    A throttled request was not carried out, so it is always tried again. A server's fault is
    tried again only if the request is `repeatable`: a comment may have been posted all the same.
    """
    for attempt in range(ATTEMPTS):
        try:
            response = client.request(method, url, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            host = client.base_url.host or url.partition("?")[0]
            raise IncompleteError(
                f"no answer from {host}: {error or type(error).__name__}"
            ) from error
        throttled = is_throttled(response)
        if not (throttled or (repeatable and response.status_code in _PASSING_FAULTS)):
            break
        stated = _stated_wait(response.headers)
        wait = (unstated_wait if throttled else 0.5) * 2**attempt if stated is None else stated
        if attempt == ATTEMPTS - 1 or not wait <= longest_wait:
            break
        sleep(max(wait, 0.0))
    return response


def is_throttled(response: httpx.Response) -> bool:
    if response.status_code == httpx.codes.FORBIDDEN:  # GitHub's way of saying it
        spent = response.headers.get("x-ratelimit-remaining") == "0"
        return spent or "retry-after" in response.headers or "rate limit" in response.text.lower()
    return response.status_code == httpx.codes.TOO_MANY_REQUESTS


def _stated_wait(headers: httpx.Headers) -> float | None:
    """Servers give seconds, an HTTP date, an epoch time or an ISO 8601 time."""
    after = headers.get("retry-after")
    reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset")
    try:
        if after and after[0].isalpha():
            return parsedate_to_datetime(after).timestamp() - time.time()
        if after:
            return float(after)
        if reset and headers.get("x-ratelimit-remaining", "0") == "0":
            moment = (
                float(reset) if reset.isdecimal() else datetime.fromisoformat(reset).timestamp()
            )
            return moment - time.time()
    except ValueError:
        return None
    return None
