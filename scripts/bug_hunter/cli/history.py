"""Show the world line of a function: its failures, fixes, findings, decisions and renames.

examples:
  bug-hunter history Cart.total
  bug-hunter history shop/cart.py::Cart.total
  bug-hunter history shop/cart.py:42
"""

from argparse import ArgumentParser, Namespace

from bug_hunter.cli.common import add_json, project_of, show
from bug_hunter.core.errors import ExitCode
from bug_hunter.diagnosis.inspection import DEFAULT_ENTRIES, history
from bug_hunter.reports.memory import render_history
from bug_hunter.stages.arguments import add_repo, between


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("node", metavar="NODE", help="a name, an id from `scan`, or FILE:LINE")
    add_repo(parser)
    parser.add_argument(
        "--limit",
        type=between(int, 1, 10**6),
        default=DEFAULT_ENTRIES,
        metavar="N",
        help="events to list, newest first (default: %(default)s)",
    )
    add_json(parser)


def run(args: Namespace) -> ExitCode:
    show(args, history(project_of(args), args.node, args.limit), render_history)
    return ExitCode.OK
