"""Turning a suspect's signals into log odds."""

import math
from collections.abc import Mapping

from bug_hunter.diagnosis import parameters


def thinness(suspects: int, passing: int) -> float:
    """How little evidence a run gives: near 1 for a few tests and functions, near 0 for many."""
    return 1 / (1 + ((suspects + passing) / parameters.HALF_THIN_EVIDENCE) ** 2)


def weigh(
    signals: Mapping[str, float],
    fitted: Mapping[str, float],
    if_thin: Mapping[str, float],
    thin: float,
) -> tuple[float, dict[str, float]]:
    """The log odds, and the value that each fitted weight was multiplied by."""
    inputs = {name: (1 - thin) * signals[name] for name in fitted}
    terms = [fitted[name] * value for name, value in inputs.items()]
    terms += [weight * thin * signals[name] for name, weight in if_thin.items()]
    return math.fsum(terms), inputs
