"""A repository's config may name commands and endpoints. They are used only once approved."""

import os
from pathlib import Path

from bug_hunter.core.digests import digest
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import write_text
from bug_hunter.core.state import state_path


def user_dir() -> Path:
    """The folder of the user's own settings, where no repository can write."""
    if home := os.environ.get("BUG_HUNTER_HOME"):
        return Path(home)
    from platformdirs import user_config_path

    return user_config_path("bug-hunter")


def approve(root: Path, config: bytes) -> None:
    write_text(_record(root, config), f"{root}\n")


def is_approved(root: Path, config: bytes) -> bool:
    return _record(root, config).exists()


def require_approval(root: Path, config: bytes, use: str, *, trusted: bool) -> None:
    """`use` says what the config asks for, such as "runs `npm test`"; `trusted` is the flag."""
    if not (trusted or is_approved(root, config)):
        raise InputError(
            f"this repository's config {use}, and you have not approved it as it now stands",
            remedy="Read it, then run `bug-hunter approve`, or pass --trust-config.",
        )


def _record(root: Path, config: bytes) -> Path:
    """The file that records an approval. It covers one text in one project and its worktrees."""
    text = config.replace(b"\r\n", b"\n")
    return user_dir() / "approved" / digest(os.fsencode(state_path(root)) + b"\0" + text)
