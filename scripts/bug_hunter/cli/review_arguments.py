"""Arguments that the pipeline shares with its stages."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import add_repo, between
from bug_hunter.core.contracts import SEVERITIES
from bug_hunter.core.subject import Subject

MAX_PASSES = 64


def add_range(parser: ArgumentParser, *, staged: bool = True) -> None:
    add_repo(parser)
    parser.add_argument(
        "--base", metavar="REV", help="review what came after the merge base with REV"
    )
    if staged:
        parser.add_argument("--staged", action="store_true", help="review only what is staged")


def add_subject(parser: ArgumentParser) -> None:
    add_range(parser)
    parser.add_argument(
        "--diff-file", type=Path, metavar="FILE", help="review this diff (- for stdin)"
    )


def subject_of(args: Namespace) -> Subject:
    return Subject(args.repo, args.base, args.staged, args.diff_file)


def add_out_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out-dir", type=Path, default=Path("artifacts"), metavar="DIR", help="default: artifacts"
    )


def add_gate(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fail-on-severity",
        type=str.lower,
        choices=["none", *SEVERITIES, "config"],
        help="the review exits 3 on an accepted finding this severe; config: its own, or critical",
    )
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


def add_reviewers(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reviewer",
        action="append",
        default=[],
        metavar="NAME",
        help="a model back end for the personas: claude, codex, anthropic, openai:MODEL or "
        "command:CMD, or PERSONA=BACKEND for one. Or a choice among the built-in reviewers: ruff, "
        "ast-grep, secrets, graph (default: builtin, which is all four). `tests` adds a run of the "
        "project's tests. Repeatable",
    )
