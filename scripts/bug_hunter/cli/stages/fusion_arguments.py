"""Arguments that the merging and voting stages share."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from bug_hunter.cli.arguments import add_repo, fraction
from bug_hunter.core.contracts import Buckets
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.output_folder import DEFAULT_FOLDER


def add_fraction(parser: ArgumentParser, flag: str, default: float, what: str) -> None:
    text = f"{what} (default: {default})"
    parser.add_argument(flag, type=fraction, default=default, metavar="0..1", help=text)


def add_weights(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--weights",
        type=Path,
        metavar="FILE",
        help="reviewers' weights (default: those that the project has learned)",
    )
    add_repo(parser)


def chosen_weights(args: Namespace, buckets: Buckets) -> dict[str, float]:
    from bug_hunter.feedback.ownership import project_at
    from bug_hunter.feedback.weights import weights_for

    folder = args.input.parent if args.input else DEFAULT_FOLDER
    root = project_at(args.repo) if args.repo else _reviewed_in(folder, buckets)
    return weights_for(args.weights, folder, root=root or args.repo)


def _reviewed_in(folder: Path, buckets: Buckets) -> Path | None:
    """The project last reviewed in the folder, if these buckets come from a review of it."""
    from bug_hunter.feedback.review_paths import project_of

    if not (root := project_of(folder)):
        return None
    from bug_hunter.memory.store import open_store

    with suppress(BugHunterError), open_store(root) as store:  # a vote needs no sound memory
        return root if store.latest("review", buckets.get("review_id", "")) else None
    return None
