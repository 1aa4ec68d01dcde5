"""Apply earlier decisions and ignore comments to a verdict, and re-rank it by its code's history.

example:
  world_line.py verdict.json --repo . -o verdict.json
"""

from argparse import ArgumentParser

from bug_hunter.core.contracts import Verdict
from bug_hunter.core.terminal import progress
from bug_hunter.feedback.apply_decisions import apply_decisions
from bug_hunter.stages.arguments import add_ci_mode, add_subject
from bug_hunter.stages.review import Review


def configure(parser: ArgumentParser) -> None:
    add_subject(parser)
    add_ci_mode(parser)


def run(verdict: Verdict, review: Review) -> Verdict:
    review.find_change(verdict)
    with progress("applying earlier decisions"):
        return apply_decisions(verdict, review.change, review.graph)
