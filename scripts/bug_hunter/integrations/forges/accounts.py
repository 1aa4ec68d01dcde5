"""Whose word counts on a pull request: our own account's markers, and writers' answers."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, write_text
from bug_hunter.core.state import cache_dir
from bug_hunter.integrations.forges.api import optional
from bug_hunter.integrations.forges.forge import Forge
from bug_hunter.integrations.forges.github import APP_SUFFIX


class Accounts:
    def __init__(self, forge: Forge, root: Path | None) -> None:
        self._forge, self._root = forge, root
        self.may_write = cache(self._ask_access)
        self.unknown: set[str] = set()  # authors whose access the forge would not tell

    def ours(self, claimants: Sequence[str]) -> str | None:
        """Among the authors of marked comments, oldest first.

        If the forge does not tell, it is never an outsider: a project chooses its apps, and a
        writer can dismiss any finding as it is.
        """
        if not claimants:
            return None
        if identity := self._forge.identity():
            return identity
        if (last := self._last_used()) in claimants:
            return last
        trusted = (each for each in claimants if each.endswith(APP_SUFFIX) or self.may_write(each))
        return next(trusted, None)

    def remember(self, account: str | None) -> None:
        with suppress(InputError):  # it is a cache, and the comment has been posted
            if account and self._note:
                write_text(self._note, account)

    def _last_used(self) -> str | None:
        with suppress(InputError):
            return read_text(self._note) if self._note else None
        return None

    @cached_property
    def _note(self) -> Path | None:
        server = sha256(self._forge.api.url.encode()).hexdigest()[:16]
        return self._root and cache_dir(self._root) / f"account-{server}"

    def _ask_access(self, author: str) -> bool:
        with optional("An answer does not count, as its author's access is unknown"):
            return self._forge.may_write(author)
        self.unknown.add(author)
        return False
