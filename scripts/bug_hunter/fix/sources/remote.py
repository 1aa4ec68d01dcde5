"""A tracker's host. Its credentials go nowhere else, whatever a redirect or a link says."""

import os
import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import httpx

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.http import is_throttled, send
from bug_hunter.fix.config import FixConfig
from bug_hunter.redaction import MASK

_SHORTEST_SECRET = 8  # masking `admin` or `test` everywhere would garble the text


def credential(*names: str) -> str:
    """The first of these variables that is set."""
    for name in names:
        if value := os.environ.get(name, "").strip():
            if not (value.isascii() and value.isprintable()):  # the client's error would quote it
                raise InputError(
                    f"${name} holds characters that cannot be sent", remedy="Set it anew."
                )
            return value
    return ""


def without_credentials(value: Any, config: FixConfig) -> Any:
    """Redaction knows secrets by their shape. Ours are known by their value."""
    if isinstance(value, list):
        return [without_credentials(each, config) for each in value]
    if isinstance(value, dict):
        return {key: without_credentials(each, config) for key, each in value.items()}
    for name in config.secret_names if isinstance(value, str) else ():
        if len(secret := os.environ.get(name, "").strip()) >= _SHORTEST_SECRET:
            value = value.replace(secret, MASK)
    return value


TIMEOUT_SECONDS = 30.0
MAX_ANSWER_BYTES = 32 << 20
MAX_PAGES = 200
_TRANSFER_SECONDS = 120.0
_MAX_REDIRECTS = 5
_LONGEST_EXPLANATION = 300
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Uncompressed, so that the limit on what arrives is a limit on memory.
_HEADERS = {"user-agent": "bug-hunter", "accept-encoding": "identity"}


class RefusedError(InputError):
    def __init__(self, status: int, message: str, remedy: str = "") -> None:
        super().__init__(message, remedy=remedy)
        self.status = status


class _Bounded(httpx.SyncByteStream):
    def __init__(self, response: httpx.Response, limit: int) -> None:
        self._host, self._stream, self._limit = response.url.host, response.stream, limit
        self._is_compressed = response.headers.get("content-encoding", "identity") != "identity"

    def __iter__(self) -> Iterator[bytes]:
        size, deadline = 0, time.monotonic() + _TRANSFER_SECONDS
        if self._is_compressed:
            raise IncompleteError(f"{self._host} compressed its answer, though asked not to")
        for chunk in self._stream if isinstance(self._stream, httpx.SyncByteStream) else ():
            if (size := size + len(chunk)) > self._limit:
                raise InputError(f"the answer is over the limit of {self._limit >> 20} MiB")
            if time.monotonic() > deadline:
                raise IncompleteError(f"{self._host} took over {_TRANSFER_SECONDS:g} s to answer")
            yield chunk

    def close(self) -> None:
        if isinstance(self._stream, httpx.SyncByteStream):
            self._stream.close()


class Remote:
    def __init__(self, url: str, credentials: Mapping[str, str], login_remedy: str) -> None:
        self.url = url.rstrip("/")
        self._home, self._credentials, self._remedy = parse_url(url), credentials, login_remedy
        if self._home.scheme not in ("http", "https") or self._home.userinfo:
            raise InputError("a tracker's address must be like https://HOST, without a password")
        if credentials and not self._is_private(self._home):
            raise InputError(f"credentials are not sent to {self._home.host} without https")

    def is_home(self, url: httpx.URL) -> bool:
        return (url.scheme, url.netloc) == (self._home.scheme, self._home.netloc)

    def _is_private(self, url: httpx.URL) -> bool:
        return url.scheme == "https" or (url.host in _LOOPBACK and self._home.host in _LOOPBACK)

    def ask(self, path: str, *, method: str = "GET", **options: Any) -> httpx.Response:
        """A call of the API. It follows redirects only within the host."""
        url = parse_url(self.url + path).copy_merge_params(options.pop("params", {}))
        return self._follow(method, url, MAX_ANSWER_BYTES, may_leave=False, **options)

    def download(self, url: str, limit: int, *, anonymous: bool = False) -> httpx.Response:
        """Files are served from storage hosts, which get no credentials."""
        return self._follow("GET", parse_url(url), limit, may_leave=True, anonymous=anonymous)

    def _follow(
        self,
        method: str,
        url: httpx.URL,
        limit: int,
        *,
        may_leave: bool,
        anonymous: bool = False,
        headers: Mapping[str, str] | None = None,
        **options: Any,
    ) -> httpx.Response:
        with self._client(limit) as client:
            for _ in range(_MAX_REDIRECTS + 1):
                if not self.is_home(url):
                    anonymous = True  # for good: another host must not steer a request with them
                    if not (may_leave and self._is_private(url)):
                        message = f"{self._home.host} redirects to {url.scheme}://{url.host}"
                        raise RefusedError(httpx.codes.FOUND, message, self._remedy)
                sent = {**(headers or {}), **({} if anonymous else self._credentials)}
                response = send(client, method, str(url), headers=sent, **options)
                client.cookies.clear()  # they would go to any port of the host
                if response.next_request is None:
                    return self._accepted(response)
                url = response.next_request.url
        raise IncompleteError(f"{self._home.host} redirects without end")

    @cached_property
    def _trust(self) -> Any:
        return httpx.create_ssl_context()

    def _client(self, limit: int) -> httpx.Client:
        def bound(response: httpx.Response) -> None:
            response.stream = _Bounded(response, limit)

        return httpx.Client(
            headers=_HEADERS,
            timeout=TIMEOUT_SECONDS,
            verify=self._trust,
            event_hooks={"response": [bound]},
        )

    def _accepted(self, response: httpx.Response) -> httpx.Response:
        # With an expired token Jira answers as it would a stranger: 200, and no issues.
        login = response.headers.get("x-seraph-loginreason", "")
        if "FAILED" in login or "DENIED" in login:
            message = f"{response.url.host} refused the credentials"
            raise RefusedError(httpx.codes.UNAUTHORIZED, message, self._remedy)
        if response.is_success:
            return response
        message = f"{_name(response)} gave {response.status_code}{self._explanation(response)}"
        if is_throttled(response) or response.is_server_error:
            raise IncompleteError(message, remedy="Run it again later.")
        is_login = response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
        raise RefusedError(response.status_code, message, self._remedy if is_login else "")

    def _explanation(self, response: httpx.Response) -> str:
        """What the server said, unless it is a page, or may quote the credentials."""
        said = " ".join(response.text.split())
        quotes_us = any(value.split()[-1] in said for value in self._credentials.values())
        is_json = "json" in response.headers.get("content-type", "")
        if quotes_us or not is_json or response.status_code == httpx.codes.UNAUTHORIZED:
            return ""
        return f": {said[:_LONGEST_EXPLANATION]}"


def parse_url(text: str) -> httpx.URL:
    try:
        return httpx.URL(text)
    except httpx.InvalidURL as error:
        raise InputError("an address of the issue source is not valid") from error


def json_of(response: httpx.Response, kind: type = dict) -> Any:
    try:
        if isinstance(data := response.json(), kind):
            return data
    except ValueError:
        pass
    raise IncompleteError(
        f"{_name(response)} did not give the JSON of its API",
        remedy="Check the address. A login page in front of the API also does this.",
    )


def too_many_pages() -> InputError:
    return InputError(f"the answer has over {MAX_PAGES} pages", remedy="Narrow the search.")


def _name(response: httpx.Response) -> str:
    return f"{response.url.host}{response.url.path}"
