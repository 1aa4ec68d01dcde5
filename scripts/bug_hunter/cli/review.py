"""Review a change, and report the bugs that survive merging and voting.

The report goes to stderr and to the output folder. Stdout is one line of JSON.
Exit status: 0 passed, 2 bad input, 3 the gate failed, 4 the review is incomplete.

examples:
  bug-hunter review                          the current change of this repository
  bug-hunter review --base v1.2 --ci-mode    fail on a critical finding since v1.2
  bug-hunter review --reviewer claude        a model reads it too
  bug-hunter review --reviewer claude --prove    run a test for each finding
  bug-hunter review --audit src/billing      existing code, with no diff
  bug-hunter review --raw-findings a.json --raw-findings semgrep.sarif
"""

import gc
import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli import first_run
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import Terminal, say
from bug_hunter.findings.gate import judge
from bug_hunter.pipeline import run_review
from bug_hunter.reports.terminal import render_terminal
from bug_hunter.stages.arguments import (
    add_debate,
    add_division,
    add_gate,
    add_model_limits,
    add_out_dir,
    add_passes,
    add_proving,
    add_reviewers,
    add_subject,
    add_threshold,
    add_weights,
    options_of,
)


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
    add_threshold(parser)
    add_weights(parser)
    add(
        "--strict-validation",
        dest="strict",
        action="store_true",
        help="exit 2 on any unreadable finding",
    )
    add_gate(parser)
    add_debate(parser)
    add_proving(parser)
    add_division(parser)
    add_model_limits(parser)


def run(args: Namespace) -> ExitCode:
    gc.disable()  # a short process that builds many small objects and no cycles worth finding
    may_offer = first_run.is_open_to_a_model(args)
    if may_offer and (model := first_run.chosen_model(args)):
        args.reviewers = [model]
    options = options_of(args)
    review = run_review(options._replace(subject=_subject(args, options.subject)))
    verdict, written = review.verdict, review.written
    gate = judge(verdict)
    if not review.open_tasks:
        hints = first_run.hints(args) if may_offer else []
        sys.stderr.write(render_terminal(verdict, Terminal(sys.stderr), written["report"], hints))
    if args.ci_mode and not review.open_tasks:
        from bug_hunter.integrations.github_actions import announce

        announce(verdict, review.project)
    summary: dict[str, object] = {
        "out_dir": str(written["verdict"].parent),
        "artifacts": {name: str(path) for name, path in written.items()},
        "gate": {"fail_on_severity": gate.fail_on_severity, "failed": bool(gate.blocking)},
    }
    if args.prepared:
        summary["tasks"] = review.open_tasks
    if review.open_tasks:
        from bug_hunter.cli.prepare import next_command

        say("The review is not finished:")
        for line in gate.incomplete:
            say(f"  - {line}")
        summary |= next_command(len(review.open_tasks), args.typed_words)
    print(json.dumps(summary | ({"incomplete": gate.incomplete} if gate.incomplete else {})))
    return ExitCode.INTERRUPTED if review.was_interrupted else gate.exit_code


def _subject(args: Namespace, subject: Subject) -> Subject:
    if args.pre_commit and subject == Subject(args.repo):
        from bug_hunter.change.subjects import pre_commit_subject

        return pre_commit_subject(args.repo, args.files)
    if args.files and not args.pre_commit:
        raise InputError(
            f"unrecognized arguments: {' '.join(args.files)}",
            remedy="Name a project with --repo, a commit with --base, or a diff with --diff-file.",
        )
    return subject
