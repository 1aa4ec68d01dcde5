"""Recording decisions, in the memory and in the history that the weights are learned from.

The `decide` command, a pull request's answers, ignore comments, fixes and imported files all go
through `record`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

from bug_hunter.core import artifacts, clock, git
from bug_hunter.core.contracts import Verdict, VerdictItem
from bug_hunter.core.output_folder import keep_from_git
from bug_hunter.core.own_files import HISTORY_LOCK, HISTORY_NAME, WEIGHTS_NAME
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.feedback.history import Decision, Learned, learn
from bug_hunter.feedback.ownership import mark_as_owned_by
from bug_hunter.feedback.review_paths import ReviewPaths
from bug_hunter.findings.identity import FindingRecord, record_of
from bug_hunter.memory.decided import DecidedVia, decided_via
from bug_hunter.memory.events import Event
from bug_hunter.memory.reviews import remember_decisions
from bug_hunter.memory.store import Store, open_store, store_path

ANSWERS_FILE = "answers.json"

Status = Literal["accepted", "rejected"]


class MergedIn(TypedDict):
    number: int
    commit: str


class Ruling(TypedDict):
    """A decision on a finding, and so on each reviewer that reported it."""

    finding: FindingRecord
    status: Status
    reason: str
    timestamp: str
    decided_via: DecidedVia
    merged: NotRequired[MergedIn]  # the earlier pull request that it was given on


def ruling(
    finding: FindingRecord,
    status: Status,
    reason: str,
    timestamp: str = "",
    *,
    via: DecidedVia = "person",
) -> Ruling:
    timestamp = timestamp or clock.now("microseconds")
    return Ruling(
        finding=finding, status=status, reason=reason, timestamp=timestamp, decided_via=via
    )


def fix_of(finding: FindingRecord, timestamp: str = "") -> Ruling:
    """Whoever fixes a finding has accepted it."""
    reason = "Its code was changed, and the finding went away."
    return ruling(finding, "accepted", reason, timestamp, via="fix")


def decide(
    paths: ReviewPaths, verdict: Verdict, items: Sequence[VerdictItem], status: Status, reason: str
) -> Learned:
    review_id = verdict.get("review_id", "")
    rows: list[Decision] = [
        {**row, "bucket_id": item["bucket_id"]}
        for item in items
        for row in _rows(ruling(record_of(item, review_id), status, reason))
    ]
    return record(paths, rows)


def record_rulings(paths: ReviewPaths, rulings: Sequence[Ruling]) -> None:
    """An earlier request's only move the weights: the memory would tie them to today's code."""
    if own := [row for each in rulings if "merged" not in each for row in _rows(each)]:
        record(paths, own)
    if earlier := [row for each in rulings if "merged" in each for row in _rows(each)]:
        count(paths, earlier)


def record(paths: ReviewPaths, decisions: Sequence[Decision], *, imported: bool = False) -> Learned:
    """The memory is written first. If that fails, nothing is counted."""
    if (root := paths.root) is None or not store_path(root).exists():
        return count(paths, decisions, once=imported)
    remember = (
        partial(_remember_imported, root, paths) if imported else partial(_remember_own, root)
    )
    return count(paths, decisions, once=imported, prepare=remember)


def count(
    paths: ReviewPaths,
    decisions: Sequence[Decision],
    *,
    once: bool = False,
    prepare: Callable[[Sequence[Decision]], Sequence[Decision]] = list,
) -> Learned:
    """Add to the history and the weights alone, and mark both as the project's."""
    history, weights = paths.history, paths.weights
    is_new = history.name == HISTORY_NAME and not history.exists()
    owner = partial(mark_as_owned_by, weights, paths.root)
    learned = learn(decisions, history, weights, once=once, claim=owner, prepare=prepare)
    if is_new:
        keep_from_git(history.parent, HISTORY_NAME, HISTORY_LOCK)
    if weights.name == WEIGHTS_NAME:
        keep_from_git(weights.parent, WEIGHTS_NAME)
    return learned


