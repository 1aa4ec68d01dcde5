"""The user's hub and key, and which projects may share. Nothing here uses the network."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import artifacts
from bug_hunter.core.clock import timestamp_of
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import make_self_ignoring, read_text, write_text
from bug_hunter.core.network import is_loopback
from bug_hunter.memory.sharing import pool as consent

KEY_VARIABLE = "BUG_HUNTER_API_KEY"
_LOGIN = "login.json"
_KEY = re.compile(r"[\w.~+/=-]{8,256}", re.ASCII)
# Only simple addresses are accepted, so that no two parsers can disagree about the host.
_URL = re.compile(
    r"(?P<scheme>https?)://(?P<host>[\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w.~-]+)*/?",
    re.ASCII | re.IGNORECASE,
)


class Login(NamedTuple):
    url: str
    key: str


def checked_login(url: str, key: str) -> Login:
    if not (parts := _URL.fullmatch(url.strip())):
        raise InputError(
            "the hub's address must look like https://hub.example.com[:PORT][/PATH]",
            remedy="Leave out any user name, password or query.",
        )
    if parts["scheme"].lower() == "http" and not is_loopback(parts["host"]):
        raise InputError(
            f"plain HTTP to {parts['host']} would show the key to the network",
            remedy="Use https://. Plain HTTP is only for a hub on this machine.",
        )
    if not _KEY.fullmatch(key.strip()):
        raise InputError("that is not an API key", remedy="`bug-hunter hub issue NAME` makes one.")
    return Login(parts[0].rstrip("/"), key.strip())


def load_login() -> Login | None:
    path = consent.hub_folder() / _LOGIN
    if not path.exists() or consent.is_planted():
        return None
    remedy = "Run `bug-hunter api --url URL` again."
    try:
        stored = artifacts.load(path, "hub_login")
    except InputError as error:  # Its message could quote the key.
        raise InputError(f"{path} cannot be read", remedy=remedy) from error
    return checked_login(stored["url"], stored["key"])


def require_login() -> Login:
    if (login := load_login()) is None:
        raise InputError("no hub is set", remedy="Run `bug-hunter api KEY --url URL` first.")
    return login


def save_login(login: Login) -> None:
    """Consent was given to one hub, so another address ends it for every project."""
    folder = consent.hub_folder()
    if consent.is_planted():
        raise InputError(
            f"{folder} is a link, or holds files of a repository",
            remedy="Point BUG_HUNTER_HOME at a folder of your own.",
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)  # before the key is written, so that it is never readable by others
    make_self_ignoring(folder)
    if _stored_url() != login.url and consent.projects_folder().exists():
        shutil.rmtree(consent.projects_folder())
    artifacts.save(folder / _LOGIN, login._asdict())
    (folder / _LOGIN).chmod(0o600)


def _stored_url() -> str | None:
    try:
        login = load_login()
    except InputError:  # It is about to be replaced.
        return None
    return login.url if login else None


def forget_login() -> None:
    if consent.hub_folder().exists() and not consent.is_planted():
        shutil.rmtree(consent.hub_folder())


def give_consent(root: Path) -> None:
    write_text(consent.folder_of(root) / consent.CONSENT, f"{root}\n{require_login().url}\n")


def withdraw_consent(root: Path) -> None:
    """Also deletes the project's copy of the pool."""
    if consent.has_consent(root):
        shutil.rmtree(consent.folder_of(root))


def hub_status(root: Path) -> consent.HubStatus:
    login, folder, pool = load_login(), consent.folder_of(root), consent.pool_of(root)
    attempt = folder / consent.ATTEMPT
    return {
        "url": login.url if login else None,
        "sharing": consent.has_consent(root),
        "synced_at": timestamp_of((folder / consent.POOL).stat().st_mtime) if pool else None,
        "pooled_rules": len(pool["rules"]) if pool else 0,
        "pooled_fixes": sum(map(len, pool["fixes"].values())) if pool else 0,
        "problem": read_text(attempt) if attempt.exists() else "",
    }
