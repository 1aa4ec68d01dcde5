"""The two visits to a pull request: for its answers before a review, and with the result after."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.terminal import plural, say
from bug_hunter.feedback.decisions import keep_answers, record_rulings
from bug_hunter.feedback.review_paths import ReviewPaths
from bug_hunter.integrations.forges import github, gitlab
from bug_hunter.integrations.forges.api import Api, RefusedError, connect, optional
from bug_hunter.integrations.forges.conversation import Conversation
from bug_hunter.integrations.forges.forge import Forge
from bug_hunter.integrations.forges.publishing import publish, publish_failure
from bug_hunter.integrations.forges.target import TOKEN_VARIABLES, Target
from bug_hunter.redaction.scrub import scrub
from bug_hunter.reviewers.models.open_findings import keep_open_findings


@contextmanager
def open_forge(target: Target, *, dry_run: bool) -> Iterator[Forge | None]:
    """None for a push that merged no pull request."""
    variable = TOKEN_VARIABLES[target.kind][0]
    if not target.token:
        raise InputError(f"{variable} is not set", remedy="See references/PULL_REQUESTS.md.")
    if not (target.token.isascii() and target.token.isprintable()):
        raise InputError(f"{variable} holds characters that no token has")
    is_github = target.kind == "github"
    kind = github.GitHub if is_github else gitlab.GitLab
    pause = github.WRITE_PAUSE_SECONDS if is_github else gitlab.WRITE_PAUSE_SECONDS
    with connect(target.api_url, target.token) as client:
        api = Api(client, pause=pause, dry_run=dry_run)
        if not (number := target.number):
            with optional("The pull request that this push merged is not known"):
                number = kind.merged_by(api, target.project, target.commit)
        yield kind(api, target.project, number) if number else None


Writes = list[dict[str, Any]]

_OUTSIDER = (
    "The job of a fork or of Dependabot has no token for the pull request's comments. "
    "The review is in the job's log and report, and its gate holds."
)
_PERMISSIONS = {
    "github": "The token needs `pull-requests: write`.",
    "gitlab": "The token needs the `api` scope and the Developer role.",
}


def read_answers(target: Target, ledger: ReviewPaths, *, dry_run: bool) -> None:
    if ledger.root is None:
        raise InputError("answers are kept with a repository", remedy="Name it with --repo.")
    talk = None
    try:
        if target.token or not target.is_outsider:
            with open_forge(target, dry_run=True) as forge:
                talk = Conversation(forge, ledger.root) if forge else None
    except RefusedError as error:
        _excuse(error, target)
    decisions = talk.decisions if talk else []
    # The job of a merge learns from the pull request, but its gate is about the push.
    earlier = talk.open_findings if talk and target.number else []
    still_open = plural(sum(not each.was_fixed for each in earlier), "open model finding")
    say(f"Read {plural(len(decisions), 'decision')} and {still_open} from the pull request.")
    if not dry_run:
        keep_open_findings(ledger.root, earlier)
        keep_answers(ledger.root, decisions)
        record_rulings(ledger, decisions)


def send_review(target: Target, ledger: ReviewPaths, *, failed: bool, dry_run: bool) -> Writes:
    """What was sent, or in a dry run would be."""
    if target.number is None:
        say("This job is not for a pull request, so there is nothing to publish.")
        return []
    if target.is_outsider and not target.token:
        say(_OUTSIDER)
        return []
    with open_forge(target, dry_run=dry_run) as forge:
        assert forge is not None  # the target has a number
        try:
            _send(forge, target, ledger, failed=failed, dry_run=dry_run)
        except RefusedError as error:
            _excuse(error, target)
        return forge.api.written


def _send(
    forge: Forge, target: Target, ledger: ReviewPaths, *, failed: bool, dry_run: bool
) -> None:
    verdict = None if failed else ledger.verdict()
    talk, verb = Conversation(forge, ledger.root), "Would publish" if dry_run else "Published"
    if verdict is None:
        publish_failure(forge, talk, target.commit)
        say(f"{verb} that the review failed.")
        return
    scrub([item["findings"] for item in verdict["accepted"] + verdict["rejected"]])
    done = publish(forge, talk, verdict, ledger.root, target.commit)
    say(
        f"{verb} {plural(done.inline, 'new inline comment')}, "
        f"{plural(done.listed, 'new finding')} in the summary, and {done.fixed:,} newly fixed."
    )
    if not dry_run:
        record_rulings(ledger, talk.decisions)


def _excuse(error: RefusedError, target: Target) -> None:
    """An outsider's job is meant to be refused. Anybody else's is set up wrongly."""
    if not (error.status == HTTPStatus.FORBIDDEN and target.is_outsider):
        is_about_access = error.status in (401, 403, 404)
        remedy = _PERMISSIONS[target.kind] if is_about_access else ""
        raise IncompleteError(str(error), remedy=remedy) from error
    say(_OUTSIDER)
