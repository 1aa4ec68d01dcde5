"""Show how well the reviews have served: by reviewer, rule and week, with gate, cost and threshold.

examples:
  bug-hunter metrics
  bug-hunter metrics --json
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.common import add_json, add_last_review, show
from bug_hunter.core.errors import ExitCode
from bug_hunter.feedback.metrics import metrics
from bug_hunter.feedback.review_paths import find_review_paths
from bug_hunter.reports.metrics import render_metrics


def configure(parser: ArgumentParser) -> None:
    add_last_review(parser)
    add_json(parser)


def run(args: Namespace) -> ExitCode:
    paths = find_review_paths(args.out_dir, args.repo)
    show(args, metrics(paths.root or Path.cwd(), paths.history), render_metrics)
    return ExitCode.OK
