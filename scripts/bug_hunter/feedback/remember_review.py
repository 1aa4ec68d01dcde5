"""Recording a finished review: its findings, what it shows to be fixed, and its ignore comments."""

from collections.abc import Iterator
from pathlib import Path

from bug_hunter.change import Change
from bug_hunter.core.contracts import Verdict, all_items
from bug_hunter.core.errors import BugHunterError
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.feedback.decisions import Ruling, kept_answers, record_rulings, ruling
from bug_hunter.feedback.ignores import Ignores
from bug_hunter.feedback.remembered import RememberedDecisions
from bug_hunter.feedback.review_paths import link_review, review_paths_at
from bug_hunter.feedback.tracking import follow
from bug_hunter.findings.identity import record_of
from bug_hunter.findings.reranking import noting
from bug_hunter.graph import Graph
from bug_hunter.memory import reviews


def remember_review(
    verdict: Verdict,
    change: Change | None,
    graph: Graph | None,
    folder: Path,
    *,
    is_shard: bool = False,
) -> Verdict:
    """For a verdict from `apply_decisions`. If it cannot be recorded, it gets a note of that."""
    if graph is None:
        return verdict
    try:
        reviews.remember_review(verdict, graph)
        if is_shard:  # the other shards' findings would seem to have been fixed
            return verdict
        link_review(folder, graph.root)
        if change:
            decisions = [
                *_ignore_comments(verdict, change, graph),
                *kept_answers(graph.root),  # a memory that was lost knows their findings only now
                *follow(verdict, change, graph.root),
            ]
            record_rulings(review_paths_at(folder, graph.root), decisions)
    except BugHunterError as error:
        return noting(verdict, error)
    return verdict


def _ignore_comments(verdict: Verdict, change: Change, graph: Graph) -> Iterator[Ruling]:
    """The comments that dismissed an item. A comment does not replace the user's own dismissal."""
    items, comments = all_items(verdict), Ignores(change)
    silenced = [
        (item, comment)
        for item in items
        if item["outcome"] == "dismissed" and (comment := comments.on(item)) and comment.counts
    ]
    if not silenced:
        return
    with open_memory(graph) as memory:
        remembered = RememberedDecisions(memory, items)
        for item, comment in silenced:
            earlier = remembered.on(item)
            if not (earlier and earlier.data["status"] == "rejected"):
                finding = record_of(item, verdict.get("review_id", ""))
                yield ruling(finding, "rejected", comment.decision_reason)
