"""Count people's decisions, and learn from them how far to believe each reviewer."""

from collections.abc import Sequence

from bug_hunter.feedback.decisions import record
from bug_hunter.feedback.history import Decision
from bug_hunter.feedback.review_paths import ReviewPaths


def update_resolution_history(
    decisions: Sequence[Decision], ledger: ReviewPaths
) -> dict[str, float | str]:
    """Import a file's decisions. The result says where the history and the weights are."""
    rate = record(ledger, decisions, imported=True).resolution_rate
    return {"resolution_rate": rate, "history": str(ledger.history), "weights": str(ledger.weights)}
