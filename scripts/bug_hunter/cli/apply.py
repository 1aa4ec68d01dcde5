"""Apply the checked fix of a finding of the last review. That also accepts the finding.

It refuses a fix that was not checked, and code that has changed since the review.

example:
  bug-hunter apply BUG-003
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.common import add_last_review
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.terminal import say
from bug_hunter.feedback.applying import plan_fix, write
from bug_hunter.feedback.decisions import decide
from bug_hunter.feedback.review_paths import find_review_paths, item_named


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("finding", metavar="FINDING", help="such as BUG-003")
    add_last_review(parser)


def run(args: Namespace) -> ExitCode:
    paths = find_review_paths(args.out_dir, args.repo)
    verdict = paths.verdict()
    item = item_named(verdict, args.finding)
    rewrite = plan_fix(paths.root or Path.cwd(), item)
    write(rewrite)
    say(f"Applied {item['bucket_id']} at {rewrite.path}:{rewrite.line}. No test was run.")
    decide(paths, verdict, [item], "accepted", "Its fix was applied.")
    return ExitCode.OK
