"""The connection to an issue tracker, whose credentials need https or loopback."""

from collections.abc import Mapping

from bug_hunter.core.errors import InputError
from bug_hunter.core.http import Remote, parse_url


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
