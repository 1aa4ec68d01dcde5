"""A merge request on gitlab.com or a self-managed GitLab."""

import re
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from itertools import islice
from typing import Any
from urllib.parse import quote

from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.http import RefusedError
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

_PAGE = SERVER + r"/(?P<project>[\w./-]+?)/-/merge_requests" + NUMBER_AND_REST
_DEVELOPER = 30  # the lowest role that may push
_DIFFS_A_PAGE = 30  # some versions fail on more


class GitLab(Forge):
    title = "GitLab CI"
    page_example = "https://HOST/PROJECT/-/merge_requests/7"
    token_variables = ("GITLAB_TOKEN",)  # CI_JOB_TOKEN cannot write
    permission_remedy = "The token needs the `api` scope and the Developer role."
    longest_body = 1_000_000

    def __init__(self, target: Target, token: str, *, dry_run: bool) -> None:
        self.api = Api(target.api_url, token, dry_run=dry_run)
        self._project = f"/projects/{quote(target.project, safe='')}"
        self._request = f"{self._project}/merge_requests/{target.number}"
        self._diff_refs: dict[str, str] = {}

    @classmethod
    def target_of_page(cls, page: str) -> Target | None:
        if not (found := re.fullmatch(_PAGE, page)):
            return None
        api = f"{found['scheme']}://{found['host']}/api/v4"
        return Target(cls, api, found["project"], int(found["number"]))

    @classmethod
    def target_of_job(cls) -> Target | None:
        api = job_variable("CI_API_V4_URL")
        project = job_variable("CI_MERGE_REQUEST_PROJECT_ID") or job_variable("CI_PROJECT_ID")
        if not (api and project):
            return None
        iid = job_variable("CI_MERGE_REQUEST_IID")
        commit = job_variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or job_variable("CI_COMMIT_SHA")
        is_outsider = job_variable("CI_MERGE_REQUEST_SOURCE_PROJECT_ID") not in ("", project)
        opened = job_variable("CI_OPEN_MERGE_REQUESTS")
        is_default = job_variable("CI_COMMIT_BRANCH") in ("", job_variable("CI_DEFAULT_BRANCH"))
        if opened and not (iid or is_default):  # a branch pipeline: "group/project!7,..."
            path, _, iid = opened.partition(",")[0].partition("!")
            is_outsider = path != job_variable("CI_PROJECT_PATH")
            project = path if is_outsider else project
        number = int(iid) if iid.isdecimal() else None
        if job_variable("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train":
            return Target(cls, api, project, number, is_outsider=is_outsider, is_queued=True)
        return Target(cls, api, project, number, commit, is_outsider)

    def merged(self) -> Iterator[Merged]:
        order = {"order_by": "updated_at", "sort": "desc"}
        rows = self.api.rows(
            f"{self._project}/merge_requests", MOST_LISTED, state="merged", **order
        )
        for row in islice(rows, MOST_LISTED):
            commit = row.get("merge_commit_sha") or row.get("squash_commit_sha") or row["sha"]
            yield Merged(row["iid"], row["updated_at"], commit or "")

    def target_branch(self) -> str:
        return str(self.api.get(self._request)["target_branch"])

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

    def is_app(self, author: str) -> bool:
        return False  # its bots are members of the project, so `may_write` covers them

    def may_write(self, author: str) -> bool:
        member = self.api.get(f"{self._project}/members/all/{quote(author)}")
        return bool(member["access_level"] >= _DEVELOPER)

    def files(self) -> Iterator[PullFile]:
        for row in self._diffs():
            yield PullFile(row["new_path"], row["old_path"], row.get("diff") or "")

    def _diffs(self) -> Any:
        with optional():
            return list(self.api.rows(f"{self._request}/diffs", _DIFFS_A_PAGE))
        return self.api.get(f"{self._request}/changes")["changes"]  # all that older servers have

    def threads(self) -> Iterator[Thread]:
        for row in self.api.rows(f"{self._request}/discussions"):
            if notes := [note for note in row["notes"] if not note.get("system")]:
                first, *replies = (_comment(note, note["author"], note["body"]) for note in notes)
                yield Thread(first, replies, notes[0].get("type") == "DiffNote", id=row["id"])

    def reactions(self, thread: Thread) -> Iterator[Comment]:
        for row in self.api.rows(f"{self._request}/notes/{thread.first.id}/award_emoji"):
            yield _comment(row, row["user"], row["name"])

    def suggestion_label(self, anchor: Anchor) -> str:
        return f"suggestion:-0+{anchor.end_line - anchor.line}"

    def post_review(self, head: str, drafts: Sequence[Draft]) -> list[Draft]:
        """One thread each, because bulk publishing would also post the account's own drafts."""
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


def _comment(row: dict[str, Any], person: dict[str, Any], body: str) -> Comment:
    return Comment(row["id"], str(person["id"]), person["username"], body, row.get("created_at"))
