"""Count people's decisions, and learn from them how far to believe each reviewer."""

from collections.abc import Sequence
from pathlib import Path

from bug_hunter.fusion.history import Decision
from bug_hunter.fusion.learning import learn


def update_resolution_history(
    decisions: Sequence[Decision], history: Path, weights: Path
) -> dict[str, float | str]:
    """Import a file's decisions. The result says where the history and the weights are."""
    rate = learn(decisions, history, weights, once=True).resolution_rate
    return {"resolution_rate": rate, "history": str(history), "weights": str(weights)}
