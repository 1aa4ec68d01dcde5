"""Review a change, and report the bugs that survive merging and voting.

The report goes to stderr and to the output folder. Stdout is one line of JSON.
Exit status: 0 passed, 2 bad input, 3 the gate failed, 4 the review is incomplete.

examples:
  bug-hunter review                          the current change of this repository
  bug-hunter review --base v1.2 --ci-mode    fail on a critical finding since v1.2
  bug-hunter review --raw-findings a.json --raw-findings semgrep.sarif
"""

import gc
import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.arguments import fraction
from bug_hunter.cli.review_arguments import add_passes, add_range, add_reviewers
from bug_hunter.core.contracts import SEVERITIES
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.gate import judge
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import Terminal
from bug_hunter.pipeline import ReviewOptions, review
from bug_hunter.reports.terminal import render_terminal


def configure(parser: ArgumentParser) -> None:
    add_range(parser)
    add = parser.add_argument
    add("--diff-file", type=Path, metavar="FILE", help="review this diff (- for stdin)")
    add_reviewers(parser)
    add(
        "--raw-findings",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="findings, SARIF or rdjson; repeatable. No other reviewer runs unless named",
    )
    add("--out-dir", type=Path, default=Path("artifacts"), metavar="DIR", help="default: artifacts")
    add_passes(parser)
    add("--threshold", type=fraction, metavar="SCORE", help="score to accept at (default: 0.6)")
    add("--weights", type=Path, metavar="FILE", help="reviewers' weights (default: those learned)")
    add("--strict-validation", action="store_true", help="exit 2 on any unreadable finding")
    add(
        "--fail-on-severity",
        type=str.lower,
        choices=["none", *SEVERITIES],
        help="exit 3 on an accepted finding this severe",
    )
    add(
        "--ci-mode",
        action="store_true",
        help="be strict, fail on critical, and take config that the change touches from the base",
    )


def run(args: Namespace) -> ExitCode:
    gc.disable()  # a short process that builds many small objects and no cycles worth finding
    done = review(
        ReviewOptions(
            Subject(args.repo, args.base, args.staged, args.diff_file),
            out_dir=args.out_dir,
            raw_findings=args.raw_findings,
            reviewers=args.reviewer,
            passes=args.passes,
            threshold=args.threshold,
            weights=args.weights,
            strict=args.strict_validation,
            fail_on_severity=args.fail_on_severity,
            ci_mode=args.ci_mode,
        )
    )
    gate = judge(done.verdict)
    sys.stderr.write(render_terminal(done.verdict, Terminal(sys.stderr), done.artifacts["report"]))
    summary = {
        "out_dir": str(args.out_dir),
        "artifacts": {name: str(path) for name, path in done.artifacts.items()},
        "gate": {"fail_on_severity": gate.fail_on_severity, "failed": bool(gate.blocking)},
    }
    print(json.dumps(summary | ({"incomplete": gate.incomplete} if gate.incomplete else {})))
    return gate.exit_code
