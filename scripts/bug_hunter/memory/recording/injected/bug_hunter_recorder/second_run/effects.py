"""What a small change did to a failing test."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .runner import Attempt

# Addresses and the numbered names of temporary folders differ from one run to the next.
_INCIDENTAL = re.compile(r"0x[0-9A-Fa-f]+|id='\d+'|[/\\]bug-hunter-[^\s'\"]*")
_CHECKS = ("AssertionError", "Failed")


def effect(before: Attempt, after: Attempt) -> tuple[str, float]:
    """passes, differs, breaks (in another way) or none; and how well the change was aimed."""
    if after.passed:
        return "passes", 1.0
    if (after.error, after.frames[:1]) != (before.error, before.frames[:1]):
        # Reaching a later line of the test means that the check which failed has passed.
        is_later = before.error in _CHECKS and after.frames[:1] > before.frames[:1]
        return ("differs", 1.0) if is_later and after.error in _CHECKS else ("breaks", 0.0)
    old, new = _outward(before), _outward(after)
    if old == new:
        return "none", 0.0
    is_equality = len(old) == len(new) == 2 and before.operator not in ("in", "not in")
    return "differs", aim(old, new) if is_equality else 0.0


def _outward(attempt: Attempt) -> list[str]:
    return [_INCIDENTAL.sub("", text) for text in attempt.shown or [attempt.message]]


def aim(old: list[str], new: list[str]) -> float:
    """How much of a change fell on the part of a comparison that was wrong.

    1 if it mended all of that part and nothing else; 0 if it changed only parts that were right.
    """
    wrong, changed = distance(*old), distance(old[0], new[0]) + distance(old[1], new[1])
    return (wrong + changed - distance(*new)) / (2 * max(wrong, changed, 1))


def distance(left: str, right: str) -> int:
    """How many runs of three characters the texts do not share."""
    if left == right:
        return 0
    counts = _trigrams(left)
    counts.subtract(_trigrams(right))
    return sum(map(abs, counts.values()))


def _trigrams(text: str) -> Counter[str]:
    padded = f"\0\0{text}\0\0"
    return Counter(padded[start : start + 3] for start in range(len(text) + 2))
