"""Read findings, SARIF or rdjson leniently, and write findings in the contract's form.

A finding that cannot be understood is set aside; with --require-agent (strict mode) it is an error.

example:
  validate_findings.py raw_findings.json --diff-file redacted.diff -o raw_findings.validated.json
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import add_input, add_output, add_repo
from bug_hunter.core import artifacts
from bug_hunter.core.errors import ExitCode, IncompleteError
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import say
from bug_hunter.findings.reading import read_raw
from bug_hunter.stages.validate_findings import validate_findings


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "raw findings")
    add_output(parser, "the validated findings")
    parser.add_argument(
        "--require-agent",
        action="store_true",
        help="strict mode: exit 2 on any finding that is unreadable or names no agent",
    )
    add_repo(parser)
    parser.add_argument(
        "--diff-file", type=Path, metavar="FILE", help="locate findings in this diff"
    )


def run(args: Namespace) -> ExitCode:
    raw, change, secrets = read_raw(args.input), None, set[str]()
    if args.diff_file:
        from bug_hunter.change.diff import parse_diff
        from bug_hunter.change.skipping import configure as configure_change
        from bug_hunter.redaction import redact_diff
        from bug_hunter.redaction.scrub import secrets_in
        from bug_hunter.stages.collect_diff import collect_diff

        change = collect_diff(Subject(args.repo, diff_file=args.diff_file))
        configure_change(change)
        secrets = secrets_in(change.diff, parse_diff(redact_diff(change.diff.data)))
    root = change.root if change else args.repo
    result = validate_findings(
        [raw], strict=args.require_agent, change=change, root=root, secrets=secrets
    )
    artifacts.save(args.output, result)
    for each in result.get("set_aside", []):
        say(f"set aside: {each['source']}: {'; '.join(each['problems'])}")
    if raw.problems:
        raise IncompleteError(f"{raw.name} could not be read in full")
    return ExitCode.OK
