"""A forge's REST API: paged, paced, and never followed to another host."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import httpx

from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.http import is_throttled, send
from bug_hunter.core.terminal import say

TIMEOUT_SECONDS = 30.0
UNSTATED_WAIT_SECONDS = 60.0
MOST_PAGES = 200
_LONGEST_EXPLANATION = 300
_CHECK_ADDRESS = "Check the API's address (--api-url)."


class RefusedError(IncompleteError):
    """The forge understood the request, and will not carry it out."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@contextmanager
def optional(consequence: str = "") -> Iterator[None]:
    """For a request that a review can be published without. Only a 404 goes unmentioned."""
    try:
        yield
    except RefusedError as error:
        if consequence and error.status != httpx.codes.NOT_FOUND:
            say(f"{consequence}: {error}")


class _Object(dict[str, Any]):
    def __missing__(self, key: str) -> NoReturn:
        raise IncompleteError(f"the forge's answer has no `{key}`", remedy=_CHECK_ADDRESS)


class Api:
    def __init__(self, client: httpx.Client, *, pause: float, dry_run: bool) -> None:
        self._client, self._pause, self._dry_run = client, pause, dry_run
        self.url = str(client.base_url).rstrip("/")
        self.written: list[dict[str, Any]] = []  # in a dry run, what would have been

    def get(self, path: str) -> Any:
        return _json(self._send("GET", path))

    def query(self, path: str, body: dict[str, Any]) -> Any:
        """A POST that only reads."""
        return _json(self._send("POST", path, json=body))

    def pages(self, path: str, size: int = 100) -> Iterator[Any]:
        """A link says whether there is a next page. Its address is not used: the token stays."""
        for page in range(1, MOST_PAGES + 1):
            response = self._send("GET", path, params={"per_page": size, "page": page})
            if not isinstance(rows := _json(response), list):
                raise IncompleteError(f"{_name(response)} did not give a list")
            yield from rows
            if "next" not in response.links and not response.headers.get("x-next-page"):
                return
        raise IncompleteError(f"{path} has more than {MOST_PAGES} pages")

    def write(self, method: str, path: str, body: dict[str, Any]) -> Any:
        """The answer; empty in a dry run."""
        answer: Any = {}
        if not self._dry_run:
            time.sleep(self._pause if self.written else 0)
            response = self._send(method, path, json=body, repeatable=method != "POST")
            answer = _json(response) if response.content else {}
        self.written.append({"method": method, "url": self.url + path, "body": body})
        return answer

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        response = send(self._client, method, path, unstated_wait=UNSTATED_WAIT_SECONDS, **options)
        if response.is_success:
            return response
        said = " ".join(response.text.split())[:_LONGEST_EXPLANATION]
        message = f"{_name(response)} gave {response.status_code}: {said}"
        if is_throttled(response):
            raise IncompleteError(message, remedy="The rate limit is used up. Run it again later.")
        if response.is_client_error:
            raise RefusedError(response.status_code, message)
        raise IncompleteError(message, remedy="Run it again: nothing is posted twice.")


def connect(url: str, token: str) -> httpx.Client:
    headers = {"authorization": f"Bearer {token}", "user-agent": "bug-hunter"}
    return httpx.Client(base_url=url, headers=headers, timeout=TIMEOUT_SECONDS)


def _json(response: httpx.Response) -> Any:
    try:
        return response.json(object_hook=_Object)
    except ValueError as error:
        raise IncompleteError(
            f"{_name(response)} did not give JSON", remedy=_CHECK_ADDRESS
        ) from error


def _name(response: httpx.Response) -> str:
    return f"{response.request.method} {response.url.host}{response.url.path}"
