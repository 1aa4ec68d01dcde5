"""Allow the commands and endpoints that this repository's config names.

The approval is for the file as it now stands: any edit needs a new one.

example:
  bug-hunter approve
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.approval import approve
from bug_hunter.core.config import CONFIG_NAME, config_path
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.files import decode, read_bytes
from bug_hunter.core.terminal import say
from bug_hunter.redaction import redact_text
from bug_hunter.stages.arguments import add_repo


def configure(parser: ArgumentParser) -> None:
    add_repo(parser)
    parser.add_argument("--config", type=Path, metavar="FILE", help=f"default: {CONFIG_NAME}")


def run(args: Namespace) -> ExitCode:
    root = git.checkout_at(args.repo or Path.cwd())
    path = args.config or config_path(root)
    data = read_bytes(path)
    say(redact_text(decode(data, str(path)), path.name))
    approve(root, data)
    say(f"Approved {path}, as shown above.")
    return ExitCode.OK
