"""Jira Cloud (API 3) and Data Center (API 2)."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import httpx

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.http import PAGE_SIZE, Query, RefusedError, json_of, parse_url
from bug_hunter.core.network import bearer, credential
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.sources.attachments import MAX_ATTACHMENT_BYTES, check_size
from bug_hunter.fix.sources.issue import IssueNotFoundError, report_fields, sections
from bug_hunter.fix.sources.protocol import AttachmentLink, RawIssue
from bug_hunter.fix.sources.tracker import Tracker

_CLOUD_HOSTS = (".atlassian.net", ".atlassian.com", ".jira.com")
_KEY = re.compile(r"(?:https?://\S+/browse/)?([A-Za-z][A-Za-z0-9_]*-[0-9]+|[0-9]+)")
_STRING_OR_ORDER = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\border\s+by\b""", re.I)
_MAX_DEPTH = 100
_BLOCK_FORMATS = {"paragraph": "{}\n", "codeBlock": "```\n{}\n```\n", "tableRow": "| {}\n"}
_LOGIN_REMEDY = (
    "Check the site's address. For Cloud set JIRA_USER_EMAIL and JIRA_API_TOKEN; "
    "for Data Center, JIRA_PAT."
)


class _JiraSite(Tracker):
    def check(self, response: httpx.Response) -> httpx.Response:
        # Jira treats an expired token as anonymous, and answers 200 with no issues.
        login = response.headers.get("x-seraph-loginreason", "")
        if "FAILED" in login or "DENIED" in login:
            message = f"{response.url.host} refused the credentials"
            raise RefusedError(HTTPStatus.UNAUTHORIZED, message, _LOGIN_REMEDY)
        return super().check(response)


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
        login = {"authorization": f"Basic {basic}"} if user and token else bearer(token)
        self._remote = _JiraSite(url, login, _LOGIN_REMEDY)
        likely = "cloud" if parse_url(url).host.endswith(_CLOUD_HOSTS) or "@" in user else ""
        self._is_cloud = options.get("deployment", likely) == "cloud"
        self._api = f"/rest/api/{3 if self._is_cloud else 2}"

    def fetch(self, issue_id: str) -> RawIssue:
        if not (found := _KEY.fullmatch(issue_id)):
            raise IssueNotFoundError(f"{issue_id!r} is not a Jira key, such as SHOP-12")
        key = found[1].upper()
        try:
            issue = self._remote.get(f"{self._api}/issue/{key}", expand="names")
        except RefusedError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            raise IssueNotFoundError(
                f"Jira has no issue {key} that this account can see", remedy=_LOGIN_REMEDY
            ) from error
        fields, names = issue.get("fields") or {}, issue.get("names") or {}
        description = _markdown(fields.get("description"))
        custom = {name: _markdown(fields.get(field)) for field, name in names.items()}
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
            AttachmentLink(str(each.get("filename", "")), partial(self._download, each))
            for each in fields.get("attachment") or ()
        ]
        return RawIssue(f"Jira issue {key}", values, attached)

    def _comments(self, key: str, first: dict[str, Any]) -> list[dict[str, Any]]:
        comments: list[dict[str, Any]] = first.get("comments", [])
        if len(comments) >= first.get("total", 0):
            return comments
        return list(self._by_offset(f"{self._api}/issue/{key}/comment", "comments"))

    def _download(self, attachment: dict[str, Any]) -> bytes:
        check_size(attachment.get("size", 0))
        url = str(attachment.get("content", ""))
        # The link may name the host behind a proxy, or a stranger's.
        if not self._remote.is_home(parse_url(url)):
            number, name = (quote(str(attachment.get(key)), safe="") for key in ("id", "filename"))
            cloud_path = f"{self._api}/attachment/content/{number}"
            path = cloud_path if self._is_cloud else f"/secure/attachment/{number}/{name}"
            url = self._remote.url + path
        return self._remote.download(url, MAX_ATTACHMENT_BYTES).content

    def search(self, query: str) -> list[str]:
        jql = joined_jql(self._options.get("jql_base", ""), query)
        if self._is_cloud:
            issues = self._by_token(jql)
        else:
            issues = self._by_offset(f"{self._api}/search", "issues", jql=jql, fields="key")
        return [str(issue.get("key") or issue["id"]) for issue in issues]

    def _by_token(self, jql: str) -> Iterator[dict[str, Any]]:
        seen: set[str] = set()

        def next_page(response: httpx.Response, _number: int) -> Query | None:
            page = json_of(response)
            if page.get("isLast") or not (token := page.get("nextPageToken")) or token in seen:
                return None
            seen.add(token)
            return {"nextPageToken": token}

        query = {"jql": jql, "fields": ["key"], "maxResults": PAGE_SIZE}
        for response in self._remote.pages(f"{self._api}/search/jql", query, next_page, "POST"):
            yield from _rows(response, "issues")

    def _by_offset(self, path: str, key: str, **params: str) -> Iterator[dict[str, Any]]:
        def next_page(response: httpx.Response, _number: int) -> Query | None:
            count = len(_rows(response, key))  # it may be fewer than were asked for
            start = int(response.url.params.get("startAt", 0)) + count
            return (
                {"startAt": start} if count and start < json_of(response).get("total", 0) else None
            )

        query = {**params, "startAt": 0, "maxResults": PAGE_SIZE}
        for response in self._remote.pages(path, query, next_page):
            yield from _rows(response, key)


def _rows(response: httpx.Response, key: str) -> list[dict[str, Any]]:
    if not isinstance(rows := json_of(response).get(key), list):
        raise IncompleteError(f"Jira's answer has no list of {key}")
    return rows


def _comment(comment: dict[str, Any]) -> str:
    author = (comment.get("author") or {}).get("displayName", "unknown")
    return f"{author}: {_markdown(comment.get('body'))}"


def joined_jql(base: str, query: str) -> str:
    """Both conditions, each in brackets so that an OR stays inside, with the last ORDER BY."""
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


def _markdown(node: Any, depth: int = 0) -> str:
    """A field as Markdown. Data Center sends strings, and Cloud sends document trees."""
    if depth > _MAX_DEPTH:
        return "…"
    if isinstance(node, list):
        return "".join(_markdown(each, depth + 1) for each in node)
    if not isinstance(node, dict):
        return "" if node is None else str(node)
    kind, attributes = node.get("type", ""), node.get("attrs") or {}
    children = [_markdown(each, depth + 1) for each in node.get("content") or ()]
    inner = "".join(children)
    match kind:
        case "text":
            return _with_links(node)
        case "hardBreak" | "rule":
            return "\n"
        case "heading":
            return f"## {inner}\n"
        case "orderedList":
            return "".join(f"{number}. {item}" for number, item in enumerate(children, 1))
        case "bulletList" | "taskList":
            return "".join(f"- {item.rstrip()}\n" for item in children)
        case "tableCell" | "tableHeader":
            return f"{' '.join(inner.split())} | "
        case "media" | "mediaInline":
            return f"[attachment {attributes.get('alt', '')}]\n"
    named = (attributes.get(key) for key in ("text", "url", "shortName", "timestamp"))
    return _BLOCK_FORMATS.get(kind, "{}").format(inner or next(filter(None, named), ""))


def _with_links(node: dict[str, Any]) -> str:
    text = str(node.get("text", ""))
    links = [(mark.get("attrs") or {}).get("href") for mark in node.get("marks") or ()]
    return text + "".join(f" ({link})" for link in links if link and link != text)
