"""Write a verdict as a report.

examples:
  render_report.py verdict.json -o bug_hunter_report.md
  render_report.py verdict.json --format sarif -o bug-hunter.sarif
"""

from argparse import ArgumentParser
from pathlib import Path

from bug_hunter.core import artifacts
from bug_hunter.core.contracts import Candidates, Verdict, all_items
from bug_hunter.redaction.scrub import scrub
from bug_hunter.reports.formats import FORMATS, render
from bug_hunter.reports.view import ReportView
from bug_hunter.stages.review import Review


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--debate", dest="candidates", type=Path, metavar="FILE", help="candidates to list too")
    add(
        "--format",
        dest="format_name",
        type=str.lower,
        choices=FORMATS,
        default="markdown",
        help="default: markdown",
    )


def run(
    verdict: Verdict,
    review: Review,
    *,
    candidates: Path | None = None,
    format_name: str = "markdown",
) -> str:
    if review.is_script:  # a verdict that was made elsewhere was never redacted
        scrub([item.get(key) for item in all_items(verdict) for key in ("findings", "proof")])
    debate = artifacts.load(candidates, "debate_candidates") if candidates else None
    return render_report(verdict, debate, format_name)


def render_report(
    verdict: Verdict, debate: Candidates | None = None, format_name: str = "markdown"
) -> str:
    return render(ReportView(verdict, debate), format_name)
