"""Jira Cloud (API 3) and Data Center (API 2)."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

import httpx

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.sources.attachments import MAX_ATTACHMENT_BYTES, check_size
from bug_hunter.fix.sources.issue import IssueNotFoundError
from bug_hunter.fix.sources.prose import jira_text, report_fields, sections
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

_PAGE_SIZE = 100
_CLOUD_HOSTS = (".atlassian.net", ".atlassian.com", ".jira.com")
_KEY = re.compile(r"(?:https?://\S+/browse/)?([A-Za-z][A-Za-z0-9_]*-[0-9]+|[0-9]+)")
_STRING_OR_ORDER = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\border\s+by\b""", re.I)
_LOGIN_REMEDY = (
    "Check the site's address. For Cloud set JIRA_USER_EMAIL and JIRA_API_TOKEN; "
    "for Data Center, JIRA_PAT."
)


class Jira:
    def __init__(self, config: FixConfig) -> None:
        self._options = options = config.issue_source.options
        if not (url := options.get("url") or os.environ.get("JIRA_BASE_URL", "").strip()):
            raise InputError(
                "no Jira site is named", remedy="Set JIRA_BASE_URL or issue_source.url."
            )
        user = "" if credential("JIRA_PAT") else credential("JIRA_USER_EMAIL")
        token = credential("JIRA_PAT", "JIRA_API_TOKEN")
        basic = b64encode(f"{user}:{token}".encode()).decode()
        login = {"authorization": f"Basic {basic}" if user else f"Bearer {token}"}
        self._remote = Remote(url, login if token else {}, _LOGIN_REMEDY)
        usual = "cloud" if parse_url(url).host.endswith(_CLOUD_HOSTS) or "@" in user else ""
        self._is_cloud = options.get("deployment", usual) == "cloud"
        self._api = f"/rest/api/{3 if self._is_cloud else 2}"

    def fetch(self, issue_id: str) -> Record:
        if not (found := _KEY.fullmatch(issue_id)):
            raise IssueNotFoundError(f"{issue_id!r} is not a Jira key, such as SHOP-12")
        key = found[1].upper()
        try:
            issue = json_of(
                self._remote.ask(f"{self._api}/issue/{key}", params={"expand": "names"})
            )
        except RefusedError as error:
            if error.status != httpx.codes.NOT_FOUND:
                raise
            raise IssueNotFoundError(
                f"Jira has no issue {key} that this account can see", remedy=_LOGIN_REMEDY
            ) from error
        fields, names = issue.get("fields") or {}, issue.get("names") or {}
        description = jira_text(fields.get("description"))
        custom = {name: jira_text(fields.get(field)) for field, name in names.items()}
        values = {
            "issue_id": issue.get("key", key),
            "summary": fields.get("summary"),
            "module": ", ".join(each["name"] for each in fields.get("components") or ()),
            "description": description,
            "comments": list(map(_comment, self._comments(key, fields.get("comment") or {}))),
            **sections(description),
            **report_fields(custom),
        }
        attached = [
            Attached(str(each.get("filename", "")), partial(self._download, each))
            for each in fields.get("attachment") or ()
        ]
        return Record(f"Jira issue {key}", values, attached)

    def _comments(self, key: str, first: dict[str, Any]) -> list[dict[str, Any]]:
        comments: list[dict[str, Any]] = first.get("comments", [])
        if len(comments) >= first.get("total", 0):
            return comments
        return list(self._by_offset(f"{self._api}/issue/{key}/comment", "comments"))

    def _download(self, attachment: dict[str, Any]) -> bytes:
        check_size(attachment.get("size", 0))
        url = str(attachment.get("content", ""))
        if not self._remote.is_home(parse_url(url)):  # a proxy's inner name, or a stranger's host
            number, name = (quote(str(attachment.get(key)), safe="") for key in ("id", "filename"))
            cloud, own = (
                f"{self._api}/attachment/content/{number}",
                f"/secure/attachment/{number}/{name}",
            )
            url = self._remote.url + (cloud if self._is_cloud else own)
        return self._remote.download(url, MAX_ATTACHMENT_BYTES).content

    def search(self, query: str) -> list[str]:
        jql = joined_jql(self._options.get("jql_base", ""), query)
        if self._is_cloud:
            issues = self._by_token(jql)
        else:
            issues = self._by_offset(f"{self._api}/search", "issues", jql=jql, fields="key")
        return [str(issue.get("key") or issue["id"]) for issue in issues]

    def _by_token(self, jql: str) -> Iterator[dict[str, Any]]:
        body, seen = {"jql": jql, "fields": ["key"], "maxResults": _PAGE_SIZE}, set()
        for _ in range(MAX_PAGES):
            page = json_of(self._remote.ask(f"{self._api}/search/jql", method="POST", json=body))
            yield from _rows(page, "issues")
            if page.get("isLast") or not (token := page.get("nextPageToken")) or token in seen:
                return
            seen.add(token)
            body["nextPageToken"] = token
        raise too_many_pages()

    def _by_offset(self, path: str, key: str, **params: str) -> Iterator[dict[str, Any]]:
        """The server may give fewer than were asked for."""
        start = 0
        for _ in range(MAX_PAGES):
            paging = {"startAt": start, "maxResults": _PAGE_SIZE}
            page = json_of(self._remote.ask(path, params={**params, **paging}))
            yield from (rows := _rows(page, key))
            start += len(rows)
            if not rows or start >= page.get("total", 0):
                return
        raise too_many_pages()


def _rows(page: dict[str, Any], key: str) -> list[dict[str, Any]]:
    if not isinstance(rows := page.get(key), list):
        raise IncompleteError(f"Jira's answer has no list of {key}")
    return rows


def _comment(comment: dict[str, Any]) -> str:
    author = (comment.get("author") or {}).get("displayName", "unknown")
    return f"{author}: {jira_text(comment.get('body'))}"


def joined_jql(base: str, query: str) -> str:
    """Both conditions, each in brackets so that an OR stays inside, and the last order given."""
    conditions: list[str] = []
    order = ""
    for jql in (base, query):
        starts = (found.start() for found in _STRING_OR_ORDER.finditer(jql) if not found[1])
        end = next(starts, len(jql))
        conditions += filter(None, [jql[:end].strip()])
        order = jql[end:] or order
    if not conditions:
        raise InputError(
            "a Jira search needs a condition", remedy="Pass --jql, or set issue_source.jql_base."
        )
    joined = conditions[0] if len(conditions) == 1 else " AND ".join(f"({c})" for c in conditions)
    return f"{joined} {order}".strip()
