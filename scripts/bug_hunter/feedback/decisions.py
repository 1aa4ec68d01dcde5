"""The one way in for decisions: to the weights of reviewers and rules, and to the world lines."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal, TypedDict

from bug_hunter.core import artifacts, git
from bug_hunter.core.contracts import Verdict, VerdictItem
from bug_hunter.core.output_folder import keep_from_git
from bug_hunter.core.own_files import HISTORY_LOCK, HISTORY_NAME, WEIGHTS_NAME
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.feedback.history import Decision, Learned, learn
from bug_hunter.feedback.ownership import claim
from bug_hunter.feedback.review_paths import ReviewPaths
from bug_hunter.findings.identity import FindingRecord, record_of
from bug_hunter.memory.events import Event
from bug_hunter.memory.reviews import remember_decisions
from bug_hunter.memory.store import Store, open_store, store_path

Status = Literal["accepted", "rejected"]
RESOLVED = "Its code was changed, and the finding went away."


class Ruling(TypedDict):
    """A decision on a finding, and so on each reviewer that reported it."""

    finding: FindingRecord
    status: Status
    reason: str
    timestamp: str


def now() -> str:
    return datetime.now(UTC).isoformat()


def ruling(finding: FindingRecord, status: Status, reason: str, timestamp: str = "") -> Ruling:
    return {"finding": finding, "status": status, "reason": reason, "timestamp": timestamp or now()}


def fix_of(finding: FindingRecord, timestamp: str = "") -> Ruling:
    """To fix a finding is to accept it."""
    return ruling(finding, "accepted", RESOLVED, timestamp)


def decide(
    ledger: ReviewPaths, verdict: Verdict, items: Sequence[VerdictItem], status: Status, reason: str
) -> Learned:
    review_id = verdict.get("review_id", "")
    rows: list[Decision] = [
        {**row, "bucket_id": item["bucket_id"]}
        for item in items
        for row in _rows(ruling(record_of(item, review_id), status, reason))
    ]
    return record(ledger, rows)


def record_rulings(ledger: ReviewPaths, rulings: Sequence[Ruling]) -> None:
    if rulings:
        record(ledger, [row for each in rulings for row in _rows(each)])


def record(
    ledger: ReviewPaths, decisions: Sequence[Decision], *, imported: bool = False
) -> Learned:
    """The memory comes first: if it cannot be written, the same call can be made again."""
    root = ledger.root if ledger.root and store_path(ledger.root).exists() else None
    if root is None:
        return count(ledger, decisions, once=imported)
    remember = (
        partial(_remember_imported, root, ledger) if imported else partial(_remember_own, root)
    )
    return count(ledger, decisions, once=imported, prepare=remember)


def count(
    ledger: ReviewPaths,
    decisions: Sequence[Decision],
    *,
    once: bool = False,
    prepare: Callable[[Sequence[Decision]], Sequence[Decision]] = list,
) -> Learned:
    """Add to the history and the weights alone, and mark both as the project's."""
    history, weights = ledger.history, ledger.weights
    is_new = history.name == HISTORY_NAME and not history.exists()
    owner = partial(claim, weights, ledger.root)
    learned = learn(decisions, history, weights, once=once, claim=owner, prepare=prepare)
    if is_new:
        keep_from_git(history.parent, HISTORY_NAME, HISTORY_LOCK)
    if weights.name == WEIGHTS_NAME:
        keep_from_git(weights.parent, WEIGHTS_NAME)
    return learned


def last_words(store: Store) -> dict[str, Event]:
    """The standing decision on each finding, by fingerprint."""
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
            "review_id": finding["review_id"],
            "fingerprint": finding["fingerprint"],
        }
        yield {**row, "rule": rule} if rule else row


def _remember_own(root: Path, rows: Sequence[Decision]) -> Sequence[Decision]:
    with open_store(root) as store:
        standing = last_words(store)
        per_finding = {row["fingerprint"]: row for row in rows}
        news = [
            row for name, row in per_finding.items() if _is_news(row, standing.get(name), store)
        ]
    remember_decisions(root, news)
    return rows


def _is_news(row: Decision, standing: Event | None, store: Store) -> bool:
    """Saying the same again counts only once the code has changed, and the first has lapsed."""
    latest = store.latest("finding", row["fingerprint"])
    if standing is None or latest is None:
        return True
    said, then, code = standing.data, standing.data["finding"], latest.data
    # The same line in another function has the same fingerprint.
    was = said["status"], said["reason"], standing.node, then["body"], then["anchor"]
    return was != (row["status"], row["reason"], latest.node, code["body"], code["anchor"])


def _remember_imported(
    root: Path, ledger: ReviewPaths, rows: Sequence[Decision]
) -> Sequence[Decision]:
    """An undated BUG-001 is that of the review beside the history, not of any other."""
    review_id = ledger.verdict().get("review_id") if ledger.has_verdict else None
    named: list[Decision] = [
        {"review_id": review_id, **row} if review_id and "timestamp" not in row else row
        for row in rows
    ]
    remember_decisions(root, named)
    with open_store(root) as store:
        rules = [_rule_of(row, store) for row in named]
    return [{"rule": rule, **row} if rule else row for row, rule in zip(rows, rules, strict=True)]


def _rule_of(row: Decision, store: Store) -> str | None:
    """A row written by hand names the reviewer. The review knows which of its rules spoke."""
    review = store.latest("review", row["review_id"]) if "review_id" in row else None
    numbered = review.data["buckets"] if review else {}
    fingerprint = row.get("fingerprint") or numbered.get(row.get("bucket_id", "").upper(), "")
    voters: dict[str, str] = store.document(voters_key(fingerprint)) or {}
    return voters.get(row["agent"])


def voters_key(fingerprint: str) -> str:
    """Under which the memory keeps who reported a finding, and by which rule."""
    return f"voters:{fingerprint}"


FILE_NAME = "answers.json"


def keep_answers(root: Path, answers: Sequence[Ruling]) -> None:
    head = git.commit_of(root, "HEAD")
    artifacts.save(state_dir(root) / FILE_NAME, {"head": head, "answers": answers})


def kept_answers(root: Path) -> list[Ruling]:
    """Those read at this commit, unless somebody has decided otherwise since."""
    path = state_path(root) / FILE_NAME
    if not path.exists():
        return []
    kept = artifacts.load(path, "answers")
    if not kept["answers"] or kept["head"] != git.commit_of(root, "HEAD"):
        return []
    with open_store(root) as store:
        words = last_words(store)
    return [
        answer
        for answer in kept["answers"]
        if (word := words.get(answer["finding"]["fingerprint"])) is None
        or word.data["status"] == answer["status"]
        or word.time <= datetime.fromisoformat(answer["timestamp"]).timestamp()
    ]
