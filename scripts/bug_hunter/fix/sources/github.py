"""GitHub issues."""

import html
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import httpx

from bug_hunter.core import git
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.sources.attachments import MAX_ATTACHMENT_BYTES
from bug_hunter.fix.sources.issue import IssueNotFoundError
from bug_hunter.fix.sources.prose import sections
from bug_hunter.fix.sources.protocol import Attached, Record
from bug_hunter.fix.sources.remote import (
    MAX_PAGES,
    RefusedError,
    Remote,
    credential,
    json_of,
    parse_url,
    too_many_pages,
)

DEFAULT_API = "https://api.github.com"
_PAGE_SIZE = 100
_MOST_SEARCH_RESULTS = 1_000
# With it comes body_html, whose links to a private repository's images are signed.
_ACCEPT = {"accept": "application/vnd.github.full+json"}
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
        token = credential("GITHUB_TOKEN", "GH_TOKEN")
        login = {"authorization": f"Bearer {token}"} if token else {}
        self._remote = Remote(api, login, _LOGIN_REMEDY)
        self._name: str = options.get("repository") or _origin(config.root, api)
        self._issues = f"/repos/{self._name}/issues"

    def fetch(self, issue_id: str) -> Record:
        found = _ID.fullmatch(issue_id)
        if not found or (found[1] or found[2] or self._name).lower() != self._name.lower():
            raise IssueNotFoundError(f"{issue_id!r} is not the number of an issue of {self._name}")
        number = int(found[3])
        issue = self._issue(number)
        pages = self._pages(f"{self._issues}/{number}/comments", list)
        comments = [each for page in pages for each in page] if issue.get("comments", 1) else []
        body = issue.get("body") or ""
        values = {
            "issue_id": str(number),
            "summary": issue.get("title"),
            "description": body,
            "comments": list(map(_comment, comments)),
            **sections(body),
        }
        texts = (each.get("body_html") or each.get("body") or "" for each in (issue, *comments))
        links = dict.fromkeys(html.unescape(url) for text in texts for url in _IMAGE.findall(text))
        attached = [Attached(url.partition("?")[0], partial(self._image, url)) for url in links]
        return Record(f"{self._name}#{number}", values, attached)

    def _issue(self, number: int) -> dict[str, Any]:
        try:
            issue: dict[str, Any] = json_of(
                self._remote.ask(f"{self._issues}/{number}", headers=_ACCEPT)
            )
        except RefusedError as error:
            if error.status not in (httpx.codes.NOT_FOUND, httpx.codes.GONE):
                raise
            raise IssueNotFoundError(
                f"{self._name} has no issue {number}, or is private", remedy=_LOGIN_REMEDY
            ) from error
        if "pull_request" in issue:
            raise IssueNotFoundError(f"{self._name}#{number} is a pull request, not an issue")
        return issue

    def _image(self, link: str) -> bytes:
        """Anybody can write a link into an issue: it gets no token, and only GitHub is asked."""
        url = parse_url(link)
        is_githubs = url.host == "github.com" or url.host.endswith(".githubusercontent.com")
        if not (is_githubs or self._remote.is_home(url)):
            raise InputError("images on other hosts than GitHub's are not fetched")
        return self._remote.download(link, MAX_ATTACHMENT_BYTES, anonymous=True).content

    def search(self, query: str) -> list[str]:
        if query:
            issues = list(self._found(query))
        else:
            issues = [
                each for page in self._pages(self._issues, list, state="open") for each in page
            ]
        return [str(each["number"]) for each in issues if "pull_request" not in each]

    def _found(self, query: str) -> Iterator[dict[str, Any]]:
        if re.search(r"(?i)(?<![^\s(])(?:repo|org|user):", query):  # numbers would be another's
            raise InputError(
                f"a search stays in {self._name}", remedy="Drop repo:, org: and user:."
            )
        state = "" if re.search(r"(?i)\b(?:is|state):(?:open|closed)\b", query) else " is:open"
        terms = f"repo:{self._name} is:issue{state} {query}"
        for page in self._pages("/search/issues", dict, q=terms):
            if page.get("incomplete_results") or page.get("total_count", 0) > _MOST_SEARCH_RESULTS:
                raise IncompleteError(
                    "GitHub gives only a part of this search", remedy="Narrow it."
                )
            ours = f"/{self._name}".lower()
            for item in page.get("items", ()):
                if item.get("repository_url", ours).lower().endswith(ours):
                    yield item

    def _pages(self, path: str, kind: type, **params: str) -> Iterator[Any]:
        """Of a link to the next page only the query is used, since it may hold a cursor."""
        query = {**params, "per_page": str(_PAGE_SIZE)}
        for _ in range(MAX_PAGES):
            response = self._remote.ask(path, params=query, headers=_ACCEPT)
            yield json_of(response, kind)
            if "next" not in response.links:
                return
            query |= dict(parse_url(response.links["next"]["url"]).params)
        raise too_many_pages()


def _origin(root: Path, api: str) -> str:
    found = _REMOTE.search(git.ask(root, "remote", "get-url", "origin") or "")
    if not found or (api == DEFAULT_API and not found["host"].endswith("github.com")):
        raise InputError(
            "the remote `origin` is not a repository on github.com",
            remedy="Set issue_source.repository to OWNER/NAME, and for Enterprise, api_url.",
        )
    return found["name"]


def _comment(comment: dict[str, Any]) -> str:
    return f"{(comment.get('user') or {}).get('login', 'ghost')}: {comment.get('body') or ''}"
