"""Review a change, and report the bugs that survive merging and voting.

The report goes to stderr and to the output folder. Stdout is one line of JSON.
Exit status: 0 passed, 2 bad input, 3 the gate failed, 4 the review is incomplete.

examples:
  bug-hunter review                          the current change of this repository
  bug-hunter review --base v1.2 --ci-mode    fail on a critical finding since v1.2
  bug-hunter review --reviewer claude        three model personas too, and a debate
  bug-hunter review --raw-findings a.json --raw-findings semgrep.sarif
"""

import gc
import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import fraction
from bug_hunter.cli.model_arguments import add_division, add_model_limits, model_options
from bug_hunter.cli.review_arguments import (
    add_gate,
    add_out_dir,
    add_passes,
    add_reviewers,
    add_subject,
    subject_of,
)
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import Terminal
from bug_hunter.findings.gate import judge
from bug_hunter.pipeline import ReviewOptions, review
from bug_hunter.reports.terminal import render_terminal


def configure(parser: ArgumentParser) -> None:
    add_subject(parser)
    add = parser.add_argument
    add(
        "--pre-commit",
        action="store_true",
        help="review what the pre-commit framework asks for: the commit, a range or whole files",
    )
    add("files", nargs="*", metavar="FILE", help="with --pre-commit: the files that it passes")
    add_reviewers(parser)
    add(
        "--raw-findings",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="findings, which stand in for the reviewers unless some are named; or a scanner's "
        "report (SARIF, rdjson, Semgrep's JSON), which joins them. Repeatable",
    )
    add_out_dir(parser)
    add_passes(parser)
    add("--threshold", type=fraction, metavar="SCORE", help="score to accept at (default: 0.6)")
    add("--weights", type=Path, metavar="FILE", help="reviewers' weights (default: those learned)")
    add("--strict-validation", action="store_true", help="exit 2 on any unreadable finding")
    add_gate(parser)
    add(
        "--debate",
        metavar="NAME",
        help="the back end that debates doubtful findings, or none (default: the first reviewer's)",
    )
    add_division(parser)
    add_model_limits(parser)


def run(args: Namespace) -> ExitCode:
    gc.disable()  # a short process that builds many small objects and no cycles worth finding
    done = review(
        ReviewOptions(
            _subject(args),
            out_dir=args.out_dir,
            raw_findings=args.raw_findings,
            reviewers=args.reviewer,
            passes=args.passes,
            threshold=args.threshold,
            weights=args.weights,
            strict=args.strict_validation,
            fail_on_severity=args.fail_on_severity,
            ci_mode=args.ci_mode,
            trust_config=args.trust_config,
            models=model_options(args),
        )
    )
    gate = judge(done.verdict)
    sys.stderr.write(render_terminal(done.verdict, Terminal(sys.stderr), done.artifacts["report"]))
    if args.ci_mode:
        from bug_hunter.integrations.github_actions import announce

        announce(done.verdict)
    summary = {
        "out_dir": str(done.artifacts["verdict"].parent),
        "artifacts": {name: str(path) for name, path in done.artifacts.items()},
        "gate": {"fail_on_severity": gate.fail_on_severity, "failed": bool(gate.blocking)},
    }
    print(json.dumps(summary | ({"incomplete": gate.incomplete} if gate.incomplete else {})))
    return ExitCode.INTERRUPTED if done.interrupted else gate.exit_code


def _subject(args: Namespace) -> Subject:
    subject = subject_of(args)
    if args.pre_commit and subject == Subject(args.repo):
        from bug_hunter.change.pre_commit import pre_commit_subject

        return pre_commit_subject(args.repo, args.files)
    if args.files and not args.pre_commit:
        raise InputError(
            f"unrecognized arguments: {' '.join(args.files)}",
            remedy="Name a project with --repo, a commit with --base, or a diff with --diff-file.",
        )
    return subject
