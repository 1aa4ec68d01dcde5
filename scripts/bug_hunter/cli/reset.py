"""Forget this project's test runs, fixes, findings, dismissals and learned weights. It asks first.

examples:
  bug-hunter reset
  bug-hunter reset --yes
"""

import sys
from argparse import ArgumentParser, Namespace

from bug_hunter.cli.common import project_of
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.terminal import printable, say
from bug_hunter.diagnosis.inspection import has_memory, reset
from bug_hunter.feedback.forgetting import forget, learned_files_of
from bug_hunter.stages.arguments import add_repo


def configure(parser: ArgumentParser) -> None:
    add_repo(parser)
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def run(args: Namespace) -> ExitCode:
    root = project_of(args)
    question = f"Forget all runs, fixes, findings, dismissals and learned weights of {root}?"
    if not (has_memory(root) or learned_files_of(root)):
        say("Nothing is remembered about this project.")
    elif args.yes or _confirmed(question):
        staying, kept = forget(root), reset(root)
        say(f"The memory is empty. The damaged one is now {kept}." if kept else "Forgotten.")
        for path in staying:
            say(f"Reviews still read {path}: it is committed or was written by hand.")
    else:
        say("Nothing was forgotten.")
    return ExitCode.OK


def _confirmed(question: str) -> bool:
    print(printable(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer:
        say("")
        raise InputError("no answer, so nothing was forgotten", remedy="In scripts, pass --yes.")
    return answer.strip().lower() in ("y", "yes")
