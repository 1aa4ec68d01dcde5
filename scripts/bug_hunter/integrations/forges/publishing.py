"""Bringing a pull request up to date with a review, and saying nothing twice."""

from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import git
from bug_hunter.core.contracts import ReviewerRecord, Verdict
from bug_hunter.core.errors import IncompleteError
from bug_hunter.feedback.decisions import now
from bug_hunter.feedback.resolution import Resolver
from bug_hunter.feedback.tracking import claim_after, keeping_order
from bug_hunter.findings.identity import FindingRecord, is_unedited, match, record_of
from bug_hunter.integrations.forges import comments
from bug_hunter.integrations.forges.anchors import PullDiff
from bug_hunter.integrations.forges.api import optional
from bug_hunter.integrations.forges.comments import SHORT_COMMIT, Row, Summary
from bug_hunter.integrations.forges.conversation import Conversation, Topic
from bug_hunter.integrations.forges.forge import Draft, Forge
from bug_hunter.integrations.forges.markers import Post, posts_in
from bug_hunter.reports.entry import Entry
from bug_hunter.reports.view import ReportView
from bug_hunter.reviewers.models.open_findings import Claim, kept_open_findings

MOST_INLINE = 30  # in one review; more would bury the pull request
MOST_TOPICS = 500
_ID_LENGTH = 8
_LISTED, _INLINE = "Without a comment of their own", "On their lines"
_DISPUTED, _FIXED, _DISMISSED = "Disputed", "Fixed", "Dismissed"
_UNCONFIRMED = "No longer reported, but not known to be fixed"
_SECTIONS = (_LISTED, _INLINE, _DISPUTED, _FIXED, _UNCONFIRMED, _DISMISSED)


class Published(NamedTuple):
    inline: int
    listed: int
    fixed: int


def publish(
    forge: Forge, talk: Conversation, verdict: Verdict, root: Path | None, job_commit: str
) -> Published:
    diff = PullDiff(forge.files())
    head = forge.head()  # after the files, so that a push in between is noticed
    change = verdict.get("change")
    _require_head(head, reviewed := (change and change.get("head")) or job_commit, root)
    return _Publication(forge, talk, verdict, diff, head, root, is_of_head=bool(reviewed)).send()


def publish_failure(forge: Forge, talk: Conversation, job_commit: str) -> None:
    """An earlier summary must not go on speaking for a commit that nobody reviewed."""
    head = forge.head()
    _require_head(head, job_commit, None)
    kept = [topic.post for topic in talk.topics if topic.thread is None]
    _send_summary(forge, talk, Summary(head, None, {}, kept))


def _require_head(head: str, reviewed: str, root: Path | None) -> None:
    """CI systems often check out the head merged into its target."""
    if reviewed in ("", head) or (root and git.commit_of(root, f"{reviewed}^2") == head):
        return
    raise IncompleteError(
        f"nothing was published: the review is of {reviewed[:SHORT_COMMIT]}, "
        f"and the pull request's head is {head[:SHORT_COMMIT]}",
        remedy="Review its head. In CI, the job of the newer push does.",
    )


def _send_summary(forge: Forge, talk: Conversation, summary: Summary) -> None:
    body = comments.summary_body(summary, forge.longest_body)
    if talk.summary is None:
        talk.accounts.remember(forge.post_summary(body))
    elif talk.summary.first.body.strip() != body:
        forge.edit(talk.summary, body)


def _file_at(root: Path | None, commit: str, path: str) -> bytes | None:
    return git.read_blobs(root, [f"{commit}:{path}"]).get(f"{commit}:{path}") if root else None


