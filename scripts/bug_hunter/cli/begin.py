"""Set this repository up for Claude Code, Cursor or Codex.

An agent gets hooks that say where to look, the scan and fix commands, the review skill and the MCP
server. Your files keep every byte that they had, and running this again changes nothing.

examples:
  bug-hunter begin                            choose from a menu
  bug-hunter begin --agent claude --init-hook
  bug-hunter begin --undo                     take everything out again
"""

import re
import sys
from argparse import ArgumentParser, Namespace

from bug_hunter.cli.common import project_of
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.extras import has_extra, install_command
from bug_hunter.core.terminal import say
from bug_hunter.integrations.install import set_up, undo
from bug_hunter.integrations.install.agents import AGENTS
from bug_hunter.stages.arguments import add_repo

_ALL = "all"
_CHOICES = (*AGENTS, _ALL)


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--agent", action="append", default=[], metavar="NAME", help=", ".join(_CHOICES))
    add("--init-hook", action="store_true", help="review each commit in a git pre-commit hook")
    add("--undo", action="store_true", help="take out what is named, or else all that was added")
    add_repo(parser)


def run(args: Namespace) -> ExitCode:
    root, typed = project_of(args), args.agent
    agents = _agents(" ".join(typed or ([] if args.undo or args.init_hook else [_ask()])))
    done = (undo if args.undo else set_up)(root, agents, hook=args.init_hook)
    for line in done or ["Nothing to undo." if args.undo else "Already set up; nothing changed."]:
        say(line)
    if done and agents and not args.undo:
        _say_what_is_next(agents)
    return ExitCode.OK


def _ask() -> str:
    say("Set this repository up for:")
    for number, name in enumerate(_CHOICES, 1):
        say(f"  {number}. {AGENTS[name].title if name in AGENTS else 'All of them'}")
    say("Type one or more numbers:")
    if not (answer := sys.stdin.readline().strip()):
        raise InputError("no agent was chosen", remedy=f"Pass --agent {'|'.join(_CHOICES)}.")
    return answer


def _agents(typed: str) -> list[str]:
    known = {str(number): name for number, name in enumerate(_CHOICES, 1)}
    words = re.findall(r"[^\s,]+", re.sub(r"claude[ -]code", "claude", typed.lower()))
    names = [known.get(word, word) for word in words]
    if unknown := [name for name in names if name not in _CHOICES]:
        raise InputError(
            f"there is no agent {unknown[0]!r}", remedy=f"Choose from {', '.join(_CHOICES)}."
        )
    return [name for name in AGENTS if name in names or _ALL in names]


def _say_what_is_next(agents: list[str]) -> None:
    say("")
    for name in agents:
        say(f"In {AGENTS[name].title}: {AGENTS[name].next_step}.")
    say("What was added names this installation's path. git ignores the new files; keep the")
    say("additions to others out of your commits.")
    say("To record tests, run `bug-hunter scan -- python -m pytest` or `scan --junit report.xml`.")
    say("A plain `pytest` is recorded too, wherever bug-hunter is installed beside it.")
    if not has_extra("mcp"):
        say(f"For the MCP server too, run this again after:\n  {install_command('mcp')}")
