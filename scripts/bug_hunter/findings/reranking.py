"""Adding a stage's rank boosts and notes to a verdict. Doing so twice changes nothing more."""

from collections.abc import Callable
from typing import NamedTuple

from bug_hunter.core.contracts import Verdict, VerdictItem, ranked
from bug_hunter.core.errors import BugHunterError


class Boost(NamedTuple):
    amount: float
    reason: str


def reranked(
    verdict: Verdict, stage: str, boosts_of: Callable[[VerdictItem], list[Boost]]
) -> Verdict:
    """Replace what `stage` added to each item's rank, and keep what others added."""
    return {
        **verdict,
        "accepted": ranked(_boosted(i, stage, boosts_of(i)) for i in verdict["accepted"]),
        "rejected": ranked(_boosted(i, stage, boosts_of(i)) for i in verdict["rejected"]),
    }


def _boosted(item: VerdictItem, stage: str, boosts: list[Boost]) -> VerdictItem:
    earlier = item.get("rank_parts", {})
    own = {boost.reason: round(boost.amount, 4) for boost in boosts}
    parts = {name: part for name, part in sorted({**earlier, stage: own}.items()) if part}
    ours = {reason for part in earlier.values() for reason in part}
    others = [reason for reason in item.get("rank_reasons", ()) if reason not in ours]
    amounts = {reason: amount for part in parts.values() for reason, amount in part.items()}
    return {
        **item,
        "rank_boost": round(sum(amounts.values()), 4),
        "rank_reasons": [*others, *amounts],
        "rank_parts": parts,
    }


def with_memory_error(verdict: Verdict, error: BugHunterError) -> Verdict:
    """A review goes on without its memory, and says so."""
    note = f"Failures and dismissals were not applied: {' '.join(str(error).splitlines())}"
    return with_notes(verdict, note)


def with_notes(verdict: Verdict, *notes: str) -> Verdict:
    """A copy with each of the notes once."""
    if not notes:
        return verdict
    return {**verdict, "notes": list(dict.fromkeys([*verdict.get("notes", ()), *notes]))}
