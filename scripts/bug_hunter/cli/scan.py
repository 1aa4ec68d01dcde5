"""Record test failures, and rank the code that may cause them.

examples:
  bug-hunter scan -- python -m pytest tests/    run the tests, record and rank
  bug-hunter scan -- npm test                   the same, with vitest, jest or node --test
  bug-hunter scan -- go test ./...              also cargo test, unittest, manage.py test and tox
  bug-hunter scan --junit report.xml            read the report of any other test runner
  bug-hunter scan                               rank from what is remembered
  bug-hunter scan --ci -- python -m pytest      exit 3 if failing tests point to any code
  bug-hunter scan --record on                   record ordinary pytest runs from now on
"""

from argparse import REMAINDER, SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.common import add_json, project_of, show
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.terminal import plural, say
from bug_hunter.diagnosis import scan
from bug_hunter.languages import LANGUAGE_NAMES
from bug_hunter.reports.scan import render_scan
from bug_hunter.stages.arguments import add_repo, between, fraction

_TOP_AT_A_TERMINAL = 10


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] [-- TEST COMMAND]"
    add_repo(parser)
    parser.add_argument(
        "--junit",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="JUnit XML reports of one run (repeatable)",
    )
    parser.add_argument(
        "--top",
        type=between(int, 1, 10**9),
        metavar="N",
        help=f"nodes to list (default: {_TOP_AT_A_TERMINAL}; {scan.DEFAULT_TOP} with --json)",
    )
    parser.add_argument(
        "--lang",
        action="append",
        default=[],
        help=f"rank only {', '.join(LANGUAGE_NAMES)} (repeatable, or with commas)",
    )
    add_json(parser)
    parser.add_argument("--ci", action="store_true", help="exit 3 if the gate fails")
    parser.add_argument(
        "--fail-above",
        type=fraction,
        metavar="CURVATURE",
        help=f"the gate's limit; implies --ci (default: {scan.DEFAULT_FAIL_ABOVE})",
    )
    # A documented flag of release 0.1. What it turned off is never done.
    parser.add_argument("--no-perturb", action="store_true", help=SUPPRESS)
    parser.add_argument(
        "--record",
        type=str.lower,
        choices=("on", "off"),
        help="whether ordinary pytest runs in this project are recorded",
    )
    parser.add_argument("command", nargs=REMAINDER, help="a command that runs tests, after --")


def run(args: Namespace) -> ExitCode:
    request = _request(args)
    if args.record:
        _switch_recording(request.root, on=args.record == "on")
        if not (request.command or request.junit or args.json or request.fail_above is not None):
            return ExitCode.OK
    result = scan.scan(request)
    show(args, result, render_scan)
    for problem in result["incomplete"]:
        say(f"Incomplete: {problem}")
    if (gate := result["gate"]) and gate["failed"]:
        count = plural(len(gate["nodes"]), "node")
        say(f"Gate failed: {count} above {gate['fail_above']}, first {gate['nodes'][0]}")
        return ExitCode.GATE_FAILED
    return ExitCode.INCOMPLETE if result["incomplete"] else ExitCode.OK


def _request(args: Namespace) -> scan.ScanRequest:
    if args.command and args.command[0] != "--":
        raise InputError(
            f"unexpected argument {args.command[0]!r}",
            remedy="Put a test command after `--`, and name a project with --repo.",
        )
    if args.command == ["--"]:
        raise InputError("no command follows `--`", remedy="Try: scan -- python -m pytest")
    default_limit = scan.DEFAULT_FAIL_ABOVE if args.ci else None
    return scan.ScanRequest(
        root=project_of(args),
        command=args.command[1:],
        junit=args.junit,
        top=args.top or (scan.DEFAULT_TOP if args.json else _TOP_AT_A_TERMINAL),
        languages=[name for names in args.lang for name in names.split(",")],
        fail_above=default_limit if args.fail_above is None else args.fail_above,
    )


def _switch_recording(root: Path, *, on: bool) -> None:
    from bug_hunter.memory.recording.spool import opt_in, opt_out

    if on:
        opt_in(root)
        say(
            "Ordinary pytest runs are now recorded, wherever bug-hunter is installed beside pytest."
        )
    else:
        opt_out(root)
        say("Ordinary pytest runs are no longer recorded.")
