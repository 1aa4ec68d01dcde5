"""The arguments of commands that go on from the last review."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import folder
from bug_hunter.learning.ledger import Ledger, find_ledger


def add_last_review(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--repo", type=folder, metavar="DIR", help="the project (default: the one last reviewed)")
    add("--out-dir", type=Path, metavar="DIR", help="the review's artifacts (default: the last)")


def ledger_of(args: Namespace) -> Ledger:
    return find_ledger(args.out_dir, args.repo)
