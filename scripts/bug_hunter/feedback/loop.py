"""The end of a review: people's word is applied to it, and what it shows is learned."""

from collections.abc import Sequence
from pathlib import Path

from bug_hunter.change import Change
from bug_hunter.core.contracts import Verdict, VerdictItem, with_items
from bug_hunter.core.errors import BugHunterError
from bug_hunter.feedback import ignores
from bug_hunter.feedback.decisions import (
    RESOLVED,
    Ruling,
    Status,
    kept_answers,
    record_rulings,
    ruling,
)
from bug_hunter.feedback.resolution import resolver_for
from bug_hunter.feedback.review_paths import link_review, review_paths_at
from bug_hunter.feedback.tracking import follow
from bug_hunter.findings.identity import is_unedited, match, record_of
from bug_hunter.findings.reranking import noting


def close_loop(verdict: Verdict, change: Change, folder: Path, *, remembered: bool) -> Verdict:
    """`remembered` tells whether the memory takes part in this review."""
    settling = _Settling(verdict)
    settling.apply_ignores(change)
    if not (remembered and change.root):
        return settling.verdict
    try:
        link_review(folder, change.root)
        settling.apply_answers(kept_answers(change.root), change)
        fixed = follow(settling.verdict, change, change.root)
        record_rulings(review_paths_at(folder, change.root), [*settling.rulings, *fixed])
    except BugHunterError as error:  # the review stands, though nothing is learned from it
        return noting(settling.verdict, error)
    return settling.verdict


class _Settling:
    def __init__(self, verdict: Verdict) -> None:
        self._verdict, self._review_id = verdict, verdict.get("review_id", "")
        self._notes = list(verdict.get("notes", ()))
        self._items = verdict["accepted"] + verdict["rejected"]
        self.rulings: list[Ruling] = []

    @property
    def verdict(self) -> Verdict:
        verdict = with_items(self._verdict, self._items)
        return {**verdict, "notes": self._notes} if self._notes else verdict

    def apply_ignores(self, change: Change) -> None:
        comments = ignores.Ignores(change)
        for index, item in enumerate(self._items):
            if item["outcome"] in ("dismissed", "style") or not (ignore := comments.on(item)):
                continue
            refused = ignore.is_new and change.distrust
            if ignore.is_new:
                effect = "does not count in CI against" if refused else "silences"
                self._notes.append(
                    f"This change adds a `{ignores.NAME}`, or code under one, at "
                    f"{item['file']}:{ignore.line}. It {effect} {item['bucket_id']}. "
                    f"Its reason: {ignore.reason}"
                )
            if not refused:
                reason = f"{ignores.BY_COMMENT}: {ignore.reason}"
                self._items[index] = _ruled(item, "rejected", reason)
                self.rulings.append(ruling(record_of(item, self._review_id), "rejected", reason))

    def apply_answers(self, answers: Sequence[Ruling], change: Change) -> None:
        if not answers:
            return
        current = [record_of(item, self._review_id) for item in self._items]
        earlier = [answer["finding"] for answer in answers]
        file_of = resolver_for(self._verdict, change).file_of
        for old, index in match(earlier, current, file_of).items():
            answer, item = answers[old], self._items[index]
            if answer["reason"] != RESOLVED and is_unedited(answer["finding"], current[index]):
                self._items[index] = _ruled(item, answer["status"], answer["reason"])
        self.rulings += answers  # a memory that was lost knows their findings only now


def _ruled(item: VerdictItem, status: Status, reason: str) -> VerdictItem:
    if status == "rejected" and item["outcome"] != "dismissed":
        reasons = [*item["score_reasons"], f"Dismissed by {reason}"]
        return {**item, "outcome": "dismissed", "disputed": False, "score_reasons": reasons}
    if status == "accepted" and (item["disputed"] or item["outcome"] == "refuted"):
        reasons = [*item["score_reasons"], f"Accepted by {reason}"]
        return {**item, "outcome": "accepted", "disputed": False, "score_reasons": reasons}
    return item
