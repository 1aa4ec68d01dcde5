"""Arguments that the pipeline shares with its stages."""

from argparse import ArgumentParser

from bug_hunter.cli.arguments import add_repo, between

MAX_PASSES = 64


def add_range(parser: ArgumentParser, *, staged: bool = True) -> None:
    add_repo(parser)
    parser.add_argument(
        "--base", metavar="REV", help="review what came after the merge base with REV"
    )
    if staged:
        parser.add_argument("--staged", action="store_true", help="review only what is staged")


def add_passes(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--passes",
        type=between(int, 1, MAX_PASSES),
        default=4,
        metavar="N",
        help="orders to put the diff in (default: 4)",
    )


def add_reviewers(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reviewer",
        action="append",
        default=[],
        metavar="NAME",
        help="ruff, ast-grep, secrets or graph (default: builtin, which is all four); repeatable",
    )
