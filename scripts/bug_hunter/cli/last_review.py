"""The arguments of commands that go on from the last review."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import folder
from bug_hunter.feedback.review_paths import ReviewPaths, find_review_paths


def add_last_review(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--repo", type=folder, metavar="DIR", help="the project (default: the one last reviewed)")
    add("--out-dir", type=Path, metavar="DIR", help="the review's artifacts (default: the last)")


def ledger_of(args: Namespace) -> ReviewPaths:
    return find_review_paths(args.out_dir, args.repo)