def latest_decisions(store: Store) -> dict[str, Event]:
    """The latest decision on each finding, by fingerprint."""
    return {event.data["fingerprint"]: event for event in reversed(store.every("decision"))}


def is_remembered(root: Path | None, item: VerdictItem) -> bool:
    if root is None:
        return False
    with open_store(root) as store:
        return store.latest("finding", item["fingerprint"]) is not None


def _rows(decided: Ruling) -> Iterator[Decision]:
    finding = decided["finding"]
    for agent, rule in sorted(finding["voters"].items()):
        row: Decision = {
            "agent": agent,
            "status": decided["status"],
            "reason": decided["reason"],
            "timestamp": decided["timestamp"],
            "decided_via": decided["decided_via"],
            "review_id": finding["review_id"],
            "fingerprint": finding["fingerprint"],
        }
        yield {**row, "rule": rule} if rule else row


def _remember_own(root: Path, rows: Sequence[Decision]) -> Sequence[Decision]:
    with open_store(root) as store:
        previous = latest_decisions(store)
        per_finding = {row["fingerprint"]: row for row in rows}
        news = [row for name, row in per_finding.items() if _is_new(row, previous.get(name), store)]
    remember_decisions(root, news)
    return rows


def _is_new(row: Decision, previous: Event | None, store: Store) -> bool:
    """A repeated decision is new only if the code has changed, so that the first has expired."""
    latest = store.latest("finding", row["fingerprint"])
    if previous is None or latest is None:
        return True
    stored, then, code = previous.data, previous.data["finding"], latest.data
    # The same line in another function has the same fingerprint.
    was = stored["status"], stored["reason"], previous.node, then["body"], then["anchor"]
    return was != (row["status"], row["reason"], latest.node, code["body"], code["anchor"])


def _remember_imported(
    root: Path, paths: ReviewPaths, rows: Sequence[Decision]
) -> Sequence[Decision]:
    """In an undated row, BUG-001 refers to the review in the history's folder."""
    review_id = paths.verdict().get("review_id") if paths.has_verdict else None
    named: list[Decision] = [
        {"review_id": review_id, **row} if review_id and "timestamp" not in row else row
        for row in rows
    ]
    remember_decisions(root, named)
    with open_store(root) as store:
        rules = [_rule_of(row, store) for row in named]
    return [{"rule": rule, **row} if rule else row for row, rule in zip(rows, rules, strict=True)]


def _rule_of(row: Decision, store: Store) -> str | None:
    """The rule behind a finding, for a row written by hand, which names only the reviewer."""
    review = store.latest("review", row["review_id"]) if "review_id" in row else None
    numbered = review.data["buckets"] if review else {}
    fingerprint = row.get("fingerprint") or numbered.get(row.get("bucket_id", "").upper(), "")
    voters: dict[str, str] = store.document(voters_key(fingerprint)) or {}
    return voters.get(row["agent"])


def voters_key(fingerprint: str) -> str:
    """The key under which the memory keeps who reported a finding, and by which rule."""
    return f"voters:{fingerprint}"


def keep_answers(root: Path, answers: Sequence[Ruling]) -> None:
    head = git.commit_of(root, "HEAD")
    artifacts.save(state_dir(root) / ANSWERS_FILE, {"head": head, "answers": answers})


def kept_answers(root: Path) -> list[Ruling]:
    """The pull request's answers as read at this commit, unless overruled since."""
    path = state_path(root) / ANSWERS_FILE
    if not path.exists():
        return []
    kept = artifacts.load(path, "answers")
    if not kept["answers"] or kept["head"] != git.commit_of(root, "HEAD"):
        return []
    with open_store(root) as store:
        latest = latest_decisions(store)
    answers: list[Ruling] = kept["answers"]
    return [
        {**answer, "decided_via": decided_via(answer)}
        for answer in answers
        if (decision := latest.get(answer["finding"]["fingerprint"])) is None
        or decision.data["status"] == answer["status"]
        or decision.time <= (clock.seconds_of(answer["timestamp"]) or 0)
    ]
