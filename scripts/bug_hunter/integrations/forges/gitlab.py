"""A merge request on gitlab.com or a self-managed GitLab."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from bug_hunter.core.errors import IncompleteError
from bug_hunter.integrations.forges.api import Api, RefusedError, optional
from bug_hunter.integrations.forges.forge import Anchor, Comment, Draft, PullFile, Thread

WRITE_PAUSE_SECONDS = 0.0  # it says when to wait
_DEVELOPER = 30  # the lowest role that may push
_DIFFS_A_PAGE = 30  # some versions fail on more


class GitLab:
    longest_body = 1_000_000

    def __init__(self, api: Api, project: str, number: int) -> None:
        self.api, self._project = api, _project(project)
        self._request = f"{self._project}/merge_requests/{number}"
        self._diff_refs: dict[str, str] = {}

    @staticmethod
    def merged_by(api: Api, project: str, commit: str) -> int | None:
        rows = api.pages(f"{_project(project)}/repository/commits/{quote(commit)}/merge_requests")
        return next((row["iid"] for row in rows if row["state"] == "merged"), None)

    def head(self) -> str:
        request = self.api.get(self._request)
        self._diff_refs = request.get("diff_refs") or {}
        if self._diff_refs.get("head_sha") != request["sha"]:
            raise IncompleteError("GitLab has not worked out the diff yet", remedy="Run it again.")
        return str(request["sha"])

    def identity(self) -> str | None:
        with optional():
            return str(self.api.get("/user")["id"])
        return None

    def may_write(self, author: str) -> bool:
        member = self.api.get(f"{self._project}/members/all/{quote(author)}")
        return bool(member["access_level"] >= _DEVELOPER)

    def files(self) -> Iterator[PullFile]:
        for row in self._diffs():
            yield PullFile(row["new_path"], row["old_path"], row.get("diff") or "")

    def _diffs(self) -> Any:
        with optional():
            return list(self.api.pages(f"{self._request}/diffs", _DIFFS_A_PAGE))
        return self.api.get(f"{self._request}/changes")["changes"]  # all that older servers have

    def threads(self) -> Iterator[Thread]:
        for row in self.api.pages(f"{self._request}/discussions"):
            if notes := [note for note in row["notes"] if not note.get("system")]:
                first, *replies = (_comment(note, note["author"], note["body"]) for note in notes)
                yield Thread(first, replies, notes[0].get("type") == "DiffNote", id=row["id"])

    def reactions(self, thread: Thread) -> Iterator[Comment]:
        for row in self.api.pages(f"{self._request}/notes/{thread.first.id}/award_emoji"):
            yield _comment(row, row["user"], row["name"])

    def suggestion_label(self, anchor: Anchor) -> str:
        return f"suggestion:-0+{anchor.end_line - anchor.line}"

    def post_review(self, head: str, drafts: Sequence[Draft]) -> list[Draft]:
        """A thread each. To publish drafts at once would also publish the token owner's own."""
        refused = []
        for draft in drafts:
            thread = {"body": draft.body, "position": self._position(draft.anchor)}
            try:
                self.api.write("POST", f"{self._request}/discussions", thread)
            except RefusedError as error:
                if error.status != HTTPStatus.BAD_REQUEST:
                    raise
                refused.append(draft)
        return refused

    def post_summary(self, body: str) -> str | None:
        author = self.api.write("POST", f"{self._request}/notes", {"body": body}).get("author")
        return str(author["id"]) if author else None

    def edit(self, thread: Thread, body: str) -> None:
        self.api.write("PUT", f"{self._request}/notes/{thread.first.id}", {"body": body})

    def set_resolved(self, thread: Thread, resolved: bool) -> None:
        self.api.write("PUT", f"{self._request}/discussions/{thread.id}", {"resolved": resolved})

    def _position(self, anchor: Anchor) -> dict[str, object]:
        """An unchanged line needs both of its numbers, and any file both of its paths."""
        return {
            **{name: self._diff_refs[name] for name in ("base_sha", "start_sha", "head_sha")},
            "position_type": "text",
            "old_path": anchor.file.old_path,
            "new_path": anchor.file.path,
            "new_line": anchor.line,
            **({"old_line": anchor.old_line} if anchor.old_line else {}),
        }


def _project(project: str) -> str:
    return f"/projects/{quote(project, safe='')}"


def _comment(row: dict[str, Any], person: dict[str, Any], body: str) -> Comment:
    return Comment(row["id"], str(person["id"]), person["username"], body, row.get("created_at"))
