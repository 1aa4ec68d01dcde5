"""Store the address of your team's hub and your key. Nothing is sent until `sync yes`.

examples:
  bug-hunter api --url https://hub.example.com            asks, or reads the key from stdin
  bug-hunter api KEY --url https://hub.example.com
  BUG_HUNTER_API_KEY=... bug-hunter api --url https://hub.example.com
  bug-hunter api --forget
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from getpass import getpass

from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.files import read_text
from bug_hunter.core.terminal import say
from bug_hunter.hub import login


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("key", nargs="?", metavar="KEY", help=f"- is stdin (default: ${login.KEY_VARIABLE}, or -)")
    add("--url", help="the hub's address; needed the first time")
    add("--forget", action="store_true", help="remove the key, the address and all consent")


def run(args: Namespace) -> ExitCode:
    if args.forget:
        login.forget_login()
        say("No hub is set, and no project shares.")
        return ExitCode.OK
    new = login.checked_login(args.url or _known_url(), _key(args.key))
    login.save_login(new)
    say(f"The key for {new.url} is stored. A project shares only after `bug-hunter sync yes`.")
    return ExitCode.OK


def _known_url() -> str:
    if (known := login.load_login()) is None:
        raise InputError("there is no default hub", remedy="Give your team's with --url.")
    return known.url


def _key(given: str | None) -> str:
    key = given or os.environ.get(login.KEY_VARIABLE) or "-"
    if key != "-":
        return key
    return getpass("API key: ") if sys.stdin.isatty() else read_text(None)
