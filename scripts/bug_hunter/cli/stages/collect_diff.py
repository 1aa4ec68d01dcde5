"""Print the change under review as a diff, and say on stderr which range it is.

The diff is not redacted.

example:
  collect_diff.py --base main | redact.py -o redacted.diff
"""

from argparse import ArgumentParser, Namespace

from bug_hunter.change.skipping import configure as configure_change
from bug_hunter.cli.arguments import add_output, folder
from bug_hunter.cli.review_arguments import add_range
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.files import write_bytes
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import plural, say
from bug_hunter.stages.collect_diff import collect_diff


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("input", nargs="?", type=folder, metavar="INPUT", help="same as --repo")
    add_output(parser, "the diff")
    add_range(parser)


def run(args: Namespace) -> ExitCode:
    subject = Subject(args.repo or args.input, args.base, args.staged)
    change = collect_diff(subject, leave_out=[args.output.resolve()] if args.output else [])
    configure_change(change)  # so that code which was spared a review shows as new
    write_bytes(args.output, change.diff.data)
    say(f"{plural(len(change.files), 'file')}: {change.description}")
    return ExitCode.OK
