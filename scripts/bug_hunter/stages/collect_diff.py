"""Print the change under review as a diff, and say on stderr which range it is.

The diff is not redacted.

example:
  collect_diff.py --base main | redact.py -o redacted.diff
"""

from argparse import ArgumentParser

from bug_hunter.core.terminal import plural, progress, say
from bug_hunter.stages.arguments import (
    add_ci_mode,
    add_range,
    folder,
)
from bug_hunter.stages.review import Review


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("input", nargs="?", type=folder, metavar="INPUT", help="same as --repo")
    add_range(parser)
    add_ci_mode(parser)


def run(_: None, review: Review) -> bytes:
    if not review.has_change:
        with progress("reading the change"):
            review.collect_change()
    return review.change.diff.data


def check(review: Review) -> None:
    say(f"{plural(len(review.change.files), 'file')}: {review.change.description}")
