"""Turn sharing with the hub on or off for this project, or sync now.

Only counts under fixed words are sent: no code, names, paths or messages.
Exit status: 0 done, 2 bad input or sharing is off, 4 the hub failed or refused.

examples:
  bug-hunter sync --dry-run      print exactly what would be sent, and send nothing
  bug-hunter sync yes            agree, and sync now; reviews and scans then keep it fresh
  bug-hunter sync                sync now
  bug-hunter sync no
"""

from argparse import ArgumentParser, Namespace

from bug_hunter.cli.common import project_of
from bug_hunter.core.errors import ExitCode, IncompleteError
from bug_hunter.core.files import write_bytes
from bug_hunter.core.terminal import plural, progress, say
from bug_hunter.hub import client, login
from bug_hunter.stages.arguments import add_repo


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("answer", nargs="?", type=str.lower, choices=("yes", "no"))
    parser.add_argument("--dry-run", action="store_true", help="print the body; change nothing")
    add_repo(parser)


def run(args: Namespace) -> ExitCode:
    root = project_of(args)
    if args.dry_run:
        write_bytes(None, client.payload(root))
        say("That is the whole body of the request. Nothing was sent.")
        return ExitCode.OK
    if args.answer == "no":
        login.withdraw_consent(root)
        say("Sharing is off for this project, and the pool is no longer used.")
        return ExitCode.OK
    if args.answer == "yes":
        login.give_consent(root)
        say("Sharing is on for this project.")
    try:
        with progress("Syncing"):
            pool = client.sync(root)
    except IncompleteError as error:
        if args.answer is None:
            raise
        say(f"Not synced yet: {error}")  # Consent stands, and a CI job must go on to its review.
        return ExitCode.OK
    patterns = plural(sum(map(len, pool["fixes"].values())), "fix pattern")
    say(f"Synced. The pool has {plural(len(pool['rules']), 'rule')} and {patterns}.")
    return ExitCode.OK
