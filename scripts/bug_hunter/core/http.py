"""The HTTP client for forges, issue trackers, model APIs and the hub.

A `Remote` belongs to one host. Its credentials go nowhere else, whatever a redirect or a link says.
"""

import ssl
import time
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from http import HTTPStatus
from typing import Any, NamedTuple, NoReturn

import httpx

from bug_hunter.core.clock import seconds_of
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.network import is_loopback

PAGE_SIZE = 100
MAX_PAGES = 200
_ATTEMPTS = 4
_MAX_REDIRECTS = 5
_CONNECT_SECONDS = 15.0
_SERVER_FAULT_WAIT_SECONDS = 0.5
_TEMPORARY_FAULTS = (500, 502, 503, 504, 529)
_LONGEST_EXPLANATION = 300
# Answers must be uncompressed, so that the limit on their size is also a limit on memory.
_HEADERS = {"user-agent": "bug-hunter", "accept-encoding": "identity"}
_CHECK_ADDRESS = "Check the API's address. A login page in front of the API also does this."

Query = Mapping[str, Any]
# Given a page and its number, the query parameters of the next page, or None after the last.
NextPage = Callable[[httpx.Response, int], Query | None]


class Limits(NamedTuple):
    answer_bytes: int = 32 << 20
    silence_seconds: float = 30.0  # between any two packets
    transfer_seconds: float = 120.0  # for the whole body of an answer
    throttled_wait_seconds: float = 1.0  # the first wait, if the server does not name one
    longest_wait_seconds: float = 120.0  # a request that would have to wait longer is not retried


DEFAULT_LIMITS = Limits()


class RefusedError(InputError):
    """The server will not carry out this request, so repeating it would not help."""

    def __init__(self, status: int, message: str, remedy: str = "") -> None:
        super().__init__(message, remedy=remedy)
        self.status = status


class TooLargeError(InputError):
    """An answer has more bytes or pages than its limit."""


def linked_page(response: httpx.Response, number: int) -> Query | None:
    """Paging as GitHub and GitLab do it. Only the link's query is used, never its host or path."""
    link = response.links.get("next")
    if not (link or response.headers.get("x-next-page")):
        return None
    return {"page": number + 1, **(parse_url(link["url"]).params if link else {})}


