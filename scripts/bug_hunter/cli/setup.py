"""Detect the project's tests and checks, and write the config that `bug-hunter fix` uses.

An existing file keeps all that it has; only the keys that it lacks are added. Nothing is run.

examples:
  bug-hunter setup
  bug-hunter setup --dry-run
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.config import CONFIG_NAME, config_path
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.files import write_text
from bug_hunter.core.terminal import say
from bug_hunter.fix.config import FixConfig, describe, write_config
from bug_hunter.redaction import redact_text
from bug_hunter.stages.arguments import add_repo


def configure(parser: ArgumentParser) -> None:
    add_repo(parser)
    parser.add_argument("--config", type=Path, metavar="FILE", help=f"default: {CONFIG_NAME}")
    parser.add_argument(
        "--dry-run", action="store_true", help="print what would be added, and write nothing"
    )


def run(args: Namespace) -> ExitCode:
    root = git.checkout_at(args.repo or Path.cwd())
    path = args.config or config_path(root)
    config, added = write_config(root, path, dry_run=args.dry_run)
    if args.dry_run:
        write_text(None, added)
        if not config.tests:
            say("No test command was detected. Name yours in quality_checks.tests.")
        return ExitCode.OK
    say(f"Wrote {path}:" if added else f"{path} has all that can be detected:")
    say(redact_text("\n".join(f"  {line}" for line in describe(config))))
    say(_next_step(config))
    return ExitCode.OK


def _next_step(config: FixConfig) -> str:
    fix = "`bug-hunter fix ID --agent claude`"
    try:
        config.require_approval(trusted=False)
    except InputError:
        return f"Next: read it, run `bug-hunter approve`, then {fix}."
    return f"Next: {fix}. After you edit the file, run `bug-hunter approve`."
