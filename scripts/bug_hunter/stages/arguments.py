"""Flags that several stages and commands share, and the options that they give."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

from bug_hunter.core.contracts import SEVERITIES
from bug_hunter.core.subject import Subject
from bug_hunter.reviewers.models.options import (
    DEFAULT_JOBS,
    DEFAULT_MAX_TOKENS,
    Effort,
    ModelOptions,
    Shard,
)
from bug_hunter.stages.review import DEFAULT_TEST_SECONDS, ReviewOptions

MAX_PASSES = 64
MAX_SHARDS = 256
MAX_JOBS = 64
Number = TypeVar("Number", int, float)


def between(kind: Callable[[str], Number], low: Number, high: Number) -> Callable[[str], Number]:
    def parse(text: str) -> Number:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        noun = "whole number" if isinstance(low, int) else "number"
        raise ArgumentTypeError(f"{text!r} is not a {noun} from {low} to {high}")

    return parse


fraction = between(float, 0.0, 1.0)


def stream_path(text: str) -> Path | None:
    return None if text == "-" else Path(text)


def folder(text: str) -> Path:
    path = Path(text).expanduser()  # `make review REPO=~/project` leaves the tilde in some shells
    if not path.is_dir():
        raise ArgumentTypeError(f"{text} is not a folder")
    return path.resolve()


def add_output(parser: ArgumentParser, what: str) -> None:
    parser.add_argument(
        "-o", "--output", type=stream_path, metavar="FILE", help=f"{what} (default: stdout)"
    )


def add_repo(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--repo", type=folder, metavar="DIR", help="the project (default: the current folder)"
    )


def add_trust_config(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--trust-config",
        action="store_true",
        help="use commands and endpoints from the repository's config without `bug-hunter approve`",
    )


def add_range(parser: ArgumentParser) -> None:
    add_repo(parser)
    parser.add_argument(
        "--base", metavar="REV", help="review what came after the merge base with REV"
    )
    parser.add_argument("--staged", action="store_true", help="review only what is staged")
    parser.add_argument(
        "--audit",
        dest="whole_files",
        action="append",
        default=[],
        metavar="PATH",
        help="review all the code in a file or folder, changed or not. Repeatable",
    )


def add_subject(parser: ArgumentParser) -> None:
    add_range(parser)
    parser.add_argument(
        "--diff-file", type=Path, metavar="FILE", help="review this diff (- for stdin)"
    )


def add_out_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out-dir",
        type=Path,
        default=Path("artifacts"),
        metavar="DIR",
        help="where the report goes (default: artifacts)",
    )


def add_gate(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fail-on-severity",
        type=str.lower,
        choices=["none", *SEVERITIES, "config"],
        help="the review exits 3 on an accepted finding this severe; config: its own, or critical",
    )
    add_ci_mode(parser)


def add_ci_mode(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--ci-mode",
        action="store_true",
        help="be strict, fail on critical, and take config that the change touches from the base",
    )


def add_passes(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--passes",
        type=between(int, 1, MAX_PASSES),
        default=4,
        metavar="N",
        help="orders to put the diff in (default: 4)",
    )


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
    add(
        "--max-cost",
        type=between(float, 0.0001, 1e6),
        metavar="DOLLARS",
        help="the most that the models may cost",
    )
    add(
        "--max-seconds",
        type=between(float, 0.001, 1e6),
        metavar="N",
        help="the longest that they may take",
    )
    add(
        "--jobs",
        type=between(int, 1, MAX_JOBS),
        default=DEFAULT_JOBS,
        metavar="N",
        help="calls at once (default: %(default)s)",
    )
    parser.add_argument("--no-cache", action="store_true", help="ask the models again")
    add_trust_config(parser)


def add_effort(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--effort",
        type=str.lower,
        choices=get_args(Effort),
        default="normal",
        help="low: one model reader. normal (default): also specialists, where the change has "
        "something for them. high: every persona reads everything, and --prove also probes the "
        "changed functions with boundary inputs",
    )


def add_intent(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--intent",
        default="",
        metavar="TEXT",
        help="what the change is for. Models get it with the commit messages and the pull request",
    )


def add_debate(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--debate",
        metavar="NAME",
        help="the back end that debates doubtful findings, or none (default: the first reviewer's)",
    )


def add_proving(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--prove",
        action="store_true",
        help="have a test written for each finding, and run it in a sandbox, with and without the "
        "change. --ci-mode then also fails on a proven major finding",
    )
    add("--prover", metavar="NAME", help="the back end that proves (default: the first reviewer's)")
    add_proof_options(parser)


def add_proof_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("proofs").add_argument
    add(
        "--fix",
        action="store_true",
        help="prove, and make a tested patch for each proven finding. `apply` writes it",
    )
    add_test_runs(add)


def add_test_runs(add: Callable[..., object]) -> None:
    add(
        "--test-timeout",
        type=between(float, 1.0, 86_400.0),
        default=DEFAULT_TEST_SECONDS,
        metavar="SECONDS",
        help="how long one run of a proof's tests may take (default: %(default).0f)",
    )
    add(
        "--disposable-machine",
        action="store_true",
        help="run tests even if there is no sandbox, since this machine is thrown away afterwards",
    )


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
        help="go on with the review that `bug-hunter prepare` began, and print its further tasks",
    )


def add_fraction(parser: ArgumentParser, flag: str, default: float | None, what: str) -> None:
    text = what if default is None else f"{what} (default: {default})"
    parser.add_argument(flag, type=fraction, default=default, metavar="0..1", help=text)


def add_threshold(parser: ArgumentParser) -> None:
    what = "the least score that is accepted (default: the config's, or 0.6)"
    add_fraction(parser, "--threshold", None, what)


def add_weights(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--weights",
        type=Path,
        metavar="FILE",
        help="reviewers' weights (default: those that the project has learned)",
    )


def add_reviewers(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reviewer",
        dest="reviewers",
        action="append",
        default=[],
        metavar="NAME",
        help="a model back end for the personas, or PERSONA=BACKEND for one of them; or a choice "
        "among the other reviewers (default: builtin). Repeatable. --help lists them all",
    )
    add_effort(parser)
    add_intent(parser)
    list_in_help(parser, "reviewers", "reviewers.running:REVIEWERS")
    list_backends(parser)


def list_backends(parser: ArgumentParser) -> None:
    list_in_help(parser, "model back ends", "agents.backends:ADAPTERS")


def list_in_help(parser: ArgumentParser, title: str, table: str) -> None:
    """End the help with each row's `summary`. The table is imported only if help is asked for."""
    parser.set_defaults(help_tables={**(parser.get_default("help_tables") or {}), title: table})


def options_of(args: Namespace) -> ReviewOptions:
    """A flag is named like its field. One that a command does not have keeps its default."""
    given = vars(args) | {"use_cache": not getattr(args, "no_cache", False)}
    given["prove"] = given.get("prove") or given.get("fix", False)
    given["whole_files"] = tuple(getattr(args, "whole_files", ()))

    def known(fields: tuple[str, ...]) -> dict[str, Any]:
        return {name: given[name] for name in fields if name in given}

    subject, models = Subject(**known(Subject._fields)), ModelOptions(**known(ModelOptions._fields))
    return ReviewOptions(subject, models=models, **known(ReviewOptions._fields))
