"""Apply the checked fix of a finding of the last review. That also accepts the finding.

It refuses a fix that was not checked, and code that has changed since the review.

example:
  bug-hunter apply BUG-003
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.last_review import add_last_review, ledger_of
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.terminal import say
from bug_hunter.feedback.applying import plan_fix, write
from bug_hunter.feedback.decisions import decide
from bug_hunter.feedback.review_paths import item_named


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("finding", metavar="FINDING", help="such as BUG-003")
    add_last_review(parser)


def run(args: Namespace) -> ExitCode:
    ledger = ledger_of(args)
    verdict = ledger.verdict()
    item = item_named(verdict, args.finding)
    rewrite = plan_fix(ledger.root or Path.cwd(), item)
    write(rewrite)
    say(f"Applied {item['bucket_id']} at {rewrite.path}:{rewrite.line}. No test was run.")
    decide(ledger, verdict, [item], "accepted", "Its fix was applied.")
    return ExitCode.OK
