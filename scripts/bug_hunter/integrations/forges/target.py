"""Which pull request is meant, by its address or by the CI job."""

import os
import re
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from bug_hunter.change.base import github_event
from bug_hunter.core.errors import InputError

Kind = Literal["github", "gitlab"]
TOKEN_VARIABLES: dict[Kind, tuple[str, ...]] = {
    "github": ("GITHUB_TOKEN", "GH_TOKEN"),
    "gitlab": ("GITLAB_TOKEN",),  # a job's own CI_JOB_TOKEN cannot write notes
}
_SERVER = r"(?P<scheme>https?)://(?P<host>[^/@?#\s]+)"
_END = r"/(?P<number>\d{1,9})(?:[/?#].*)?"
_GITHUB_PAGE = _SERVER + r"/(?P<project>[\w.-]+/[\w.-]+)/pull" + _END
_GITLAB_PAGE = _SERVER + r"/(?P<project>[\w./-]+?)/-/merge_requests" + _END


class Target(NamedTuple):
    kind: Kind
    api_url: str
    project: str
    number: int | None  # None in the job of a push, which may have merged one
    commit: str = ""  # what the job runs for
    is_outsider: bool = False  # a fork or Dependabot, whose job gets no token that writes

    @property
    def token(self) -> str:
        return next(filter(None, map(_variable, TOKEN_VARIABLES[self.kind])), "")


def find_target(page: str | None, api_url: str | None) -> Target:
    job = _from_github() or _from_gitlab()
    target = _from_page(page.strip()) if page else job
    if target is None:
        raise InputError(
            "this is no job of GitHub Actions or GitLab CI",
            remedy="Name the pull request with --pr URL.",
        )
    if job and (job.kind, job.number) == (target.kind, target.number):
        target = target._replace(is_outsider=job.is_outsider)
    url = (api_url or target.api_url).rstrip("/")
    if not re.fullmatch(_SERVER + r"(/[^?#\s]*)?", url):
        raise InputError("the API's address must be like https://HOST/PATH, without a password")
    return target._replace(api_url=url)


def _from_page(page: str) -> Target:
    if found := re.fullmatch(_GITLAB_PAGE, page):
        api = f"{found['scheme']}://{found['host']}/api/v4"
        return Target("gitlab", api, found["project"], int(found["number"]))
    if found := re.fullmatch(_GITHUB_PAGE, page):
        host = urlsplit(page).netloc.lower().removeprefix("www.")
        is_hosted = host == "github.com" or host.endswith(".ghe.com")
        api = f"https://api.{host}" if is_hosted else f"{found['scheme']}://{found['host']}/api/v3"
        return Target("github", api, found["project"], int(found["number"]))
    raise InputError(
        "--pr is not the address of a pull request",
        remedy="It is https://HOST/OWNER/NAME/pull/7 or https://HOST/PROJECT/-/merge_requests/7.",
    )


def _from_github() -> Target | None:
    api, project = _variable("GITHUB_API_URL"), _variable("GITHUB_REPOSITORY")
    if not (api and project):
        return None
    event = github_event()
    if not (pull := event.get("pull_request")):
        return Target("github", api, project, None, _variable("GITHUB_SHA"))
    head = pull.get("head", {})
    source = (head.get("repo") or {}).get("full_name", "")  # null once the fork is deleted
    is_outsider = source != project or _variable("GITHUB_ACTOR") == "dependabot[bot]"
    number = pull.get("number") or event.get("number")
    return Target("github", api, project, number, head.get("sha", ""), is_outsider)


def _from_gitlab() -> Target | None:
    api = _variable("CI_API_V4_URL")
    project = _variable("CI_MERGE_REQUEST_PROJECT_ID") or _variable("CI_PROJECT_ID")
    if not (api and project):
        return None
    number = _variable("CI_MERGE_REQUEST_IID")
    commit = _variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or _variable("CI_COMMIT_SHA")
    is_outsider = _variable("CI_MERGE_REQUEST_SOURCE_PROJECT_ID") not in ("", project)
    return Target(
        "gitlab", api, project, int(number) if number.isdecimal() else None, commit, is_outsider
    )


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
