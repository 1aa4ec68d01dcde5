"""State that an agent can reach but not forge: it is signed with a key outside the project."""

import hmac
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson

from bug_hunter.core import artifacts
from bug_hunter.core.approval import user_dir
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, write_bytes
from bug_hunter.core.locks import locked

_KEY_BYTES = 32


def key_folder() -> Path:
    return user_dir() / "fix"


def save_sealed(path: Path, content: Mapping[str, Any]) -> None:
    artifacts.save(path, {"content": content, "seal": _seal(path, content)})


def load_sealed(path: Path, remedy: str) -> dict[str, Any]:
    try:
        stored = artifacts.parse_json(read_text(path), str(path))
    except InputError as error:
        raise InputError(f"{path} is damaged", remedy=remedy) from error
    artifacts.check_version(stored, str(path))
    content = stored.get("content") if isinstance(stored, dict) else None
    if not isinstance(content, dict) or stored.get("seal") != _seal(path, content):
        raise InputError(
            f"{path} was edited, or written by another user or on another machine", remedy=remedy
        )
    return content


def _seal(path: Path, content: Mapping[str, Any]) -> str:
    """The folder's name is signed too, so that one issue's state cannot stand for another's."""
    message = orjson.dumps([path.parent.name, content], option=orjson.OPT_SORT_KEYS)
    return hmac.digest(_key(), message, "sha256").hex()


def _key() -> bytes:
    path = key_folder() / "key"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(path.with_name("lock")):
            if not path.exists():
                write_bytes(path, os.urandom(_KEY_BYTES))
    return path.read_bytes()
