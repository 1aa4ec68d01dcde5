"""A pull request on github.com or GitHub Enterprise."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from itertools import islice
from typing import Any
from urllib.parse import quote

from bug_hunter.change.base import github_event
from bug_hunter.core.github import TOKEN_VARIABLES, Repository, author_of
from bug_hunter.core.http import RefusedError, json_of
from bug_hunter.core.terminal import plural
from bug_hunter.integrations.forges.api import Api, optional
from bug_hunter.integrations.forges.forge import (
    MOST_LISTED,
    NUMBER_AND_REST,
    SERVER,
    Anchor,
    Comment,
    Draft,
    Forge,
    Merged,
    PullFile,
    Target,
    Thread,
    job_variable,
)

WRITE_PAUSE_SECONDS = 1.0  # GitHub asks for it
_APP_SUFFIX = "[bot]"  # no person's login has brackets
_PAGE = SERVER + r"/(?P<project>[\w.-]+/[\w.-]+)/pull" + NUMBER_AND_REST
_QUEUE_BRANCH = r"(?:refs/heads/)?gh-readonly-queue/.+/pr-(\d{1,9})-\w+"
_WRITERS = ("admin", "maintain", "write")


class GitHub(Forge):
    title = "GitHub Actions"
    page_example = "https://HOST/OWNER/NAME/pull/7"
    token_variables = TOKEN_VARIABLES
    permission_remedy = "The token needs `pull-requests: write`."
    longest_body = 65_536

    def __init__(self, target: Target, token: str, *, dry_run: bool) -> None:
        self.api = Api(target.api_url, token, dry_run=dry_run, write_pause=WRITE_PAUSE_SECONDS)
        self._repo, self._number = Repository(self.api, target.project), target.number or 0
        self._pull = f"{self._repo.path}/pulls/{self._number}"

    @classmethod
    def target_of_page(cls, page: str) -> Target | None:
        if not (found := re.fullmatch(_PAGE, page)):
            return None
        host = found["host"].lower().removeprefix("www.")
        is_hosted = host == "github.com" or host.endswith(".ghe.com")
        api = f"https://api.{host}" if is_hosted else f"{found['scheme']}://{found['host']}/api/v3"
        return Target(cls, api, found["project"], int(found["number"]))

    @classmethod
    def target_of_job(cls) -> Target | None:
        api, project = job_variable("GITHUB_API_URL"), job_variable("GITHUB_REPOSITORY")
        if not (api and project):
            return None
        event = github_event()
        # Only the name of the queue's branch tells its pull request.
        if queued := re.fullmatch(_QUEUE_BRANCH, event.get("merge_group", {}).get("head_ref", "")):
            return Target(cls, api, project, int(queued[1]), is_queued=True)
        if not (pull := event.get("pull_request")):
            return Target(cls, api, project, None, job_variable("GITHUB_SHA"))
        head = pull.get("head", {})
        source = (head.get("repo") or {}).get("full_name", "")  # null once the fork is deleted
        is_outsider = source != project or job_variable("GITHUB_ACTOR") == "dependabot[bot]"
        number = pull.get("number") or event.get("number")
        return Target(cls, api, project, number, head.get("sha", ""), is_outsider)

    def merged(self) -> Iterator[Merged]:
        order = {"sort": "updated", "direction": "desc"}
        rows = self.api.rows(f"{self._repo.path}/pulls", MOST_LISTED, state="closed", **order)
        for row in islice(rows, MOST_LISTED):
            if row["merged_at"] and row["merge_commit_sha"]:
                yield Merged(row["number"], row["updated_at"], row["merge_commit_sha"])

    def target_branch(self) -> str:
        return str(self.api.get(self._pull)["base"]["ref"])

    def head(self) -> str:
        return str(self.api.get(self._pull)["head"]["sha"])

    def identity(self) -> str | None:
        with optional():
            return str(self.api.get("/user")["login"])
        # The token of a workflow or an app belongs to no user, and only GraphQL names its owner.
        graphql = f"{self.api.url.removesuffix('/v3')}/graphql"
        with optional():
            answer = self.api.request("POST", graphql, json={"query": "{ viewer { login } }"})
            if viewer := (json_of(answer).get("data") or {}).get("viewer"):
                return str(viewer["login"]).removesuffix(_APP_SUFFIX) + _APP_SUFFIX
        return None

    def is_app(self, author: str) -> bool:
        return author.endswith(_APP_SUFFIX)

    def may_write(self, author: str) -> bool:
        answer = self.api.get(f"{self._repo.path}/collaborators/{quote(author)}/permission")
        return answer["permission"] in _WRITERS

    def files(self) -> Iterator[PullFile]:
        for row in self.api.rows(f"{self._pull}/files"):
            path = row["filename"]
            yield PullFile(path, row.get("previous_filename", path), row.get("patch") or "")

    def threads(self) -> Iterator[Thread]:
        inline: dict[int, list[Any]] = defaultdict(list)
        for row in self.api.rows(f"{self._pull}/comments"):
            inline[row.get("in_reply_to_id") or row["id"]].append(row)
        for rows in inline.values():
            first, *replies = (_comment(row, row["body"]) for row in rows)
            yield Thread(first, replies, True, rows[0].get("reactions", {}).get("total_count") != 0)
        for row in self._repo.comments(self._number):
            yield Thread(_comment(row, row.get("body") or ""), [], is_inline=False)
        for row in self.api.rows(f"{self._pull}/reviews"):
            if submitted := row.get("submitted_at"):  # otherwise it is still a draft
                review = _comment(row, row.get("body") or "")._replace(timestamp=submitted)
                yield Thread(review, [], is_inline=False)

    def reactions(self, thread: Thread) -> Iterator[Comment]:
        for row in self.api.rows(f"{self._address(thread)}/reactions"):
            yield _comment(row, row["content"])

    def suggestion_label(self, anchor: Anchor) -> str:
        return "suggestion"

    def post_review(self, head: str, drafts: Sequence[Draft]) -> list[Draft]:
        review = {
            "commit_id": head,
            "event": "COMMENT",
            "body": f"bug-hunter: {plural(len(drafts), 'new finding')}.",
            "comments": list(map(_review_comment, drafts)),
        }
        try:
            self.api.write("POST", f"{self._pull}/reviews", review)
        except RefusedError as error:
            if error.status == HTTPStatus.UNPROCESSABLE_ENTITY:  # no comment is named
                return list(drafts)
            raise
        return []

    def post_summary(self, body: str) -> str | None:
        path = self._repo.comments_path(self._number)
        user = self.api.write("POST", path, {"body": body}).get("user")
        return str(user["login"]) if user else None

    def edit(self, thread: Thread, body: str) -> None:
        self.api.write("PATCH", self._address(thread), {"body": body})

    def set_resolved(self, thread: Thread, resolved: bool) -> None:
        """Does nothing: GitHub allows it only to a token that may also push."""

    def _address(self, thread: Thread) -> str:
        section = "pulls" if thread.is_inline else "issues"
        return f"{self._repo.path}/{section}/comments/{thread.first.id}"


def _comment(row: dict[str, Any], body: str) -> Comment:
    login = author_of(row)
    return Comment(row["id"], login, login, body, row.get("created_at"))


def _review_comment(draft: Draft) -> dict[str, object]:
    anchor = draft.anchor
    comment = {"path": anchor.file.path, "body": draft.body, "line": anchor.end_line}
    start = {"start_line": anchor.line, "start_side": "RIGHT"}
    return {**comment, "side": "RIGHT", **(start if anchor.line < anchor.end_line else {})}
