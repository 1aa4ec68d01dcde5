"""A forge's REST API, with paced writes and dry runs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from bug_hunter.core.http import Limits, RefusedError, Remote, json_of
from bug_hunter.core.network import bearer
from bug_hunter.core.terminal import say

_LIMITS = Limits(throttled_wait_seconds=60)  # as GitHub asks, when it names no time


class Api(Remote):
    def __init__(self, url: str, token: str, *, dry_run: bool, write_pause: float = 0) -> None:
        super().__init__(url, bearer(token), limits=_LIMITS)
        self._write_pause, self._dry_run = write_pause, dry_run
        self.written: list[dict[str, Any]] = []  # in a dry run, what would have been sent

    def write(self, method: str, path: str, body: dict[str, Any]) -> Any:
        """The forge's answer, which is empty in a dry run."""
        answer: Any = {}
        if not self._dry_run:
            time.sleep(self._write_pause if self.written else 0)
            response = self.request(method, path, json=body, repeatable=method != "POST")
            answer = json_of(response) if response.content else {}
        self.written.append({"method": method, "url": self.url + path, "body": body})
        return answer


@contextmanager
def optional(consequence: str = "") -> Iterator[None]:
    """Go on if the forge refuses the request. Unless that is a 404, print the `consequence`."""
    try:
        yield
    except RefusedError as error:
        if consequence and error.status != HTTPStatus.NOT_FOUND:
            say(f"{consequence}: {error}")
