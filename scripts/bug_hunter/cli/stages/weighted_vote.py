"""Accept or reject each bucket.

example:
  weighted_vote.py buckets.json -o verdict.json
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import add_input, add_output, fraction
from bug_hunter.core import artifacts
from bug_hunter.core.errors import ExitCode
from bug_hunter.fusion.inputs import load_buckets
from bug_hunter.fusion.verdict import THRESHOLD
from bug_hunter.fusion.weights import DEFAULT_WEIGHTS_PATH, learned_weights_path, load_weights
from bug_hunter.stages.weighted_vote import weighted_vote


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "buckets")
    add_output(parser, "the verdict")
    parser.add_argument(
        "--threshold",
        type=fraction,
        default=THRESHOLD,
        metavar="0..1",
        help="the least score that is accepted (default: %(default)s)",
    )
    add_weights(parser)


def add_weights(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--weights",
        type=Path,
        metavar="FILE",
        help=f"reviewers' weights (default: those learned, in {DEFAULT_WEIGHTS_PATH.name} "
        f"beside INPUT or in {DEFAULT_WEIGHTS_PATH.parent})",
    )


def chosen_weights(args: Namespace) -> dict[str, float] | None:
    folder = args.input.parent if args.input else DEFAULT_WEIGHTS_PATH.parent
    path = args.weights or learned_weights_path(folder)
    return load_weights(path) if path else None


def run(args: Namespace) -> ExitCode:
    buckets = load_buckets(args.input)
    verdict = weighted_vote(buckets, threshold=args.threshold, weights=chosen_weights(args))
    artifacts.save(args.output, verdict)
    return ExitCode.OK
