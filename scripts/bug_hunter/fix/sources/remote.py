"""The connection to an issue tracker."""

import os
from collections.abc import Mapping
from typing import Any

from bug_hunter.core.errors import InputError
from bug_hunter.core.http import Remote, parse_url
from bug_hunter.fix.config import FixConfig
from bug_hunter.redaction import MASK

_SHORTEST_SECRET = 8  # masking `admin` or `test` everywhere would garble the text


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


class Tracker(Remote):
    """It follows redirects within its host, because a renamed project answers with one."""

    def __init__(
        self, url: str, credentials: Mapping[str, str], login_remedy: str, accept: str = "*/*"
    ) -> None:
        address = parse_url(url)
        if address.scheme not in ("http", "https") or address.userinfo:
            raise InputError("a tracker's address must be like https://HOST, without a password")
        super().__init__(
            url,
            credentials,
            headers={"accept": accept},
            login_remedy=login_remedy,
            follow_redirects=True,
        )
        if credentials and not self.is_confidential(address):
            raise InputError(f"credentials are not sent to {address.host} without https")
