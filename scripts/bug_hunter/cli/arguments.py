"""Arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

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


def add_input(parser: ArgumentParser, what: str) -> None:
    parser.add_argument(
        "input", nargs="?", type=stream_path, metavar="INPUT", help=f"{what} (default: stdin)"
    )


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
