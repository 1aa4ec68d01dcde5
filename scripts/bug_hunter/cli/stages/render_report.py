"""Write a verdict as a report.

examples:
  render_report.py verdict.json -o bug_hunter_report.md
  render_report.py verdict.json --format sarif -o bug-hunter.sarif
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import add_input, add_output
from bug_hunter.core import artifacts
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.files import write_text
from bug_hunter.findings.loading import load_verdict
from bug_hunter.redaction.scrub import scrub
from bug_hunter.stages.render_report import FORMATS, render_report


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "a verdict")
    add_output(parser, "the report")
    parser.add_argument("--debate", type=Path, metavar="FILE", help="debate candidates to list too")
    parser.add_argument(
        "--format", type=str.lower, choices=FORMATS, default="markdown", help="default: markdown"
    )


def run(args: Namespace) -> ExitCode:
    verdict = load_verdict(args.input)
    items = verdict["accepted"] + verdict["rejected"]
    scrub([item["findings"] for item in items])  # a verdict made elsewhere was never redacted
    debate = artifacts.load(args.debate, "debate_candidates") if args.debate else None
    write_text(args.output, render_report(verdict, debate, args.format))
    return ExitCode.OK
