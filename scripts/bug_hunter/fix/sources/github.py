"""GitHub issues."""

import html
import os
import re
from collections.abc import Iterator
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from bug_hunter.core import git
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.github import TOKEN_VARIABLES, Repository, author_of
from bug_hunter.core.http import PAGE_SIZE, RefusedError, json_of, parse_url
from bug_hunter.core.network import bearer, credential
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.sources.attachments import MAX_ATTACHMENT_BYTES
from bug_hunter.fix.sources.issue import IssueNotFoundError, sections
from bug_hunter.fix.sources.protocol import AttachmentLink, RawIssue
from bug_hunter.fix.sources.tracker import Tracker

DEFAULT_API = "https://api.github.com"
_MOST_SEARCH_RESULTS = 1_000
# This media type adds body_html, whose links to a private repository's images are signed.
_ACCEPT = "application/vnd.github.full+json"
_REMOTE = re.compile(r"(?P<host>[\w.-]+)(?::\d+)?[:/](?P<name>[\w-]+/[\w.-]+?)(?:\.git)?/?$")
_ID = re.compile(r"(?:https?://[^/]+/(\S+?)/issues/|(\S+/\S+?)#|#|GH-)?([0-9]{1,9})", re.I)
_IMAGE = re.compile(
    r"""(?:!\[[^\]\n]{0,300}\]\(<?|<img\s[^<>]{0,500}?(?<![\w-])src=["'])(https?://[^\s"'<>)]+)"""
)
_LOGIN_REMEDY = "Set GITHUB_TOKEN or GH_TOKEN to a token that can read the repository's issues."


class GitHub:
    def __init__(self, config: FixConfig) -> None:
        options = config.issue_source.options
        api = options.get("api_url") or os.environ.get("GITHUB_API_URL", "").strip() or DEFAULT_API
        self._remote = Tracker(api, bearer(credential(*TOKEN_VARIABLES)), _LOGIN_REMEDY, _ACCEPT)
        self._name: str = options.get("repository") or _origin(config.root, api)
        self._repository = Repository(self._remote, self._name)
        self._issues = f"{self._repository.path}/issues"

    def fetch(self, issue_id: str) -> RawIssue:
        found = _ID.fullmatch(issue_id)
        if not found or (found[1] or found[2] or self._name).lower() != self._name.lower():
            raise IssueNotFoundError(f"{issue_id!r} is not the number of an issue of {self._name}")
        number = int(found[3])
        issue = self._issue(number)
        comments = list(self._repository.comments(number)) if issue.get("comments", 1) else []
        body = issue.get("body") or ""
        values = {
            "issue_id": str(number),
            "summary": issue.get("title"),
            "description": body,
            "comments": [f"{author_of(each)}: {each.get('body') or ''}" for each in comments],
            **sections(body),
        }
        texts = (each.get("body_html") or each.get("body") or "" for each in (issue, *comments))
        links = dict.fromkeys(html.unescape(url) for text in texts for url in _IMAGE.findall(text))
        attached = [
            AttachmentLink(url.partition("?")[0], partial(self._image, url)) for url in links
        ]
        return RawIssue(f"{self._name}#{number}", values, attached)

    def _issue(self, number: int) -> dict[str, Any]:
        try:
            issue: dict[str, Any] = self._remote.get(f"{self._issues}/{number}")
        except RefusedError as error:
            if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
                raise
            raise IssueNotFoundError(
                f"{self._name} has no issue {number}, or is private", remedy=_LOGIN_REMEDY
            ) from error
        if "pull_request" in issue:
            raise IssueNotFoundError(f"{self._name}#{number} is a pull request, not an issue")
        return issue

    def _image(self, link: str) -> bytes:
        """Anybody can put a link in an issue, so only GitHub's hosts are asked, with no token."""
        url = parse_url(link)
        is_on_github = url.host == "github.com" or url.host.endswith(".githubusercontent.com")
        if not (is_on_github or self._remote.is_home(url)):
            raise InputError("images on other hosts than GitHub's are not fetched")
        return self._remote.download(link, MAX_ATTACHMENT_BYTES, anonymous=True).content

    def search(self, query: str) -> list[str]:
        issues = self._matching(query) if query else self._remote.rows(self._issues, state="open")
        return [str(each["number"]) for each in issues if "pull_request" not in each]

    def _matching(self, query: str) -> Iterator[dict[str, Any]]:
        # The number of another repository's issue would be taken for one of ours.
        if re.search(r"(?i)(?<![^\s(])(?:repo|org|user):", query):
            raise InputError(
                f"a search stays in {self._name}", remedy="Drop repo:, org: and user:."
            )
        state = "" if re.search(r"(?i)\b(?:is|state):(?:open|closed)\b", query) else " is:open"
        terms = f"repo:{self._name} is:issue{state} {query}"
        for page in map(
            json_of, self._remote.pages("/search/issues", {"q": terms, "per_page": PAGE_SIZE})
        ):
            if page.get("incomplete_results") or page.get("total_count", 0) > _MOST_SEARCH_RESULTS:
                raise IncompleteError(
                    "GitHub gives only a part of this search", remedy="Narrow it."
                )
            suffix = f"/{self._name}".lower()
            for item in page.get("items", ()):
                if item.get("repository_url", suffix).lower().endswith(suffix):
                    yield item


def _origin(root: Path, api: str) -> str:
    found = _REMOTE.search(git.ask(root, "remote", "get-url", "origin") or "")
    if not found or (api == DEFAULT_API and not found["host"].endswith("github.com")):
        raise InputError(
            "the remote `origin` is not a repository on github.com",
            remedy="Set issue_source.repository to OWNER/NAME, and for Enterprise, api_url.",
        )
    return found["name"]
