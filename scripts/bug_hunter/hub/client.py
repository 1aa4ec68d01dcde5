"""Sending a project's totals to the hub. Reviews do it in the background, with `sync_later`."""

from http import HTTPStatus
from pathlib import Path

from bug_hunter.core import schemas
from bug_hunter.core.errors import BugHunterError, IncompleteError, InputError
from bug_hunter.core.files import write_bytes, write_text
from bug_hunter.core.http import Limits, Remote, TooLargeError
from bug_hunter.core.network import bearer
from bug_hunter.diagnosis.experience import own_experience
from bug_hunter.hub import protocol
from bug_hunter.hub.login import Login, require_login
from bug_hunter.memory.sharing import pool as consent
from bug_hunter.memory.sharing.pool import SCHEMA, Experience

_LIMITS = Limits(
    protocol.MOST_BYTES, silence_seconds=10, transfer_seconds=10, longest_wait_seconds=0
)
# The hub's own explanation is never shown, because it could say anything.
_REFUSALS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "it does not know this key, or has revoked it",
    HTTPStatus.TOO_MANY_REQUESTS: "there were too many requests; try again in a minute",
    HTTPStatus.UNPROCESSABLE_ENTITY: "it cannot read this release's rules; upgrade the hub",
}


def payload(root: Path) -> bytes:
    """The body of the sync request, which is all that ever leaves the machine."""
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
    headers = {"content-type": "application/json"}
    hub = Remote(login.url, bearer(login.key), headers=headers, limits=_LIMITS)
    try:
        response = hub.send("PUT", protocol.PATH, content=body)
    except TooLargeError as error:
        raise IncompleteError("the hub's answer is too long, and was not used") from error
    if response.status_code != HTTPStatus.OK:
        unknown = "redirects are not followed" if response.is_redirect else "nothing was synced"
        reason = _REFUSALS.get(response.status_code, unknown)
        raise IncompleteError(f"the hub answered {response.status_code}: {reason}")
    if (pool := protocol.decode(response.content)) is None:
        raise IncompleteError(
            "the hub's answer does not follow schemas/hub_experience.json, and was not used.",
            remedy="If the hub is of a later release, upgrade bug-hunter.",
        )
    return pool
