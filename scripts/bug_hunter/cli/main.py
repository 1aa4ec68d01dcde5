"""The `bug-hunter` command, and the one place where errors become exit codes.

A command is a module with `configure(parser)` and `run(args) -> ExitCode`. Its docstring is
its help. Only the module of the command that runs is imported.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from bug_hunter import __version__
from bug_hunter.core.errors import BugHunterError, ExitCode
from bug_hunter.core.terminal import say

COMMANDS = {
    "review": "review a change and report the bugs in it",
    "prepare": "write the persona prompts for an agent's own subagents, and stop",
    "decide": "accept or reject a finding, so that later reviews learn from it",
    "apply": "apply a finding's checked fix",
    "publish": "put a review on its pull request",
    "metrics": "show how well the reviews have served",
    "scan": "record test failures and rank the code that may cause them",
    "status": "show what is remembered about this project",
    "history": "show the world line of a function",
    "fix": "carry an issue through to a proven fix on a branch",
    "setup": "detect the project and write its config for fix",
    "dashboard": "open a heat map of the code in the browser",
    "begin": "set this repository up for Claude Code, Cursor or Codex",
    "mcp": "serve review, scan and history to an agent",
    "memory": "export or import what is remembered",
    "hub": "serve pooled experience to a team",
    "api": "store the key and address of a hub",
    "sync": "turn sharing with the hub on or off",
    "reset": "forget everything about this project",
    "approve": "allow the commands and endpoints that the project's config names",
}
STAGES = (
    "collect_diff",
    "redact",
    "shuffle_diff",
    "run_reviewers",
    "validate_findings",
    "semantic_bucket",
    "debate_picker",
    "weighted_vote",
    "run_debate",
    "curvature_score",
    "world_line",
    "render_report",
    "update_resolution_history",
)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in COMMANDS:
        return run_command(words[0], f"bug-hunter {words[0]}", words[1:])
    stage = _overview().parse_args(words[:2]).stage
    return run_command(f"stages.{stage}", f"bug-hunter stage {stage}", words[2:])


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bug-hunter",
        description="Review a change, remember what failed, and point at the cause.",
        epilog="Start with `bug-hunter review`. Each command has its own --help.",
    )
    parser.add_argument("--version", action="version", version=f"bug-hunter {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True, title="commands")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    stage = commands.add_parser("stage", help="run one stage of the review alone, on files")
    stage.add_argument("stage", choices=STAGES, metavar="STAGE", help=", ".join(STAGES))
    return parser


def run_command(module: str, prog: str, words: Sequence[str]) -> int:
    try:
        command = import_module(f"bug_hunter.cli.{module}")
        parser = argparse.ArgumentParser(
            prog=prog,
            description=command.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.configure(parser)
        return int(command.run(parser.parse_args(words)))
    except BugHunterError as error:
        _report(f"{prog}: {error}")
        return error.exit_code
    except KeyboardInterrupt:
        say(f"{prog}: interrupted")
        return ExitCode.INTERRUPTED
    except BrokenPipeError:  # `| head`: keep Python from complaining again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ExitCode.INCOMPLETE
    except OSError as error:
        _report(f"{prog}: {error}")
        return ExitCode.BAD_INPUT
    except Exception as error:
        if os.environ.get("BUG_HUNTER_DEBUG"):
            raise
        _report(
            f"{prog}: internal error: {error!r}\n"
            "This is a bug in bug-hunter. Set BUG_HUNTER_DEBUG=1 for a traceback to report."
        )
        return ExitCode.CRASH


def _report(message: str) -> None:
    """Errors quote their input, and input may hold secrets."""
    from bug_hunter.core.redaction import redact_text

    say(redact_text(message))
