"""Updating a pull request with a review, without posting any finding twice."""

from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import git
from bug_hunter.core.clock import now
from bug_hunter.core.contracts import ReviewerRecord, Verdict
from bug_hunter.core.errors import IncompleteError
from bug_hunter.feedback.resolution import FixDetector
from bug_hunter.feedback.tracking import claim_after, keeping_order
from bug_hunter.findings.identity import FindingRecord, is_unedited, match, record_of
from bug_hunter.integrations.forges import comments
from bug_hunter.integrations.forges.anchors import PullDiff
from bug_hunter.integrations.forges.api import optional
from bug_hunter.integrations.forges.comments import SHORT_COMMIT, Row, Summary
from bug_hunter.integrations.forges.conversation import Conversation, PostedFinding
from bug_hunter.integrations.forges.forge import Draft, Forge, Target
from bug_hunter.integrations.forges.markers import Post, posts_in, unmarked
from bug_hunter.reports.entry import Entry
from bug_hunter.reports.view import ReportView
from bug_hunter.reviewers.models.open_findings import Claim, kept_open_findings

MOST_INLINE = 30  # in one review; more would bury the pull request
MOST_IN_SUMMARY_MARKER = 500
_ID_LENGTH = 8
_LISTED, _INLINE = "Without a comment of their own", "On their lines"
_DISPUTED, _FIXED, _DISMISSED = "Disputed", "Fixed", "Dismissed"
_UNCONFIRMED = "No longer reported, but not known to be fixed"
_PROVEN = "Proven by a test"
_SECTIONS = (_PROVEN, _LISTED, _INLINE, _DISPUTED, _FIXED, _UNCONFIRMED, _DISMISSED)


class Published(NamedTuple):
    inline: int
    listed: int
    fixed: int


def publish(
    forge: Forge, conversation: Conversation, verdict: Verdict, root: Path | None, target: Target
) -> Published:
    diff = PullDiff(forge.files())
    head = forge.head()  # after the files, so that a push in between is noticed
    change = verdict.get("change")
    # A queue may have squashed or rebased the head. A push takes the request out of the queue.
    reviewed = "" if target.is_queued else (change and change.get("head")) or target.commit
    _require_head(head, reviewed, root)
    is_of_head = bool(reviewed)
    publisher = _Publisher(forge, conversation, verdict, diff, head, root, is_of_head=is_of_head)
    return publisher.send()


def publish_failure(forge: Forge, conversation: Conversation, job_commit: str) -> None:
    """Replaces the summary, so that an earlier result is not taken for this commit's."""
    head = forge.head()
    _require_head(head, job_commit, None)
    kept = [posted.post for posted in conversation.findings if posted.thread is None]
    _send_summary(forge, conversation, Summary(head, None, {}, kept))


def _require_head(head: str, reviewed: str, root: Path | None) -> None:
    """CI systems often check out the head merged into its target."""
    if reviewed in ("", head) or (root and git.commit_of(root, f"{reviewed}^2") == head):
        return
    raise IncompleteError(
        f"nothing was published: the review is of {reviewed[:SHORT_COMMIT]}, "
        f"and the pull request's head is {head[:SHORT_COMMIT]}",
        remedy="Review its head. In CI, the job of the newer push does.",
    )


def _send_summary(forge: Forge, conversation: Conversation, summary: Summary) -> None:
    body = comments.summary_body(summary, forge.longest_body)
    if conversation.summary is None:
        conversation.accounts.remember(forge.post_summary(body))
    elif conversation.summary.first.body.strip() != body:
        forge.edit(conversation.summary, body)


def _file_at(root: Path | None, commit: str, path: str) -> bytes | None:
    return git.read_blobs(root, [f"{commit}:{path}"]).get(f"{commit}:{path}") if root else None


