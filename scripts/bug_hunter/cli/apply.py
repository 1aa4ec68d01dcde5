"""Write the fixes of findings of the last review into the checkout. That also accepts them.

A proven finding brings its patch and its test. Any other needs a checked fix. Code that has
changed since the review is refused.

examples:
  bug-hunter apply BUG-001 BUG-002
  bug-hunter apply --all
  bug-hunter apply --test-only BUG-001
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.common import add_last_review
from bug_hunter.core.contracts import Verdict, VerdictItem
from bug_hunter.core.errors import ExitCode, IncompleteError, InputError
from bug_hunter.core.terminal import say
from bug_hunter.feedback.applying import has_fix, has_test, how_tested, plan_fix, plan_test
from bug_hunter.feedback.checkout_edits import CheckoutEdits
from bug_hunter.feedback.decisions import decide
from bug_hunter.feedback.review_paths import find_review_paths, item_named


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("findings", nargs="*", metavar="FINDING", help="such as BUG-003")
    add("--all", action="store_true", help="every accepted finding that has a fix")
    add("--test-only", action="store_true", help="write only the proof's test, to see it fail")
    add_last_review(parser)


def run(args: Namespace) -> ExitCode:
    paths = find_review_paths(args.out_dir, args.repo)
    verdict = paths.verdict()
    edits = CheckoutEdits(paths.root or Path.cwd(), verdict.get("review_id", ""))
    applied, lines, refused = [], [], []
    for item in _chosen(verdict, args):
        name = item["bucket_id"]
        try:
            files = ", ".join((plan_test if args.test_only else plan_fix)(edits, item))
        except InputError as error:
            if not args.all:
                raise
            refused.append(f"{name}: {str(error).splitlines()[0].removeprefix(f'{name} ')}")
            continue
        if not files:
            lines.append(f"{'The test of ' * args.test_only}{name} is applied already.")
        elif args.test_only:
            lines.append(f"Wrote the test of {name} to {files}. Run: {item['proof']['command']}")
        else:
            lines.append(f"Applied {name} to {files}. {how_tested(item)}")
            applied.append(item)
    if not (applied or args.test_only or args.all):
        raise InputError(" ".join(lines).removesuffix("."), remedy="Nothing was changed.")
    edits.write()
    for line in lines:
        say(line)
    if applied:
        decide(paths, verdict, applied, "accepted", "Its fix was applied.")
    if refused:
        raise IncompleteError("these were left out:", problems=refused, remedy="Review again.")
    return ExitCode.OK


def _chosen(verdict: Verdict, args: Namespace) -> list[VerdictItem]:
    if bool(args.findings) == args.all:
        raise InputError("name the findings to apply, such as BUG-001, or else pass --all")
    if not args.all:
        named = (item_named(verdict, name) for name in args.findings)
        return list({item["bucket_id"]: item for item in named}.values())
    if items := list(filter(has_test if args.test_only else has_fix, verdict["accepted"])):
        return items
    raise InputError(
        f"no finding of the last review has a {'test' if args.test_only else 'fix'} to apply",
        remedy="`bug-hunter review --reviewer claude --prove --fix` makes tests and patches.",
    )
