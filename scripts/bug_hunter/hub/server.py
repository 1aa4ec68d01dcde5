"""The hub's server. Its one route takes a key's totals and answers with the pool."""

import asyncio
import math
import socket
import time
from collections import Counter
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bug_hunter.core.errors import InputError
from bug_hunter.core.terminal import say
from bug_hunter.hub import protocol
from bug_hunter.hub.database import open_hub

_WINDOW_SECONDS = 60
_BODY_SECONDS = 10
_MOST_CONNECTIONS = 200


class RateLimit:
    """Limits each key's requests a minute. Unknown keys share one count, to bound memory."""

    def __init__(self, most: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._most, self._clock = most, clock
        self._window_end = -math.inf
        self._counts: Counter[int | None] = Counter()

    def admit(self, key_id: int | None) -> None:
        if (now := self._clock()) >= self._window_end:
            self._window_end, self._counts = now + _WINDOW_SECONDS, Counter()
        self._counts[key_id] += 1
        if self._counts[key_id] > self._most:
            wait = {"retry-after": str(math.ceil(self._window_end - now))}
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, headers=wait)


def make_app(database: Path, limit: RateLimit) -> Starlette:
    async def exchange(request: Request) -> Response:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        key_id = await run_in_threadpool(_key_id, database, key) if scheme == "Bearer" else None
        limit.admit(key_id)
        if key_id is None:
            raise HTTPException(HTTPStatus.UNAUTHORIZED, headers={"www-authenticate": "Bearer"})
        pool = await run_in_threadpool(_exchange, database, key_id, await _body(request))
        return Response(pool, media_type="application/json")

    routes = [Route(protocol.PATH, exchange, methods=["PUT"])]
    return Starlette(routes=routes, exception_handlers={InputError: _unavailable})


def _key_id(database: Path, key: str) -> int | None:
    with open_hub(database) as hub:
        return hub.key_id(key)


def _exchange(database: Path, key_id: int, body: bytes) -> bytes:
    if (experience := protocol.decode(body)) is None:
        detail = "The body must follow schemas/hub_experience.json."
        raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, detail)
    with open_hub(database) as hub:
        hub.contribute(key_id, experience)
        return protocol.encode(hub.pool())


async def _body(request: Request) -> bytes:
    body = b""
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                if len(body := body + chunk) > protocol.MOST_BYTES:
                    detail = f"The limit is {protocol.MOST_BYTES} bytes."
                    raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT) from error
    return body


def _unavailable(_request: Request, error: Exception) -> Response:
    say(str(error))
    return PlainTextResponse("The hub cannot use its database.", HTTPStatus.SERVICE_UNAVAILABLE)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error


def make_server(
    app: Starlette, certificate: Path | None = None, private_key: Path | None = None
) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=private_key,
        limit_concurrency=_MOST_CONNECTIONS,
        log_level="warning",
        server_header=False,
        lifespan="off",
        ws="none",
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(f"cannot use the certificate {certificate}: {error}") from error
    return uvicorn.Server(config)
