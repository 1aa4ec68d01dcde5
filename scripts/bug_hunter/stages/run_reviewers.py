"""Have reviewers read a change. Exit 4 if one of them did not finish.

Analyzers read the checkout. Give the --base or --staged that collect_diff.py had, so that they take
the files' earlier text from git rather than from the redacted passes.

example:
  run_reviewers.py shuffled_passes.json --repo . -o raw_findings.json
"""

from argparse import ArgumentParser

from bug_hunter.change.passes import Pass
from bug_hunter.core.contracts import Findings
from bug_hunter.findings.gate import require_finished
from bug_hunter.findings.shards import add_spent
from bug_hunter.reviewers.models.options import NO_DEBATE
from bug_hunter.reviewers.running import run_reviewers
from bug_hunter.stages.arguments import (
    add_ci_mode,
    add_division,
    add_model_limits,
    add_reviewers,
    add_subject,
)
from bug_hunter.stages.review import Review


def configure(parser: ArgumentParser) -> None:
    add_subject(parser)
    add_ci_mode(parser)
    add_reviewers(parser)
    add_division(parser)
    add_model_limits(parser)
    parser.set_defaults(debate=NO_DEBATE)


def run(passes: list[Pass], review: Review) -> Findings | None:
    """None if given findings stand in for all the reviewers."""
    if review.is_script:
        review.find_change(passes[0].diff())
    session = review.session
    is_due = review.runs_built_in_reviewers or review.options.names_reviewers
    if not (is_due or (session and session.standing.findings)):
        return None
    findings = run_reviewers(review.request, review.reviewers, session)
    add_spent(findings, review.newly_spent())
    return findings


def check(review: Review) -> None:
    require_finished(review.results["raw"])
