"""Put the last review on its pull request: inline comments, and one summary edited in place.

In GitHub Actions and GitLab CI, the pull request is the job's. The token is read from
GITHUB_TOKEN or GITLAB_TOKEN. A dry run prints its requests as JSON.
Exit status: 0 published, 2 bad input, 4 not published. The gate is the review's to tell.

examples:
  bug-hunter publish --read-answers    before the review, so that dismissals hold in it
  bug-hunter publish
  bug-hunter publish --pr https://github.com/OWNER/NAME/pull/7 --dry-run
"""

import json
from argparse import ArgumentParser, Namespace

from bug_hunter.cli.common import add_last_review
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.terminal import say
from bug_hunter.feedback.review_paths import find_review_paths
from bug_hunter.integrations.forges.comments import preview
from bug_hunter.integrations.forges.exchange import read_answers, send_review, target_branch
from bug_hunter.integrations.forges.target import find_target


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--pr", metavar="URL", help="the pull or merge request's address (default: the job's)")
    add("--api-url", metavar="URL", help="the forge's API, if it is not at the usual address")
    add("--dry-run", action="store_true", help="read, and show what would be sent")
    step = parser.add_mutually_exclusive_group().add_argument
    step("--read-answers", action="store_true", help="only learn from replies and reactions")
    step("--print-target", action="store_true", help="only print the branch that it is meant for")
    step("--failed", action="store_true", help="say in the summary that the review did not finish")
    add_last_review(parser)


def run(args: Namespace) -> ExitCode:
    target, paths = find_target(args.pr, args.api_url), find_review_paths(args.out_dir, args.repo)
    if args.print_target:
        print(target_branch(target))
        return ExitCode.OK
    if args.read_answers:
        read_answers(target, paths, dry_run=args.dry_run)
        return ExitCode.OK
    writes = send_review(target, paths, failed=args.failed, dry_run=args.dry_run)
    if args.dry_run:
        say(preview(writes))
        print(json.dumps({"requests": writes}))
    return ExitCode.OK
