"""Have reviewers read a change. Exit 4 if one of them did not finish.

Analyzers read the checkout. With --base, they take the files' earlier text from git rather than
from the redacted passes.

example:
  run_reviewers.py shuffled_passes.json --repo . -o raw_findings.json
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.change import Change, collect_change
from bug_hunter.change.passes import load_passes
from bug_hunter.change.skipping import configure as configure_change
from bug_hunter.cli.arguments import add_input, add_output
from bug_hunter.cli.model_arguments import add_division, add_model_limits, model_options
from bug_hunter.cli.review_arguments import add_range, add_reviewers
from bug_hunter.core import artifacts, git
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.files import source_name
from bug_hunter.findings.gate import require_finished
from bug_hunter.findings.shards import add_spent
from bug_hunter.reviewers.models.options import NO_DEBATE
from bug_hunter.reviewers.request import ReviewRequest
from bug_hunter.stages.run_reviewers import choose_reviewers, run_reviewers, session_for


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "shuffled passes")
    add_output(parser, "the raw findings")
    add_range(parser, staged=False)
    add_reviewers(parser)
    add_division(parser)
    add_model_limits(parser)


def run(args: Namespace) -> ExitCode:
    passes = load_passes(args.input)
    root = git.checkout_at(args.repo or Path.cwd())
    change = Change(passes[0].diff(), f"the diff in {source_name(args.input)}", root)
    if args.base is not None:
        shown, change = change.by_path, collect_change(root, base=args.base)
        change.set_files([file for file in change.files if file.path in shown])
    is_in_project = bool(args.repo) or (root / ".git").exists()
    config = configure_change(change)
    request = ReviewRequest(change, config, passes, (), args.trust_config, is_in_project)
    names = choose_reviewers(args.reviewer, config=config)
    with session_for(request, names, model_options(args)._replace(debate=NO_DEBATE)) as session:
        findings = run_reviewers(request, names, session)
    add_spent(findings, session.spent() if session else None)
    artifacts.save(args.output, findings)
    if session and session.budget.cancelled:
        return ExitCode.INTERRUPTED
    require_finished(findings)
    return ExitCode.OK
