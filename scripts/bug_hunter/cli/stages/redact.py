"""Replace the secrets in a diff with [REDACTED], keeping every line, marker and hunk range.

example:
  git diff main | redact.py -o redacted.diff
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.change.diff import read_diff
from bug_hunter.cli.arguments import add_input, add_output
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.files import write_bytes
from bug_hunter.stages.redact import redact


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "a diff")
    add_output(parser, "the redacted diff")


def run(args: Namespace) -> ExitCode:
    write_bytes(args.output, redact(read_diff(args.input), Path.cwd()))
    return ExitCode.OK
