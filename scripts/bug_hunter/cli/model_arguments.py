"""Arguments of the commands that may call a model."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import add_trust_config, between
from bug_hunter.reviewers.models.options import (
    DEFAULT_JOBS,
    DEFAULT_MAX_TOKENS,
    ModelOptions,
    Shard,
)

MAX_SHARDS = 256
MAX_JOBS = 64


def shard(text: str) -> Shard:
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= MAX_SHARDS:
        raise ArgumentTypeError(f"{text!r} is not I/N with 1 <= I <= N <= {MAX_SHARDS}, as in 2/4")
    return Shard(int(found[1]), int(found[2]))


def add_model_limits(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("limits on model calls, checked before each one").add_argument
    add(
        "--max-tokens",
        type=between(int, 1, 10**12),
        metavar="N",
        help=f"tokens in and out (default: {DEFAULT_MAX_TOKENS:,}, unless money is capped)",
    )
    add("--max-cost", type=between(float, 0.0001, 1e6), metavar="DOLLARS", help="money")
    add("--max-seconds", type=between(float, 0.001, 1e6), metavar="N", help="time on the clock")
    add(
        "--jobs",
        type=between(int, 1, MAX_JOBS),
        default=DEFAULT_JOBS,
        metavar="N",
        help="calls at once (default: %(default)s)",
    )
    parser.add_argument("--no-cache", action="store_true", help="ask the models again")
    add_trust_config(parser)


def add_division(parser: ArgumentParser) -> None:
    """The two ways of sharing a review with other processes."""
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--shard",
        type=shard,
        metavar="I/N",
        help="review one of N shares; merge their raw findings with repeated --raw-findings",
    )
    add(
        "--prepared",
        type=Path,
        metavar="MANIFEST",
        help="read the replies to the prompts that `bug-hunter prepare` wrote",
    )


def model_options(args: Namespace) -> ModelOptions:
    return ModelOptions(
        debate=getattr(args, "debate", None),
        shard=getattr(args, "shard", None),
        prepared=getattr(args, "prepared", None),
        max_tokens=args.max_tokens,
        max_cost=args.max_cost,
        max_seconds=args.max_seconds,
        jobs=args.jobs,
        use_cache=not args.no_cache,
    )