class _Publisher:
    def __init__(
        self,
        forge: Forge,
        conversation: Conversation,
        verdict: Verdict,
        diff: PullDiff,
        head: str,
        root: Path | None,
        *,
        is_of_head: bool,
    ) -> None:
        """`is_of_head` is false if the reviewed commit is unknown, or is a queue's."""
        self._forge, self._conversation, self._diff, self._head = forge, conversation, diff, head
        self._view = view = ReportView(verdict)
        self._entries = [*view.accepted, *view.disputed, *view.preexisting, *view.rejected]
        review_id = verdict.get("review_id", "")
        self._records = [record_of(each.item, review_id, diff.near(each)) for each in self._entries]
        # Read files from the head commit, because only a pushed fix counts.
        clone = root if root and git.commit_of(root, head) else None
        self._resolver = FixDetector(verdict, partial(_file_at, clone, head))
        reviewed = set(view.change["files"]) if view.change else set()
        self._can_resolve = is_of_head and clone is not None and reviewed >= diff.files.keys()
        # Compare sizes too: a review of only the last commit may also cover every file.
        self._same_range = view.change is not None and view.change["added"] >= diff.added
        self._root = root
        self._sections: dict[str, list[Row]] = {title: [] for title in _SECTIONS}
        self._newly_fixed = 0

    def send(self) -> Published:
        earlier = self._conversation.findings[:]
        still_reported = self._still_reported(earlier)
        taken = set(still_reported.values())
        new = [
            (self._entries[index], self._new_posted_finding(index))
            for index in range(len(self._view.accepted) + len(self._view.disputed))
            if index not in taken
        ]
        inline = self._post_review(new)
        for index, posted in enumerate(earlier):
            if index in still_reported:
                self._update_reported(posted, still_reported[index])
            else:
                self._update_unreported(posted)
        for entry, posted in new:
            self._add_to_summary(entry, posted, is_inline=posted.post["id"] in inline)
        listed = [posted for _, posted in new if posted.post["id"] not in inline]
        threadless = [*(each for each in earlier if not each.thread), *listed]
        kept = sorted(threadless, key=_keeping_priority)
        posts = [posted.post for posted in kept[:MOST_IN_SUMMARY_MARKER]]
        gone = [each for index, each in enumerate(earlier) if index not in still_reported]
        view = self._view_for_summary(gone)
        _send_summary(
            self._forge, self._conversation, Summary(self._head, view, self._sections, posts)
        )
        return Published(len(inline), len(listed), self._newly_fixed)

    def _still_reported(self, earlier: list[PostedFinding]) -> dict[int, int]:
        """Maps earlier findings to current ones. A dismissed one is new once its line changes."""
        pairs = match(
            [posted.post["finding"] for posted in earlier], self._records, self._resolver.file_of
        )
        return {
            old: new
            for old, new in pairs.items()
            if not earlier[old].is_dismissed
            or is_unedited(earlier[old].post["finding"], self._records[new])
        }

    def _new_posted_finding(self, index: int) -> PostedFinding:
        """Gives the finding an unused id, so that no old answer applies to it."""
        name = self._records[index]["fingerprint"][:_ID_LENGTH]
        if repeats := sum(
            posted.post["id"].startswith(name) for posted in self._conversation.findings
        ):
            name += f"-{repeats + 1}"
        return PostedFinding(self._make_post(name, index, None))

    def _make_post(self, name: str, index: int, earlier: Claim | None) -> Post:
        finding = self._records[index]
        post = Post(id=name, finding=finding, file=self._resolver.state_of(finding["file"]))
        if claim := claim_after(self._entries[index].item, earlier):
            post["claim"] = _without_arguments(claim)
        return post

    def _post_review(self, new: list[tuple[Entry, PostedFinding]]) -> set[str]:
        """Posts inline comments, and returns the ids of the findings that got one."""
        drafts: dict[Draft, str] = {}
        for entry, posted in new:
            is_wanted = not entry.item["disputed"] and len(drafts) < MOST_INLINE
            if is_wanted and (placed := self._diff.place(entry)):
                label = self._forge.suggestion_label(placed.anchor) if placed.spans_fix else None
                body = self._body(entry, posted.post, label)
                drafts[Draft(placed.anchor, body)] = posted.post["id"]
        refused = self._forge.post_review(self._head, list(drafts)) if drafts else []
        return {name for draft, name in drafts.items() if draft not in refused}

    def _body(self, entry: Entry, post: Post, label: str | None) -> str:
        return comments.finding_body(entry, post, label, self._head, self._forge.longest_body)

    def _rewritten(self, entry: Entry, post: Post, old: str) -> str:
        """A comment cannot move, so it keeps a suggestion that it has, and gains none."""
        placed = self._diff.place(entry)
        label = self._forge.suggestion_label(placed.anchor) if placed and placed.spans_fix else ""
        is_kept = label and comments.has_suggestion(old, entry, label)
        return self._body(entry, post, label if is_kept else None)

    def _update_reported(self, posted: PostedFinding, index: int) -> None:
        """Updates the marker, so that the next push is compared with this one."""
        entry, post = self._entries[index], posted.post
        previous = post["finding"]
        posted.post = self._make_post(post["id"], index, post.get("claim"))
        finding = posted.post["finding"] = posted.post["finding"].copy()
        if "dismissed" in post:
            posted.post["dismissed"] = post["dismissed"]
        # Keep the fingerprint under which a decision was counted.
        is_decided = posted.answer is not None and is_unedited(previous, finding)
        if is_decided or all(previous[key] == finding[key] for key in ("fingerprint", "code")):
            finding["fingerprint"] = previous["fingerprint"]
            finding["review_id"] = previous["review_id"]
            finding["voters"] = previous["voters"]
        if is_decided:  # otherwise small edits would move the decision onto other code
            finding["code"], finding["description"] = previous["code"], previous["description"]
        self._update_thread(posted, entry)
        self._add_to_summary(entry, posted, is_inline=posted.thread is not None)

    def _update_unreported(self, posted: PostedFinding) -> None:
        post = posted.post
        if self._is_newly_fixed(posted):
            post["fixed"] = {"commit": self._head, "timestamp": now("microseconds")}
            self._newly_fixed += 1
        self._update_thread(posted)
        if not posted.is_dismissed:
            title = _FIXED if "fixed" in post else _UNCONFIRMED
            self._sections[title].append(Row(post, post["finding"]["description"]))

    def _is_newly_fixed(self, posted: PostedFinding) -> bool:
        post = posted.post
        if "fixed" in post or posted.is_dismissed or not self._can_resolve:
            return False
        finding = post["finding"]
        path = self._resolver.file_of(finding) or finding["file"]
        is_fixed = self._resolver.is_fixed(finding, post["file"], same_range=self._same_range)
        return is_fixed and path not in self._uncommitted_files

    @cached_property
    def _uncommitted_files(self) -> list[str]:
        """The files with uncommitted edits, which the review saw but the head lacks."""
        return git.paths(self._root, "diff", "--name-only", "-z", "HEAD") if self._root else []

    def _view_for_summary(self, gone: list[PostedFinding]) -> ReportView:
        """Marks the review incomplete if it dropped open findings that it was never given."""
        posts = [each.post for each in gone if not each.is_dismissed and "fixed" not in each.post]
        untouched = [
            post
            for post in posts
            if "claim" in post and post["file"] == self._resolver.state_of(post["finding"]["file"])
        ]
        if not untouched or (self._root and kept_open_findings(self._root)):
            return self._view
        verdict = self._view.verdict
        detail = "`bug-hunter publish --read-answers` must succeed before the review"
        unread = ReviewerRecord(name="The open findings", status="unread", detail=detail)
        return ReportView({**verdict, "reviewers": [*verdict.get("reviewers", []), unread]})

    def _update_thread(self, posted: PostedFinding, entry: Entry | None = None) -> None:
        """The text is written anew only for the result of a test."""
        if posted.is_dismissed:
            posted.post["dismissed"] = True
        elif posted.answer:
            posted.post.pop("dismissed", None)
        if (thread := posted.thread) is None:
            return
        fixed = posted.post.get("fixed")
        status = f"✅ Fixed in `{fixed['commit'][:SHORT_COMMIT]}`." if fixed else ""
        before, *_ = posts_in(thread.first.body, "finding") or [posted.post]
        body = old = thread.first.body
        if entry and "proof" in entry.item:
            body = self._rewritten(entry, posted.post, old)
        if before != posted.post or unmarked(body).strip() != unmarked(old).strip():
            self._forge.edit(thread, comments.with_status(body, posted.post, status))
        if ("fixed" in before) != bool(fixed):
            with optional("A thread was left as it is"):
                self._forge.set_resolved(thread, bool(fixed))

    def _add_to_summary(self, entry: Entry, posted: PostedFinding, *, is_inline: bool) -> None:
        outcome, remark = entry.item["outcome"], entry.unproven_line
        if outcome == "preexisting":  # the summary lists these from the view
            return
        if posted.answer and posted.is_dismissed:
            pending = "" if outcome == "dismissed" else " (this counts from the next run)"
            title, remark = _DISMISSED, posted.answer["reason"] + pending
        elif outcome == "accepted":
            title = _PROVEN if entry.is_proven else _INLINE if is_inline else _LISTED
        elif outcome == "dismissed":
            title, remark = _DISMISSED, entry.item["score_reasons"][-1]
        else:
            title = _DISPUTED if entry.item["disputed"] else _UNCONFIRMED
        current: FindingRecord = {
            **posted.post["finding"],
            "line": entry.line,
            "severity": entry.severity,
        }
        proof = entry.proof if title == _PROVEN and not is_inline else None
        self._sections[title].append(
            Row({**posted.post, "finding": current}, entry.description, remark, proof)
        )


def _without_arguments(claim: Claim) -> Claim:
    """Drops a debate's arguments to save room in the marker. Its ruling stays."""
    if "debate" not in claim:
        return claim
    debate = claim["debate"].copy()
    debate.pop("advocate", None)
    debate.pop("sceptic", None)
    return {**claim, "debate": debate}


def _keeping_priority(posted: PostedFinding) -> tuple[object, ...]:
    """The order in a full marker. Models' open findings come first: the gate needs them."""
    post, is_fixed = posted.post, "fixed" in posted.post
    claim = None if is_fixed or posted.is_dismissed else post.get("claim")
    is_spare, severity = keeping_order(post["finding"], claim)
    return is_spare, is_spare and posted.answer is None, is_fixed, severity
