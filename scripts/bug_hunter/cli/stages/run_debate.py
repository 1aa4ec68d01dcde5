"""Debate the doubtful findings of a verdict, and check its suggested fixes.

The disputed findings are debated, and so are models' accepted findings that would fail the gate.
Without --reviewer no model is called, and they stay as they are. Exit 4 if a debate failed.

example:
  run_debate.py verdict.json --candidates debate_candidates.json --reviewer claude -o verdict.json
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.change import Change
from bug_hunter.change.diff import parse_diff
from bug_hunter.cli.arguments import add_input, add_output
from bug_hunter.cli.model_arguments import add_model_limits, model_options
from bug_hunter.cli.review_arguments import add_gate, add_subject, subject_of
from bug_hunter.core import artifacts, git
from bug_hunter.core.errors import ExitCode, IncompleteError
from bug_hunter.findings.gate import failed_debates, gate_level, set_gate
from bug_hunter.findings.loading import load_verdict
from bug_hunter.pipeline import ReviewOptions, request_for
from bug_hunter.reviewers.models.session import open_session
from bug_hunter.stages.collect_diff import collect_diff
from bug_hunter.stages.run_debate import run_debate


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "a verdict")
    add_output(parser, "the verdict after the debate")
    add = parser.add_argument
    add("--candidates", type=Path, metavar="FILE", help="debate these (default: the disputed)")
    add("--reviewer", dest="debate", metavar="NAME", help="the back end, such as claude")
    add_subject(parser)
    add_gate(parser)
    add_model_limits(parser)


def run(args: Namespace) -> ExitCode:
    verdict = load_verdict(args.input)
    candidates = artifacts.load(args.candidates, "debate_candidates") if args.candidates else None
    options = ReviewOptions(subject_of(args), trust_config=args.trust_config)
    request, _ = request_for(_change(args), options)
    chosen = args.fail_on_severity or verdict.get("fail_on_severity")
    set_gate(verdict, gate_level(chosen, request.config.fail_on_severity, ci_mode=args.ci_mode))
    with open_session(request, model_options(args)) as session:
        verdict = run_debate(verdict, request, session, candidates)
    artifacts.save(args.output, verdict)
    if session.budget.cancelled:
        return ExitCode.INTERRUPTED
    if failed := failed_debates(verdict):
        raise IncompleteError("not every debate was held:", problems=failed)
    return ExitCode.OK


def _change(args: Namespace) -> Change:
    """The checkout as it stands, unless a change is named or is to be distrusted."""
    if args.base is not None or args.staged or args.diff_file or args.ci_mode:
        return collect_diff(subject_of(args), distrust=args.ci_mode)
    return Change(parse_diff(b""), "the checkout", git.checkout_at(args.repo or Path.cwd()))
