"""The table of forges, and finding the pull request from its address or from the CI job."""

import re

from bug_hunter.core.errors import InputError
from bug_hunter.integrations.forges.forge import SERVER, Forge, Target
from bug_hunter.integrations.forges.github import GitHub
from bug_hunter.integrations.forges.gitlab import GitLab

FORGES: tuple[type[Forge], ...] = (GitHub, GitLab)


def find_target(page: str | None, api_url: str | None) -> Target:
    job = next(filter(None, (kind.target_of_job() for kind in FORGES)), None)
    target = _target_of_page(page.strip()) if page else job
    if target is None:
        raise InputError(
            f"this is no job of {' or '.join(kind.title for kind in FORGES)}",
            remedy="Name the pull request with --pr URL.",
        )
    if job and (job.kind, job.number) == (target.kind, target.number):
        target = target._replace(is_outsider=job.is_outsider, is_queued=job.is_queued)
    url = (api_url or target.api_url).rstrip("/")
    if not re.fullmatch(SERVER + r"(/[^?#\s]*)?", url):
        raise InputError("the API's address must be like https://HOST/PATH, without a password")
    return target._replace(api_url=url)


def _target_of_page(page: str) -> Target:
    for kind in FORGES:
        if target := kind.target_of_page(page):
            return target
    raise InputError(
        "--pr is not the address of a pull request",
        remedy=f"It is {' or '.join(kind.page_example for kind in FORGES)}.",
    )