class _Publication:
    def __init__(
        self,
        forge: Forge,
        talk: Conversation,
        verdict: Verdict,
        diff: PullDiff,
        head: str,
        root: Path | None,
        *,
        is_of_head: bool,
    ) -> None:
        """Without `is_of_head`, nothing says which commit or branch was reviewed."""
        self._forge, self._talk, self._diff, self._head = forge, talk, diff, head
        self._view = view = ReportView(verdict)
        self._entries = [*view.accepted, *view.disputed, *view.rejected]
        review_id = verdict.get("review_id", "")
        self._seen = [record_of(each.item, review_id, diff.near(each)) for each in self._entries]
        # The head's own files: a fix that is not pushed is no fix.
        clone = root if root and git.commit_of(root, head) else None
        self._resolver = Resolver(verdict, partial(_file_at, clone, head))
        reviewed = set(view.change["files"]) if view.change else set()
        self._can_resolve = is_of_head and clone is not None and reviewed >= diff.files.keys()
        # The last commit alone may touch every file of the pull request.
        self._is_whole = view.change is not None and view.change["added"] >= diff.added
        self._root = root
        self._sections: dict[str, list[Row]] = {title: [] for title in _SECTIONS}
        self._newly_fixed = 0

    def send(self) -> Published:
        earlier = self._talk.topics[:]
        still = self._still_reported(earlier)
        taken = set(still.values())
        new = [
            (self._entries[index], self._new_topic(index))
            for index in range(len(self._view.accepted) + len(self._view.disputed))
            if index not in taken
        ]
        inline = self._post_review(new)
        for index, topic in enumerate(earlier):
            if index in still:
                self._carry_on(topic, still[index])
            else:
                self._close(topic)
        for entry, topic in new:
            self._list(entry, topic, is_inline=topic.post["id"] in inline)
        listed = [topic for _, topic in new if topic.post["id"] not in inline]
        kept = sorted([*(each for each in earlier if not each.thread), *listed], key=_worth_keeping)
        posts = [topic.post for topic in kept[:MOST_TOPICS]]
        view = self._view_for_summary([t for old, t in enumerate(earlier) if old not in still])
        _send_summary(self._forge, self._talk, Summary(self._head, view, self._sections, posts))
        return Published(len(inline), len(listed), self._newly_fixed)

    def _still_reported(self, earlier: list[Topic]) -> dict[int, int]:
        """A dismissal is about the line as it was. Once that is edited, the finding is new."""
        pairs = match(
            [topic.post["finding"] for topic in earlier], self._seen, self._resolver.file_of
        )
        return {
            old: new
            for old, new in pairs.items()
            if not earlier[old].is_dismissed
            or is_unedited(earlier[old].post["finding"], self._seen[new])
        }

    def _new_topic(self, index: int) -> Topic:
        """Its id is one that no earlier finding has had, so that no old answer is taken for it."""
        name = self._seen[index]["fingerprint"][:_ID_LENGTH]
        if repeats := sum(topic.post["id"].startswith(name) for topic in self._talk.topics):
            name += f"-{repeats + 1}"
        return Topic(self._post(name, index, None))

    def _post(self, name: str, index: int, earlier: Claim | None) -> Post:
        finding = self._seen[index]
        post = Post(id=name, finding=finding, file=self._resolver.state_of(finding["file"]))
        if claim := claim_after(self._entries[index].item, earlier):
            post["claim"] = _without_speeches(claim)
        return post

    def _post_review(self, new: list[tuple[Entry, Topic]]) -> set[str]:
        """The ids of the findings that now have a thread."""
        drafts: dict[Draft, str] = {}
        for entry, topic in new:
            is_wanted = not entry.item["disputed"] and len(drafts) < MOST_INLINE
            if is_wanted and (placed := self._diff.place(entry)):
                label = self._forge.suggestion_label(placed.anchor) if placed.spans_fix else None
                body = comments.finding_body(entry, topic.post, label)
                drafts[Draft(placed.anchor, body)] = topic.post["id"]
        refused = self._forge.post_review(self._head, list(drafts)) if drafts else []
        return {name for draft, name in drafts.items() if draft not in refused}

    def _carry_on(self, topic: Topic, index: int) -> None:
        """The marker follows the finding, so that the next push is compared with this one."""
        entry, post = self._entries[index], topic.post
        then, topic.post = post["finding"], self._post(post["id"], index, post.get("claim"))
        finding = topic.post["finding"] = topic.post["finding"].copy()
        if "dismissed" in post:
            topic.post["dismissed"] = post["dismissed"]
        # A decision stays under the fingerprint that it was counted by.
        is_decided = topic.answer is not None and is_unedited(then, finding)
        if is_decided or all(then[key] == finding[key] for key in ("fingerprint", "code")):
            finding["fingerprint"], finding["review_id"] = then["fingerprint"], then["review_id"]
            finding["voters"] = then["voters"]
        if is_decided:  # or it would creep, a line or two with each push
            finding["code"], finding["description"] = then["code"], then["description"]
        self._update_thread(topic)
        self._list(entry, topic, is_inline=topic.thread is not None)

    def _close(self, topic: Topic) -> None:
        post = topic.post
        if self._is_newly_fixed(topic):
            post["fixed"] = {"commit": self._head, "timestamp": now()}
            self._newly_fixed += 1
        self._update_thread(topic)
        if not topic.is_dismissed:
            title = _FIXED if "fixed" in post else _UNCONFIRMED
            self._sections[title].append(Row(post, post["finding"]["description"]))

    def _is_newly_fixed(self, topic: Topic) -> bool:
        post = topic.post
        if "fixed" in post or topic.is_dismissed or not self._can_resolve:
            return False
        finding = post["finding"]
        is_fixed = self._resolver.is_fixed(finding, post["file"], same_range=self._is_whole)
        return is_fixed and (self._resolver.file_of(finding) or finding["file"]) not in self._edited

    @cached_property
    def _edited(self) -> list[str]:
        """The review read these files with edits that the head does not have."""
        return git.paths(self._root, "diff", "--name-only", "-z", "HEAD") if self._root else []

    def _view_for_summary(self, gone: list[Topic]) -> ReportView:
        """A review that was not given the open findings has not cleared them."""
        posts = [t.post for t in gone if not t.is_dismissed and "fixed" not in t.post]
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

    def _update_thread(self, topic: Topic) -> None:
        if topic.is_dismissed:
            topic.post["dismissed"] = True
        elif topic.answer:
            topic.post.pop("dismissed", None)
        if (thread := topic.thread) is None:
            return
        fixed = topic.post.get("fixed")
        status = f"✅ Fixed in `{fixed['commit'][:SHORT_COMMIT]}`." if fixed else ""
        before, *_ = posts_in(thread.first.body, "finding") or [topic.post]
        if before != topic.post:
            self._forge.edit(thread, comments.with_status(thread.first.body, topic.post, status))
        if ("fixed" in before) != bool(fixed):
            with optional("A thread was left as it is"):
                self._forge.set_resolved(thread, bool(fixed))

    def _list(self, entry: Entry, topic: Topic, *, is_inline: bool) -> None:
        outcome, remark = entry.item["outcome"], ""
        if topic.answer and topic.is_dismissed:
            pending = "" if outcome == "dismissed" else " (this counts from the next run)"
            title, remark = _DISMISSED, topic.answer["reason"] + pending
        elif outcome == "accepted":
            title = _INLINE if is_inline else _LISTED
        elif outcome == "dismissed":
            title, remark = _DISMISSED, entry.item["score_reasons"][-1]
        else:
            title = _DISPUTED if entry.item["disputed"] else _UNCONFIRMED
        here: FindingRecord = {
            **topic.post["finding"],
            "line": entry.line,
            "severity": entry.severity,
        }
        self._sections[title].append(
            Row({**topic.post, "finding": here}, entry.description, remark)
        )


def _without_speeches(claim: Claim) -> Claim:
    """A comment has little room, and the ruling says what came of them."""
    if "debate" not in claim:
        return claim
    debate = claim["debate"].copy()
    debate.pop("advocate", None)
    debate.pop("sceptic", None)
    return {**claim, "debate": debate}


def _worth_keeping(topic: Topic) -> tuple[object, ...]:
    """To lose an open finding of a model could open the gate. To lose an answer cannot."""
    post, is_fixed = topic.post, "fixed" in topic.post
    claim = None if is_fixed or topic.is_dismissed else post.get("claim")
    is_spare, severity = keeping_order(post["finding"], claim)
    return is_spare, is_spare and topic.answer is None, is_fixed, severity
