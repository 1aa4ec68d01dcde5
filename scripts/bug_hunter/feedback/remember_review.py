"""Recording a finished review: its findings, what it shows to be fixed, and its ignore comments."""

from pathlib import Path

from bug_hunter.change.model import Change
from bug_hunter.core.contracts import Verdict, all_items
from bug_hunter.core.errors import BugHunterError
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.feedback.decisions import Ruling, kept_answers, record_rulings, ruling
from bug_hunter.feedback.ignores import Ignores
from bug_hunter.feedback.review_paths import link_review, review_paths_at
from bug_hunter.feedback.tracking import follow
from bug_hunter.findings.identity import record_of
from bug_hunter.findings.reranking import with_memory_error
from bug_hunter.graph import Graph
from bug_hunter.memory.decided import Decisions, is_rejection
from bug_hunter.memory.project_memory import Memory
from bug_hunter.memory.reviews import remember_findings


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
        with open_memory(graph, create=True) as memory:
            comments = _ignore_comments(verdict, change, memory) if change else []
            remember_findings(verdict, memory)
        if is_shard:  # the other shards' findings would seem to have been fixed
            return verdict
        link_review(folder, graph.root)
        if change:
            decisions = [
                *comments,
                *kept_answers(graph.root),  # a new memory has their findings only now
                *follow(verdict, change, graph.root),
            ]
            record_rulings(review_paths_at(folder, graph.root), decisions)
    except BugHunterError as error:
        return with_memory_error(verdict, error)
    return verdict


def _ignore_comments(verdict: Verdict, change: Change, memory: Memory) -> list[Ruling]:
    """The comments that dismissed an item. A comment does not replace the user's own dismissal."""
    items, comments = all_items(verdict), Ignores(change)
    silenced = [
        (item, comment.decision_reason)
        for item in items
        if item["outcome"] == "dismissed" and (comment := comments.on(item)) and comment.counts
    ]
    remembered = Decisions(memory).on_items(items) if silenced else {}
    return [
        ruling(record_of(item, verdict.get("review_id", "")), "rejected", reason, via="comment")
        for item, reason in silenced
        if not is_rejection(remembered.get(item["bucket_id"]))
    ]
