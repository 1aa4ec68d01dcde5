"""Add decisions to the history, and write the weights that the next review will use.

A decision is {"agent": NAME, "status": "accepted" or "rejected"}. Importing the same decisions
again adds nothing. One that names a finding also goes on the world line of its code.

example:
  update_resolution_history.py decisions.json
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import add_input
from bug_hunter.cli.last_review import add_last_review, ledger_of
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.fusion.learning import DEFAULT_HISTORY_PATH, load_decisions
from bug_hunter.fusion.weights import DEFAULT_WEIGHTS_PATH
from bug_hunter.stages.update_resolution_history import update_resolution_history


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "a list of decisions")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=f"the history to add to (default: the last review's, else {DEFAULT_HISTORY_PATH})",
    )
    parser.add_argument(
        "--weights-output",
        type=Path,
        metavar="FILE",
        help=f"the learned weights (default: the last review's, else {DEFAULT_WEIGHTS_PATH})",
    )
    add_last_review(parser)


def run(args: Namespace) -> ExitCode:
    ledger = ledger_of(args)
    if args.output or args.weights_output or not (args.out_dir or ledger.history.exists()):
        ledger = ledger._replace(
            history=args.output or DEFAULT_HISTORY_PATH,
            weights=args.weights_output or DEFAULT_WEIGHTS_PATH,
        )
    if args.input and args.input.resolve() in (ledger.history.resolve(), ledger.weights.resolve()):
        raise InputError(f"{args.input} is the input, and would be overwritten")
    print(json.dumps(update_resolution_history(load_decisions(args.input), ledger)))
    return ExitCode.OK
