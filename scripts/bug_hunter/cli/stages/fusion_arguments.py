"""Arguments that the merging and voting stages share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import fraction
from bug_hunter.fusion.weights import DEFAULT_WEIGHTS_PATH, learned_weights_path, load_weights


def add_fraction(parser: ArgumentParser, flag: str, default: float, what: str) -> None:
    text = f"{what} (default: {default})"
    parser.add_argument(flag, type=fraction, default=default, metavar="0..1", help=text)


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
