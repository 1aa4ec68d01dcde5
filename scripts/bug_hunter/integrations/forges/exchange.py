"""The steps of `publish`: reading answers before a review, and sending the review after it."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from bug_hunter.core.contracts import all_items
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.http import RefusedError, TooLargeError
from bug_hunter.core.network import credential
from bug_hunter.core.terminal import plural, say
from bug_hunter.feedback.decisions import keep_answers, record_rulings
from bug_hunter.feedback.review_paths import ReviewPaths
from bug_hunter.integrations.forges.api import optional
from bug_hunter.integrations.forges.conversation import Conversation
from bug_hunter.integrations.forges.forge import Forge, Target
from bug_hunter.integrations.forges.publishing import publish, publish_failure
from bug_hunter.redaction.scrub import scrub
from bug_hunter.reviewers.models.open_findings import keep_open_findings

Writes = list[dict[str, Any]]

_OUTSIDER_NOTICE = (
    "The job of a fork or of Dependabot has no token for the pull request's comments. "
    "The review is in the job's log and report, and its gate holds."
)


def read_answers(target: Target, paths: ReviewPaths, *, dry_run: bool) -> None:
    if paths.root is None:
        raise InputError("answers are kept with a repository", remedy="Name it with --repo.")
    conversation = None
    if _token(target) or not target.is_outsider:
        with _explain_refusals(target):
            forge = _connect(target, dry_run=True) if target.number else _merged_request(target)
            conversation = Conversation(forge, paths.root) if forge else None
    decisions = conversation.decisions if conversation else []
    # The job of a merge learns the decisions, but its gate covers only the push.
    earlier = conversation.open_findings if conversation and target.number else []
    still_open = plural(sum(not each.was_fixed for each in earlier), "open model finding")
    say(f"Read {plural(len(decisions), 'decision')} and {still_open} from the pull request.")
    if not dry_run:
        keep_open_findings(paths.root, earlier)
        keep_answers(paths.root, decisions)
        record_rulings(paths, decisions)


def send_review(target: Target, paths: ReviewPaths, *, failed: bool, dry_run: bool) -> Writes:
    """Returns the requests that were sent, or that a dry run would have sent."""
    if target.number is None:
        say("This job is not for a pull request, so there is nothing to publish.")
        return []
    if target.is_outsider and not _token(target):
        say(_OUTSIDER_NOTICE)
        return []
    forge = _connect(target, dry_run=dry_run)
    with _explain_refusals(target):
        _send(forge, target, paths, failed=failed, dry_run=dry_run)
    return forge.api.written


def _send(forge: Forge, target: Target, paths: ReviewPaths, *, failed: bool, dry_run: bool) -> None:
    verdict = None if failed else paths.verdict()
    conversation, verb = (
        Conversation(forge, paths.root),
        "Would publish" if dry_run else "Published",
    )
    if verdict is None:
        publish_failure(forge, conversation, target.commit)
        say(f"{verb} that the review failed.")
        return
    scrub([item.get(key) for item in all_items(verdict) for key in ("findings", "proof")])
    done = publish(forge, conversation, verdict, paths.root, target.commit)
    say(
        f"{verb} {plural(done.inline, 'new inline comment')}, "
        f"{plural(done.listed, 'new finding')} in the summary, and {done.fixed:,} newly fixed."
    )
    if not dry_run:
        record_rulings(paths, conversation.decisions)


def _token(target: Target) -> str:
    return credential(*target.kind.token_variables)


def _connect(target: Target, *, dry_run: bool) -> Forge:
    if not (token := _token(target)):
        variable = target.kind.token_variables[0]
        raise InputError(f"{variable} is not set", remedy="See references/PULL_REQUESTS.md.")
    return target.kind(target, token, dry_run=dry_run)


def _merged_request(target: Target) -> Forge | None:
    """The pull request that the job's push merged, if any, for reading only."""
    with optional("The pull request that this push merged is not known"):
        if number := _connect(target, dry_run=True).merged_by(target.commit):
            return _connect(target._replace(number=number), dry_run=True)
    return None


@contextmanager
def _explain_refusals(target: Target) -> Iterator[None]:
    """A fork's job is expected to be forbidden. Any other refusal leaves the work incomplete."""
    try:
        yield
    except TooLargeError as error:
        raise IncompleteError(str(error)) from error
    except RefusedError as error:
        if not (error.status == HTTPStatus.FORBIDDEN and target.is_outsider):
            remedy = target.kind.permission_remedy if error.status in (401, 403, 404) else ""
            raise IncompleteError(str(error), remedy=remedy) from error
        say(_OUTSIDER_NOTICE)
