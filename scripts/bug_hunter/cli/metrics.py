"""Show how well the reviews have served: by reviewer, rule and week, with gate, cost and threshold.

examples:
  bug-hunter metrics
  bug-hunter metrics --json
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.last_review import add_last_review, ledger_of
from bug_hunter.cli.memory_views import add_json, show
from bug_hunter.core.errors import ExitCode
from bug_hunter.feedback.metrics import metrics
from bug_hunter.reports.metrics import render_metrics


def configure(parser: ArgumentParser) -> None:
    add_last_review(parser)
    add_json(parser)


def run(args: Namespace) -> ExitCode:
    ledger = ledger_of(args)
    show(args, metrics(ledger.root or Path.cwd(), ledger.history), render_metrics)
    return ExitCode.OK
