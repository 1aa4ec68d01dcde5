"""Count people's decisions, and learn from them how far to believe each reviewer."""

from collections.abc import Sequence

from bug_hunter.fusion.history import Decision
from bug_hunter.learning.decisions import record
from bug_hunter.learning.ledger import Ledger


def update_resolution_history(
    decisions: Sequence[Decision], ledger: Ledger
) -> dict[str, float | str]:
    """Import a file's decisions. The result says where the history and the weights are."""
    rate = record(ledger, decisions, imported=True).resolution_rate
    return {"resolution_rate": rate, "history": str(ledger.history), "weights": str(ledger.weights)}
