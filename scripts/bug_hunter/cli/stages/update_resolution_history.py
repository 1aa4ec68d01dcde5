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
from bug_hunter.core.output_folder import DEFAULT_FOLDER
from bug_hunter.feedback.history import load_decisions
from bug_hunter.feedback.ownership import Learning
from bug_hunter.feedback.review_paths import ReviewPaths, learning_in
from bug_hunter.stages.update_resolution_history import update_resolution_history

_USUAL = Learning(DEFAULT_FOLDER)


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "a list of decisions")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=f"the history to add to (default: the last review's, else {_USUAL.history})",
    )
    parser.add_argument(
        "--weights-output",
        type=Path,
        metavar="FILE",
        help=f"the learned weights (default: the last review's, else {_USUAL.weights})",
    )
    add_last_review(parser)


def run(args: Namespace) -> ExitCode:
    ledger = ledger_of(args)
    if args.output or args.weights_output or not (args.out_dir or ledger.history.exists()):
        ledger = _as_named(ledger, args.output, args.weights_output)
    if args.input and args.input.resolve() in (ledger.history.resolve(), ledger.weights.resolve()):
        raise InputError(f"{args.input} is the input, and would be overwritten")
    print(json.dumps(update_resolution_history(load_decisions(args.input), ledger)))
    return ExitCode.OK


def _as_named(ledger: ReviewPaths, history: Path | None, weights: Path | None) -> ReviewPaths:
    """Scripts spell out the usual places, and do not mean another project's files by that."""
    if not Learning(DEFAULT_FOLDER).serves(ledger.root):
        history = None if history and history.resolve() == _USUAL.history.resolve() else history
        weights = None if weights and weights.resolve() == _USUAL.weights.resolve() else weights
    free = learning_in(DEFAULT_FOLDER, ledger.root)
    return ledger._replace(history=history or free.history, weights=weights or free.weights)
