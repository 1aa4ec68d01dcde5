"""Accept or reject findings of the last review. The next review learns from it.

A rejected finding stays dismissed until its code changes. Deciding again replaces the decision.
A duplicate of another finding is dismissed too, but does not count against its reviewer.

examples:
  bug-hunter decide BUG-003 reject --reason "the caller holds the lock"
  bug-hunter decide BUG-001 BUG-004 accept
  bug-hunter decide BUG-002 duplicate
"""

from argparse import ArgumentParser, Namespace

from bug_hunter.cli.common import add_last_review
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.terminal import say
from bug_hunter.feedback.decisions import Status, decide, is_remembered
from bug_hunter.feedback.review_paths import find_review_paths, item_named
from bug_hunter.findings.duplicates import DUPLICATE, calls_it_a_duplicate
from bug_hunter.findings.weights import rule_key

_STATUSES: dict[str, Status] = {"accept": "accepted", "reject": "rejected", DUPLICATE: "rejected"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("findings", nargs="+", metavar="FINDING", help="such as BUG-003")
    parser.add_argument("decision", type=str.lower, choices=_STATUSES)
    parser.add_argument("--reason", default="", help="why; later reports show it")
    add_last_review(parser)


def run(args: Namespace) -> ExitCode:
    paths, status = find_review_paths(args.out_dir, args.repo), _STATUSES[args.decision]
    verdict = paths.verdict()
    items = [item_named(verdict, name) for name in args.findings]
    reason = args.reason
    if args.decision == DUPLICATE:
        reason = f"{DUPLICATE}: {reason}" if reason else DUPLICATE
    weights = decide(paths, verdict, items, status, reason).weights
    is_duplicate = calls_it_a_duplicate({"status": status, "reason": reason})
    for item in items:
        names = {
            rule_key(each["agent"], each["rule"]) if "rule" in each else each["agent"]
            for each in item["findings"]
        }
        learned = ", ".join(f"{name} {weights[name]:g}" for name in sorted(names & weights.keys()))
        effect = " as a duplicate. No weight changes" if is_duplicate else f". Weights: {learned}"
        say(f"{item['bucket_id']} ({item['file']}:{item['line']}) {status}{effect}.")
    if not all(is_remembered(paths.root, item) for item in items):
        say("Only the weights learned: a dismissal holds if the review had its --repo.")
    return ExitCode.OK
