"""Record a finished review in the project's memory, and pass the verdict on.

Later reviews then know its findings, and what it showed to be fixed. `decide`, `apply` and
`publish` look for verdict.json in --out-dir.

example:
  remember_review.py artifacts/verdict.json --repo . -o artifacts/verdict.json
"""

from argparse import ArgumentParser

from bug_hunter.core.contracts import Verdict
from bug_hunter.core.terminal import progress
from bug_hunter.feedback.remember_review import remember_review
from bug_hunter.memory.sharing.pool import sync_later
from bug_hunter.stages.arguments import add_out_dir, add_subject
from bug_hunter.stages.review import Review


def configure(parser: ArgumentParser) -> None:
    add_subject(parser)
    add_out_dir(parser)


def run(verdict: Verdict, review: Review) -> Verdict:
    review.find_change(verdict)
    if not (review.project and review.folder):
        return verdict
    change, is_shard = (
        review.change if review.has_change else None,
        bool(review.options.models.shard),
    )
    with progress("remembering the review"):
        verdict = remember_review(verdict, change, review.graph, review.folder, is_shard=is_shard)
    sync_later(review.project)  # which does nothing unless the user has agreed to a hub
    return verdict
