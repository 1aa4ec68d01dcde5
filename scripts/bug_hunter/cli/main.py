"""The `bug-hunter` command, and the one place where errors become exit codes.

A command is a module with `configure(parser)` and `run(args) -> ExitCode`. Its docstring is
its help. Only the module of the command that runs is imported.
"""

import atexit
import gc
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from bug_hunter import __version__
from bug_hunter.cli.parser import Parser
from bug_hunter.cli.streams import children_ending_with_us, drop_unwritable, standard_streams
from bug_hunter.core.errors import BugHunterError, ExitCode, InputError
from bug_hunter.core.terminal import say
from bug_hunter.stages import STAGES

GROUPS = {
    "the main three": {
        "review": "find the bugs in a change, and prove each with a failing test",
        "scan": "run the tests, and rank the code that may cause failures",
        "fix": "carry an issue through to a proven fix on a branch",
    },
    "after a review": {
        "apply": "write a finding's patch and its test into the checkout",
        "decide": "accept or reject a finding, so that later reviews learn from it",
        "publish": "put a review on its pull request",
        "metrics": "show how well the reviews have served",
    },
    "what is remembered": {
        "status": "show what is remembered about this project",
        "history": "show the failures, fixes and findings of a function",
        "dashboard": "open a heat map of the code in the browser",
        "memory": "export or import what is remembered",
        "reset": "forget everything about this project",
    },
    "setting up": {
        "setup": "detect the project and write its config for fix",
        "approve": "allow the config's commands, or an edit that a fix stopped at",
        "begin": "set this repository up for Claude Code, Cursor or Codex",
    },
    "for coding agents": {
        "prepare": "start a review whose tasks an agent's own subagents answer",
        "mcp": "serve review, scan and history to an agent",
    },
    "sharing with a team": {
        "hub": "serve pooled experience to a team",
        "api": "store the key and address of a hub",
        "sync": "turn sharing with the hub on or off",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}
# The last of these is no stage of a review, so it is a command of its own.
STAGE_SCRIPTS = (*(stage.name for stage in STAGES), "update_resolution_history")
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_PURPOSE = "Review a change, prove its bugs with failing tests, and fix them."
_EXAMPLES = """examples:
  bug-hunter review --reviewer claude --prove --fix
  bug-hunter scan -- python -m pytest
  bug-hunter help review"""
_STAGE_OVERVIEW = """Run one stage of the review alone, on files.

examples:
  bug-hunter stage render_report artifacts/verdict.json --format sarif
  bug-hunter stage weighted_vote --help
"""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    if words and words[0] in COMMANDS:
        return run_command(words[0], f"bug-hunter {words[0]}", words[1:])
    if len(words) > 1 and words[0] == "stage" and words[1] in STAGE_SCRIPTS:
        return run_command(words[1], f"bug-hunter stage {words[1]}", words[2:])
    return _guarded("bug-hunter", lambda: _explain(words))


def _explain(words: list[str]) -> int:
    """No command was named."""
    name, known = (words[1:2], STAGE_SCRIPTS) if words[:1] == ["stage"] else (words[:1], COMMANDS)
    if name and not name[0].startswith("-"):
        raise _unknown(name[0], list(known))
    of_stages = words[:1] == ["stage"]
    parser = _overview(of_stages=of_stages)
    if words:  # this prints the help, the version or what is wrong, and exits
        parser.parse_args(words[of_stages:])
    parser.print_help(sys.stderr)
    return ExitCode.BAD_INPUT


def _unknown(name: str, known: list[str]) -> InputError:
    from rapidfuzz import fuzz, process

    lines = {each: f"stage {each}" for each in STAGE_SCRIPTS} | {each: each for each in COMMANDS}
    near = process.extractOne(name.lower(), list(lines), scorer=fuzz.ratio, score_cutoff=60)
    return InputError(
        f"there is no command {name!r}",
        remedy=f"Did you mean `bug-hunter {lines[near[0]]}`?"
        if near
        else f"Choose from {', '.join(known)}.",
    )


def _overview(*, of_stages: bool) -> Parser:
    if of_stages:
        stages = f"stages: {', '.join(STAGE_SCRIPTS)}"
        parser = Parser(prog="bug-hunter stage", description=f"{_STAGE_OVERVIEW}\n{stages}")
        parser.add_argument("stage", metavar="STAGE", help="one of those above")
        return parser
    groups = GROUPS | {"scripting": {"stage": "run one stage of the review alone, on files"}}
    lists = (
        "\n".join([f"{title}:", *(f"  {name:<12}{summary}" for name, summary in group.items())])
        for title, group in groups.items()
    )
    parser = Parser(prog="bug-hunter", description="\n\n".join([_PURPOSE, *lists, _EXAMPLES]))
    parser.add_argument("--version", action="version", version=f"bug-hunter {__version__}")
    parser.add_argument("command", metavar="COMMAND", help="one of those above")
    return parser


def run_command(name: str, prog: str, words: Sequence[str]) -> int:
    def run() -> int:
        command = _command(name)
        description = command.__doc__ or ""
        if prog.startswith("bug-hunter stage"):  # an installed copy has no scripts
            description = re.sub(r"(\w+)\.py\b", r"bug-hunter stage \1", description)
        parser = Parser(prog=prog, description=description)
        command.configure(parser)
        return int(command.run(parser.parse_args(words, Namespace(typed_words=words))))

    _prefer_own_libraries()
    _collect_garbage_rarely()
    return _guarded(prog, run)


def _command(name: str) -> Any:
    if stage := next((each for each in STAGES if each.name == name), None):
        from bug_hunter.pipeline import StageScript

        return StageScript(stage)
    return import_module(f"bug_hunter.cli.{name}")


def _prefer_own_libraries() -> None:
    """PYTHONPATH often names the project, whose modules must not run in place of our libraries."""
    if named := os.environ.get("PYTHONPATH"):
        theirs = set(map(os.path.realpath, named.split(os.pathsep)))
        sys.path.sort(key=lambda entry: os.path.realpath(entry) in theirs)


def _collect_garbage_rarely() -> None:
    """Searching for cycles during imports and at exit takes a tenth of a short command's time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _guarded(prog: str, work: Callable[[], int]) -> int:
    try:
        with standard_streams(), children_ending_with_us():
            return work()
    except BugHunterError as error:
        return _report(f"{prog}: {error}", error.exit_code)
    except KeyboardInterrupt:
        return _report(f"{prog}: interrupted", ExitCode.INTERRUPTED)
    except BrokenPipeError:  # `| head`
        return ExitCode.INCOMPLETE
    except OSError as error:
        return _report(f"{prog}: {error}", ExitCode.BAD_INPUT)
    except MemoryError as error:
        error.__traceback__ = None  # its frames hold what filled the memory
        return _report(
            f"{prog}: out of memory. Split the input, or allow more.", ExitCode.INCOMPLETE
        )
    except Exception as error:
        if os.environ.get("BUG_HUNTER_DEBUG"):
            raise
        return _report(
            f"{prog}: internal error: {error!r}\n"
            "This is a bug in bug-hunter. Set BUG_HUNTER_DEBUG=1 for a traceback to report.",
            ExitCode.CRASH,
        )
    finally:
        drop_unwritable()


def _report(message: str, status: ExitCode) -> ExitCode:
    """Errors quote their input, and input may hold secrets."""
    from bug_hunter.redaction import redact_text

    with suppress(OSError):  # with nowhere to say it, the status still tells
        say(redact_text(message))
    return status
