"""Credentials come from the environment, and go no further than the request that needs them."""

import os
from typing import Any

from bug_hunter.core.errors import InputError
from bug_hunter.core.redaction import MASK
from bug_hunter.fix.config import FixConfig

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
