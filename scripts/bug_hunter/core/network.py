"""Hosts and credentials, for code that must not wait for the HTTP client to be imported."""

import ipaddress
import os

from bug_hunter.core.errors import InputError


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def credential(*names: str) -> str:
    """The value of the first of these environment variables that is set, or an empty string."""
    for name in names:
        if value := os.environ.get(name, "").strip():
            if not (value.isascii() and value.isprintable()):  # the client's error would quote it
                raise InputError(
                    f"${name} holds characters that cannot be sent", remedy="Set it anew."
                )
            return value
    return ""


def bearer(token: str) -> dict[str, str]:
    """The header that presents a token, or no header without one."""
    return {"authorization": f"Bearer {token}"} if token else {}
