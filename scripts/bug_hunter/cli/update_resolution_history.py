"""Add decisions to the history, and write the weights that the next review will use.

A decision is {"agent": NAME, "status": "accepted" or "rejected"}. Importing the same decisions
again adds nothing. One that names a finding also goes on the world line of its code.

example:
  update_resolution_history.py decisions.json
"""

import json
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from bug_hunter.cli.common import add_last_review
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.output_folder import DEFAULT_FOLDER, stage_output
from bug_hunter.feedback.decisions import record
from bug_hunter.feedback.history import load_decisions
from bug_hunter.feedback.ownership import LearnedFiles
from bug_hunter.feedback.review_paths import ReviewPaths, find_review_paths, learned_files_in
from bug_hunter.stages.arguments import stream_path

_USUAL = LearnedFiles(DEFAULT_FOLDER)


def configure(parser: ArgumentParser) -> None:
    what = "a list of decisions (default: stdin)"
    parser.add_argument("input", nargs="?", type=stream_path, metavar="INPUT", help=what)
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
    paths = find_review_paths(args.out_dir, args.repo)
    if args.output or args.weights_output or not (args.out_dir or paths.history.exists()):
        paths = _as_named(paths, args.output, args.weights_output)
    if args.input and args.input.resolve() in (paths.history.resolve(), paths.weights.resolve()):
        raise InputError(f"{args.input} is the input, and would be overwritten")
    with stage_output(args.output) if args.output else nullcontext():
        rate = record(paths, load_decisions(args.input), imported=True).resolution_rate
    print(
        json.dumps(
            {"resolution_rate": rate, "history": str(paths.history), "weights": str(paths.weights)}
        )
    )
    return ExitCode.OK


def _as_named(paths: ReviewPaths, history: Path | None, weights: Path | None) -> ReviewPaths:
    """Scripts spell out the usual places, and do not mean another project's files by that."""
    if not LearnedFiles(DEFAULT_FOLDER).serves(paths.root):
        history = None if history and history.resolve() == _USUAL.history.resolve() else history
        weights = None if weights and weights.resolve() == _USUAL.weights.resolve() else weights
    free = learned_files_in(DEFAULT_FOLDER, paths.root)
    return paths._replace(history=history or free.history, weights=weights or free.weights)
