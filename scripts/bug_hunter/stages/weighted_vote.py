"""Accept or reject each bucket.

example:
  weighted_vote.py buckets.json -o verdict.json
"""

from argparse import ArgumentParser
from collections.abc import Mapping

from bug_hunter.core.contracts import Buckets, Verdict
from bug_hunter.findings.reranking import with_notes
from bug_hunter.findings.verdict import THRESHOLD, decide
from bug_hunter.stages.arguments import (
    add_gate,
    add_subject,
    add_threshold,
    add_weights,
)
from bug_hunter.stages.review import Review


def configure(parser: ArgumentParser) -> None:
    add_threshold(parser)
    add_weights(parser)
    add_subject(parser)
    add_gate(parser)


def run(buckets: Buckets, review: Review) -> Verdict:
    verdict = review.vote(buckets, review.options.threshold)
    if shard := review.options.models.shard:
        note = f"This is only shard {shard.number} of {shard.total}. Gate on the merged shards."
        verdict = with_notes(verdict, note)
        if review.session and (change := verdict.get("change")):
            ours = list(filter(review.session.is_ours, change.get("source", [])))
            verdict["change"] = {**change, "source": ours}  # the other shards read the rest
    return verdict


def weighted_vote(
    buckets: Buckets, *, threshold: float = THRESHOLD, weights: Mapping[str, float] | None = None
) -> Verdict:
    return decide(buckets, threshold, weights)
