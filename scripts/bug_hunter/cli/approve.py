"""Allow the commands that this repository's config names, or an edit that a fix stopped at.

An approval is for the files as they now stand: any edit needs a new one.

examples:
  bug-hunter approve            the config's commands and endpoints
  bug-hunter approve SHOP-12    the edit that this fix showed, such as one of an old test
"""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.approval import approve
from bug_hunter.core.config import CONFIG_NAME, config_path
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.files import decode, read_bytes
from bug_hunter.core.terminal import Terminal, inert, say
from bug_hunter.redaction import redact_text
from bug_hunter.stages.arguments import add_repo


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("issue", nargs="?", metavar="ID", help="a fix that waits for approval")
    add_repo(parser)
    parser.add_argument("--config", type=Path, metavar="FILE", help=f"default: {CONFIG_NAME}")


def run(args: Namespace) -> ExitCode:
    root = git.checkout_at(args.repo or Path.cwd())
    if args.issue is not None:
        return _approve_fix(root, args.issue, args.config)
    path = args.config or config_path(root)
    data = read_bytes(path)
    say(redact_text(decode(data, str(path)), path.name))
    approve(root, data)
    say(f"Approved {path}, as shown above.")
    return ExitCode.OK


def _approve_fix(root: Path, issue_id: str, config: Path | None) -> ExitCode:
    from bug_hunter.fix import approval
    from bug_hunter.fix.batches import known_batch
    from bug_hunter.fix.config import load_fix_config
    from bug_hunter.fix.state import checked_id
    from bug_hunter.fix.summary import diff_lines

    project = load_fix_config(root, config).root  # a config may name another project
    case, asked = approval.approve(project, checked_id(issue_id))
    shown = [
        *(f"- {r}" for r in asked["reasons"]),
        *diff_lines(asked["diff"], Terminal(sys.stderr)),
    ]
    sys.stderr.write(inert("\n".join([*shown, ""])))
    say(f"Approved for {case.issue_id}, as shown above. To go on, run the same fix again, or:")
    if known_batch(project, case.batch).options.agent:
        say(f"  bug-hunter fix --batch-id {shlex.quote(case.batch)}")
    else:
        say(f"  bug-hunter fix {shlex.quote(case.issue_id)} --next")
    return ExitCode.OK