class Remote:
    def __init__(
        self,
        url: str,
        credentials: Mapping[str, str] | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        login_remedy: str = "",
        follow_redirects: bool = False,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        """`credentials` are headers. With `follow_redirects`, requests may move within the host."""
        self.url, self._home, self.limits = url.rstrip("/"), parse_url(url), limits
        self._credentials, self._login_remedy = credentials or {}, login_remedy
        self._follows_redirects = follow_redirects
        uses_tls = self._home.scheme == "https"
        try:
            self._client = httpx.Client(
                base_url=self.url,
                headers={**_HEADERS, **(headers or {}), **self._credentials},
                timeout=httpx.Timeout(
                    limits.silence_seconds, connect=min(limits.silence_seconds, _CONNECT_SECONDS)
                ),
                verify=_tls_context(uses_tls),
                # A proxy from the environment would carry plain HTTP off this machine.
                trust_env=uses_tls or not is_loopback(self._home.host),
            )
        except ValueError as error:  # its message may quote a password
            if "proxy" not in str(error):
                raise
            raise InputError(
                "the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is of an unknown kind",
                remedy="Begin it with http://, https://, socks5:// or socks5h://.",
            ) from error
        self.close = weakref.finalize(self, self._client.close)

    def is_home(self, url: httpx.URL) -> bool:
        return (url.scheme, url.netloc) == (self._home.scheme, self._home.netloc)

    def is_confidential(self, url: httpx.URL) -> bool:
        """Whether traffic to `url` is encrypted, or stays on this machine as the remote's does."""
        return url.scheme == "https" or (is_loopback(url.host) and is_loopback(self._home.host))

    def send(
        self, method: str, path: str, *, repeatable: bool = True, **options: Any
    ) -> httpx.Response:
        """The last response, whatever its status. `options` are those of httpx.

        A throttled request was not carried out, so it is always retried. After a server's fault
        or a dropped connection only a `repeatable` one is: a comment may have been posted anyway.
        """
        for attempt in range(_ATTEMPTS):
            try:
                response = self._send_once(method, path, **options)
            except IncompleteError as error:
                if not (repeatable and _was_dropped(error.__cause__)) or attempt == _ATTEMPTS - 1:
                    raise
                time.sleep(_SERVER_FAULT_WAIT_SECONDS * (2**attempt - 1))
                continue
            if _is_throttled(response):
                first_wait = self.limits.throttled_wait_seconds
            elif repeatable and response.status_code in _TEMPORARY_FAULTS:
                first_wait = _SERVER_FAULT_WAIT_SECONDS
            else:
                break
            stated = _stated_wait(response.headers)
            wait = first_wait * 2**attempt if stated is None else stated
            if attempt == _ATTEMPTS - 1 or not wait <= self.limits.longest_wait_seconds:
                break
            time.sleep(max(wait, 0.0))
        return response

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """A successful response. Any other is raised, as `check` decides."""
        for _ in range(_MAX_REDIRECTS + 1):
            response = self.send(method, path, **options)
            if not (response.next_request and self._follows_redirects):
                return self.check(response)
            if not self.is_home(url := response.next_request.url):
                raise self._refused_redirect(url)
            path = str(url)
            options.pop("params", None)  # the new address has its own query
        raise IncompleteError(f"{self._home.host} redirects without end")

    def get(self, path: str, **params: Any) -> Any:
        """The JSON object at `path`."""
        return json_of(self.request("GET", path, params=params or None))

    def pages(
        self, path: str, query: Query, next_page: NextPage = linked_page, method: str = "GET"
    ) -> Iterator[httpx.Response]:
        """Each page of a list. A POST carries the query as its JSON body."""
        carrier = "params" if method == "GET" else "json"
        for number in range(1, MAX_PAGES + 1):
            yield (response := self.request(method, path, **{carrier: query}))
            if (changes := next_page(response, number)) is None:
                return
            query = {**query, **changes}
        raise TooLargeError(f"{self._home.host}{path} has more than {MAX_PAGES} pages")

    def rows(self, path: str, per_page: int = PAGE_SIZE, **params: Any) -> Iterator[Any]:
        """The items of a list whose pages are JSON arrays."""
        for response in self.pages(path, {**params, "per_page": per_page}):
            yield from json_of(response, list)

    def download(self, link: str, max_bytes: int, *, anonymous: bool = False) -> httpx.Response:
        """A file. It may be on a storage host, which gets no credentials."""
        url, limits = parse_url(link), self.limits._replace(answer_bytes=max_bytes)
        for _ in range(_MAX_REDIRECTS + 1):
            if not self.is_home(url):
                # Also after a redirect back: another host must not steer a request that has them.
                anonymous = True
                if not self.is_confidential(url):
                    raise self._refused_redirect(url)
            origin = f"{url.scheme}://{url.netloc.decode()}"
            host = Remote(origin, None if anonymous else self._credentials, limits=limits)
            response = host.send("GET", str(url))
            if response.next_request is None:
                return self.check(response)
            url = response.next_request.url
        raise IncompleteError(f"{self._home.host} redirects without end")

    def check(self, response: httpx.Response) -> httpx.Response:
        """Raises `RefusedError`, or `IncompleteError` if the request may succeed later."""
        if response.is_success:
            return response
        status = response.status_code
        message = f"{_describe(response)} gave {status}{self._explanation(response)}"
        if _is_throttled(response):
            raise IncompleteError(message, remedy="The rate limit is used up. Run it again later.")
        if response.is_server_error:
            raise IncompleteError(message, remedy="Run it again later.")
        if not response.is_client_error:
            raise IncompleteError(message, remedy=_CHECK_ADDRESS)
        is_about_login = status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
        raise RefusedError(status, message, self._login_remedy if is_about_login else "")

    def _send_once(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            request = self._client.build_request(method, path, **options)
            if not self.is_home(request.url):
                raise InputError(f"{request.url.host} is not the host of {self._home.host}'s API")
            with closing(self._client.send(request, stream=True)) as streamed:
                body = _read_body(streamed, self.limits)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            reason = str(error)[:_LONGEST_EXPLANATION] or type(error).__name__
            host = self._home.host or "the server"
            raise IncompleteError(f"no answer from {host}: {reason}") from error
        response = httpx.Response(
            streamed.status_code, headers=streamed.headers, content=body, request=request
        )
        response.next_request = streamed.next_request
        return response

    def _refused_redirect(self, url: httpx.URL) -> RefusedError:
        message = f"{self._home.host} redirects to {url.scheme}://{url.host}"
        return RefusedError(HTTPStatus.FOUND, message, self._login_remedy)

    def _explanation(self, response: httpx.Response) -> str:
        """The server's own words, unless they are a web page or may quote the credentials."""
        text = " ".join(response.text.split())
        quotes_credentials = any(value.split()[-1] in text for value in self._credentials.values())
        is_json = "json" in response.headers.get("content-type", "")
        if quotes_credentials or not is_json or response.status_code == HTTPStatus.UNAUTHORIZED:
            return ""
        return f": {text[:_LONGEST_EXPLANATION]}"


def parse_url(text: str) -> httpx.URL:
    try:
        return httpx.URL(text)
    except httpx.InvalidURL as error:  # its message may quote a password
        raise InputError("a server's address is not a valid URL") from error


class _JsonObject(dict[str, Any]):
    """Turns an answer of an unexpected shape into a clear error instead of a crash."""

    def __missing__(self, key: str) -> NoReturn:
        raise IncompleteError(f"the server's answer has no `{key}`", remedy=_CHECK_ADDRESS)


def json_of(response: httpx.Response, kind: type = dict) -> Any:
    with suppress(ValueError):
        if isinstance(data := response.json(object_hook=_JsonObject), kind):
            return data
    message = f"{_describe(response)} did not give the JSON of its API"
    raise IncompleteError(message, remedy=_CHECK_ADDRESS)


def _describe(response: httpx.Response) -> str:
    """The request without its query, which may hold a signature."""
    return f"{response.request.method} {response.url.host}{response.url.path}"


@cache
def _tls_context(uses_tls: bool) -> ssl.SSLContext:
    """Loading the certificates takes longer than the rest of a call, and plain HTTP needs none."""
    return httpx.create_ssl_context() if uses_tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _read_body(response: httpx.Response, limits: Limits) -> bytes:
    host = response.url.host
    if response.headers.get("content-encoding", "identity") != "identity":
        raise IncompleteError(f"{host} compressed its answer, though asked not to")
    body, deadline = bytearray(), time.monotonic() + limits.transfer_seconds
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > limits.answer_bytes:
            limit = f"{limits.answer_bytes / (1 << 20):.2g} MiB"
            raise TooLargeError(f"the answer of {host} is over the limit of {limit}")
        if time.monotonic() > deadline:
            raise IncompleteError(f"{host} took over {limits.transfer_seconds:g} s to answer")
    return bytes(body)


def _was_dropped(error: BaseException | None) -> bool:
    if isinstance(error, httpx.ConnectError):  # as in a handshake; a wrong address stays wrong
        return "reset" in str(error) or "EOF" in str(error)
    return isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)


def _is_throttled(response: httpx.Response) -> bool:
    if response.status_code == HTTPStatus.FORBIDDEN:  # GitHub reports a rate limit this way
        spent = response.headers.get("x-ratelimit-remaining") == "0"
        return spent or "retry-after" in response.headers or "rate limit" in response.text.lower()
    return response.status_code == HTTPStatus.TOO_MANY_REQUESTS


def _stated_wait(headers: httpx.Headers) -> float | None:
    """Servers give seconds, an HTTP date, an epoch time or an ISO 8601 time."""
    after = headers.get("retry-after")
    reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset")
    with suppress(ValueError):
        if after and after[0].isalpha():
            return parsedate_to_datetime(after).timestamp() - time.time()
        if after:
            return float(after)
        if reset and headers.get("x-ratelimit-remaining", "0") == "0":
            moment = float(reset) if reset.isdecimal() else seconds_of(reset)
            return None if moment is None else moment - time.time()
    return None
