"""What the issue source and the forge both need of GitHub's REST API."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

if TYPE_CHECKING:
    from bug_hunter.core.http import Remote

TOKEN_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")


class Repository:
    def __init__(self, remote: "Remote", name: str) -> None:
        self.remote, self.name = remote, name
        self.path = f"/repos/{quote(name)}"

    def comments_path(self, number: int) -> str:
        return f"{self.path}/issues/{number}/comments"

    def comments(self, number: int) -> Iterator[Any]:
        """The conversation of an issue or a pull request, oldest first."""
        return self.remote.rows(self.comments_path(number))


def author_of(row: Mapping[str, Any]) -> str:
    """The login of whoever wrote a comment or a reaction. A deleted account has none."""
    return str((row.get("user") or {}).get("login", "ghost"))
