"""Opening the pull request that a target names."""

from collections.abc import Iterator
from contextlib import contextmanager

from bug_hunter.core.errors import InputError
from bug_hunter.integrations.forges import github, gitlab
from bug_hunter.integrations.forges.api import Api, connect, optional
from bug_hunter.integrations.forges.forge import Forge
from bug_hunter.integrations.forges.target import TOKEN_VARIABLES, Target


@contextmanager
def open_forge(target: Target, *, dry_run: bool) -> Iterator[Forge | None]:
    """None for a push that merged no pull request."""
    variable = TOKEN_VARIABLES[target.kind][0]
    if not target.token:
        raise InputError(f"{variable} is not set", remedy="See references/PULL_REQUESTS.md.")
    if not (target.token.isascii() and target.token.isprintable()):
        raise InputError(f"{variable} holds characters that no token has")
    is_github = target.kind == "github"
    kind = github.GitHub if is_github else gitlab.GitLab
    pause = github.WRITE_PAUSE_SECONDS if is_github else gitlab.WRITE_PAUSE_SECONDS
    with connect(target.api_url, target.token) as client:
        api = Api(client, pause=pause, dry_run=dry_run)
        if not (number := target.number):
            with optional("The pull request that this push merged is not known"):
                number = kind.merged_by(api, target.project, target.commit)
        yield kind(api, target.project, number) if number else None
