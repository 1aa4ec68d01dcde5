"""The threshold that would have served best on the decided findings."""

from collections.abc import Sequence
from typing import TypedDict

FEWEST_DECIDED = 10
_STEPS = 100

Decided = Sequence[tuple[float, bool]]  # a score, and whether the finding was real


class Point(TypedDict):
    threshold: float
    precision: float | None
    recall: float
    f1: float


class Advice(TypedDict):
    decided: int
    current: Point
    best: Point


def advise(decided: Decided, current: float) -> Advice | None:
    """The highest F1, and of equals the nearest to the current threshold."""
    if len(decided) < FEWEST_DECIDED or len({real for _, real in decided}) == 1:
        return None
    thresholds = [current, *(step / _STEPS for step in range(_STEPS + 1))]
    points = [_point(decided, threshold) for threshold in thresholds]
    best = max(points, key=lambda point: (point["f1"], -abs(point["threshold"] - current)))
    return {"decided": len(decided), "current": points[0], "best": best}


def _point(decided: Decided, threshold: float) -> Point:
    passed = [real for score, real in decided if score >= threshold]
    right, real_ones = sum(passed), sum(real for _, real in decided)
    return {
        "threshold": threshold,
        "precision": round(right / len(passed), 4) if passed else None,
        "recall": round(right / real_ones, 4),
        "f1": round(2 * right / (len(passed) + real_ones), 4),
    }
