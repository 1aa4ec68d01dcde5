"""The steps of `publish`: reading answers before a review, and sending the review after it."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from bug_hunter.core.contracts import all_items
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.http import RefusedError, TooLargeError
from bug_hunter.core.network import credential
from bug_hunter.core.terminal import plural, say
from bug_hunter.feedback.decisions import Ruling, keep_answers, record_rulings
from bug_hunter.feedback.review_paths import ReviewPaths
from bug_hunter.findings.gate import judge
from bug_hunter.integrations.forges.conversation import Accounts, Conversation
from bug_hunter.integrations.forges.forge import Forge, Target
from bug_hunter.integrations.forges.merged import MergedAnswers, still_standing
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
    if target.number and (_token(target) or not target.is_outsider):
        with _explain_refusals(target):
            forge = _connect(target, dry_run=True)
            conversation = Conversation(forge, Accounts(forge, paths.root))
    just_merged, earlier = _merged_answers(target, paths.root, dry_run=dry_run)
    decisions = conversation.decisions if conversation else just_merged
    findings = conversation.open_findings if conversation else []
    still_open = plural(sum(not each.was_fixed for each in findings), "open model finding")
    say(
        f"Read {plural(len(decisions), 'decision')} and {still_open} from the pull request, "
        f"and {plural(len(earlier), 'decision')} from earlier ones."
    )
    if not dry_run:
        keep_open_findings(paths.root, findings)
        # Of several answers to one finding, a review takes the first.
        keep_answers(paths.root, [*decisions, *still_standing(paths.root, earlier)])
        record_rulings(paths, [*decisions, *earlier])


def _merged_answers(
    target: Target, root: Path, *, dry_run: bool
) -> tuple[list[Ruling], list[Ruling]]:
    """Those of the request that the job's push merged, and those of earlier ones."""

    def connect(number: int | None) -> Forge:
        return _connect(target._replace(number=number), dry_run=True)

    merged, own = MergedAnswers(root), set[int]()
    if _token(target):
        own = merged.catch_up(connect(None), connect, "" if target.number else target.commit)
    if not dry_run:
        merged.save()
    answers = [e.copy() for e in merged.answers if e["merged"]["number"] != target.number]
    for each in answers:
        if each["merged"]["number"] in own:
            del each["merged"]
    return [e for e in answers if "merged" not in e], [e for e in answers if "merged" in e]


def target_branch(target: Target) -> str:
    """Empty if the job has no pull request, or cannot ask."""
    if target.number and _token(target):
        with _explain_refusals(target):
            return _connect(target, dry_run=True).target_branch()
    return ""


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
    if target.is_queued and verdict and not judge(verdict).exit_code:
        say("The merge queue's review passed, so the pull request keeps its own review.")
        return
    conversation = Conversation(forge, Accounts(forge, paths.root))
    verb = "Would publish" if dry_run else "Published"
    if verdict is None:
        publish_failure(forge, conversation, target.commit)
        say(f"{verb} that the review failed.")
        return
    scrub([item.get(key) for item in all_items(verdict) for key in ("findings", "proof")])
    done = publish(forge, conversation, verdict, paths.root, target)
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
        raise InputError(f"{variable} is not set", remedy="See references/CI.md.")
    return target.kind(target, token, dry_run=dry_run)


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
