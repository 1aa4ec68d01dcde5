"""Write a diff in several orders, one for each review pass. Redact it first.

example:
  shuffle_diff.py redacted.diff --passes 4 -o shuffled_passes.json
"""

from argparse import ArgumentParser, Namespace

from bug_hunter.change.diff import parse_diff, read_diff
from bug_hunter.change.passes import save_passes
from bug_hunter.cli.arguments import add_input, add_output
from bug_hunter.cli.review_arguments import add_passes
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.files import source_name
from bug_hunter.stages.shuffle_diff import shuffle_diff


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "a diff")
    add_output(parser, "the passes")
    add_passes(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="default: a hash of the diff")


def run(args: Namespace) -> ExitCode:
    diff = parse_diff(read_diff(args.input), source_name(args.input))
    save_passes(args.output, shuffle_diff(diff, passes=args.passes, seed=args.seed))
    return ExitCode.OK
