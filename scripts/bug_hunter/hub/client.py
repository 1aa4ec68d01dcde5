"""One exchange with the hub. No review waits for this: see `consent.sync_later`."""

import time
from http import HTTPStatus
from pathlib import Path

import httpx

from bug_hunter.core import schemas
from bug_hunter.core.errors import BugHunterError, IncompleteError, InputError
from bug_hunter.core.files import write_bytes, write_text
from bug_hunter.diagnosis.experience import own_experience
from bug_hunter.hub import protocol
from bug_hunter.hub.login import Login, require_login
from bug_hunter.memory.sharing import pool as consent
from bug_hunter.memory.sharing.pool import SCHEMA, Experience

TIMEOUT_SECONDS = 10.0
# In our own words: the hub's could be anything.
_REFUSALS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "it does not know this key, or has revoked it",
    HTTPStatus.TOO_MANY_REQUESTS: "there were too many requests; try again in a minute",
    HTTPStatus.UNPROCESSABLE_ENTITY: "it cannot read this release's rules; upgrade the hub",
}


def payload(root: Path) -> bytes:
    """The whole body of the one request that is ever made."""
    experience = own_experience(root)
    schemas.require(experience, SCHEMA, "this project's experience")
    return protocol.encode(experience)


def sync(root: Path) -> Experience:
    """Send the project's totals, and keep the pool that comes back."""
    login, folder = require_login(), consent.folder_of(root)
    if not consent.has_consent(root):
        raise InputError(
            "sharing is off for this project, so nothing was sent",
            remedy="See what it would send with `sync --dry-run`; agree with `sync yes`.",
        )
    try:
        pool = _exchange(login, payload(root))
    except BugHunterError as error:
        write_text(folder / consent.ATTEMPT, str(error))
        raise
    write_bytes(folder / consent.POOL, protocol.encode(pool))
    write_text(folder / consent.ATTEMPT, "")
    return pool


def _exchange(login: Login, body: bytes) -> Experience:
    headers = {
        "authorization": f"Bearer {login.key}",
        "content-type": "application/json",
        "accept-encoding": "identity",
        "user-agent": "bug-hunter",
    }
    try:
        url = httpx.URL(login.url + protocol.PATH)
        with httpx.stream(
            "PUT",
            url,
            content=body,
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            follow_redirects=False,
            # A proxy from the environment would carry plain HTTP off this machine.
            trust_env=url.scheme == "https",
        ) as response:
            return _pool_in(response)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        reason = str(error)[:200] or type(error).__name__
        raise IncompleteError(f"no answer from {login.url}: {reason}") from error


def _pool_in(response: httpx.Response) -> Experience:
    if response.status_code != HTTPStatus.OK:
        unknown = "redirects are not followed" if response.is_redirect else "nothing was synced"
        reason = _REFUSALS.get(response.status_code, unknown)
        raise IncompleteError(f"the hub answered {response.status_code}: {reason}")
    body, deadline = b"", time.monotonic() + TIMEOUT_SECONDS
    for chunk in response.iter_raw():
        if len(body := body + chunk) > protocol.MOST_BYTES or time.monotonic() > deadline:
            raise IncompleteError("the hub's answer is too long or too slow, and was not used")
    if (pool := protocol.decode(body)) is None:
        raise IncompleteError(
            "the hub's answer does not follow schemas/hub_experience.json, and was not used.",
            remedy="If the hub is of a later release, upgrade bug-hunter.",
        )
    return pool
