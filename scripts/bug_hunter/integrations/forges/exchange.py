"""The two visits to a pull request: for its answers before a review, and with the result after."""

from http import HTTPStatus
from typing import Any

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.findings.scrubbing import scrub
from bug_hunter.core.terminal import plural, say
from bug_hunter.integrations.forges.api import RefusedError
from bug_hunter.integrations.forges.connection import open_forge
from bug_hunter.integrations.forges.conversation import Conversation
from bug_hunter.integrations.forges.forge import Forge
from bug_hunter.integrations.forges.publishing import publish, publish_failure
from bug_hunter.integrations.forges.target import Target
from bug_hunter.learning.answers import keep_answers
from bug_hunter.learning.decisions import record_rulings
from bug_hunter.learning.ledger import Ledger
from bug_hunter.reviewers.models.handover import keep_open_findings

Writes = list[dict[str, Any]]

_OUTSIDER = (
    "The job of a fork or of Dependabot has no token for the pull request's comments. "
    "The review is in the job's log and report, and its gate holds."
)
_PERMISSIONS = {
    "github": "The token needs `pull-requests: write`.",
    "gitlab": "The token needs the `api` scope and the Developer role.",
}


def read_answers(target: Target, ledger: Ledger, *, dry_run: bool) -> None:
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


def send_review(target: Target, ledger: Ledger, *, failed: bool, dry_run: bool) -> Writes:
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


def _send(forge: Forge, target: Target, ledger: Ledger, *, failed: bool, dry_run: bool) -> None:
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
