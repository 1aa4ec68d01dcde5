"""What the commands that use the memory share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from bug_hunter.cli.arguments import add_input, add_output, add_repo
from bug_hunter.core import artifacts, git
from bug_hunter.core.files import write_text
from bug_hunter.core.terminal import Terminal

Result = TypeVar("Result", bound=Mapping[str, object])


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def configure_reranking(parser: ArgumentParser) -> None:
    add_input(parser, "a verdict")
    add_output(parser, "the re-ranked verdict")
    add_repo(parser)


def project_of(args: Namespace) -> Path:
    return git.checkout_at(args.repo or Path.cwd())


def show(args: Namespace, result: Result, render: Callable[[Result, Terminal], str]) -> None:
    if args.json:
        artifacts.save(None, result)
    else:
        write_text(None, render(result, Terminal(sys.stdout)))
