"""A pull request on github.com or GitHub Enterprise."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from bug_hunter.core.terminal import plural
from bug_hunter.integrations.forges.api import Api, RefusedError, optional
from bug_hunter.integrations.forges.forge import Anchor, Comment, Draft, PullFile, Thread

WRITE_PAUSE_SECONDS = 1.0  # GitHub asks for it
APP_SUFFIX = "[bot]"  # no person's login has brackets
_WRITERS = ("admin", "maintain", "write")


class GitHub:
    longest_body = 65_536

    def __init__(self, api: Api, project: str, number: int) -> None:
        self.api, self._repo = api, f"/repos/{quote(project)}"
        self._pull = f"{self._repo}/pulls/{number}"
        self._conversation = f"{self._repo}/issues/{number}/comments"

    @staticmethod
    def merged_by(api: Api, project: str, commit: str) -> int | None:
        pulls = api.pages(f"/repos/{quote(project)}/commits/{quote(commit)}/pulls")
        return next((pull["number"] for pull in pulls if pull.get("merged_at")), None)

    def head(self) -> str:
        return str(self.api.get(self._pull)["head"]["sha"])

    def identity(self) -> str | None:
        with optional():
            return str(self.api.get("/user")["login"])
        # The token of a workflow or an app is no user's. Only GraphQL tells whose it is.
        graphql = f"{self.api.url.removesuffix('/v3')}/graphql"
        with optional():
            data = self.api.query(graphql, {"query": "{ viewer { login } }"}).get("data")
            if viewer := (data or {}).get("viewer"):
                return str(viewer["login"]).removesuffix(APP_SUFFIX) + APP_SUFFIX
        return None

    def may_write(self, author: str) -> bool:
        answer = self.api.get(f"{self._repo}/collaborators/{quote(author)}/permission")
        return answer["permission"] in _WRITERS

    def files(self) -> Iterator[PullFile]:
        for row in self.api.pages(f"{self._pull}/files"):
            path = row["filename"]
            yield PullFile(path, row.get("previous_filename", path), row.get("patch") or "")

    def threads(self) -> Iterator[Thread]:
        inline: dict[int, list[Any]] = defaultdict(list)
        for row in self.api.pages(f"{self._pull}/comments"):
            inline[row.get("in_reply_to_id") or row["id"]].append(row)
        for rows in inline.values():
            first, *replies = (_comment(row, row["body"]) for row in rows)
            yield Thread(first, replies, True, rows[0].get("reactions", {}).get("total_count") != 0)
        for row in self.api.pages(self._conversation):
            yield Thread(_comment(row, row.get("body") or ""), [], is_inline=False)

    def reactions(self, thread: Thread) -> Iterator[Comment]:
        for row in self.api.pages(f"{self._address(thread)}/reactions"):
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
            if error.status == HTTPStatus.UNPROCESSABLE_ENTITY:  # it does not say for which
                return list(drafts)
            raise
        return []

    def post_summary(self, body: str) -> str | None:
        user = self.api.write("POST", self._conversation, {"body": body}).get("user")
        return str(user["login"]) if user else None

    def edit(self, thread: Thread, body: str) -> None:
        self.api.write("PATCH", self._address(thread), {"body": body})

    def set_resolved(self, thread: Thread, resolved: bool) -> None:
        """Left to people: GitHub allows it only to a token that may also push."""

    def _address(self, thread: Thread) -> str:
        return (
            f"{self._repo}/{'pulls' if thread.is_inline else 'issues'}/comments/{thread.first.id}"
        )


def _comment(row: dict[str, Any], body: str) -> Comment:
    login = (row.get("user") or {}).get("login", "ghost")  # null for a deleted account
    return Comment(row["id"], login, login, body, row.get("created_at"))


def _review_comment(draft: Draft) -> dict[str, object]:
    anchor = draft.anchor
    comment = {"path": anchor.file.path, "body": draft.body, "line": anchor.end_line}
    start = {"start_line": anchor.line, "start_side": "RIGHT"}
    return {**comment, "side": "RIGHT", **(start if anchor.line < anchor.end_line else {})}
