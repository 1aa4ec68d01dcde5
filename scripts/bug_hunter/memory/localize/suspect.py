"""The result of localising."""

from collections.abc import Sequence
from typing import NamedTuple


class Suspect(NamedTuple):
    node_id: str
    score: float  # 0 to 1. The likeliest cause of each group of failures has at least 0.9.
    line: int  # the most suspect line
    tests: Sequence[str]  # the failing tests that go through it
    reasons: Sequence[str]


class Lead(NamedTuple):
    """A suspect of one group of failures, before the groups are merged."""

    node_id: str
    weight: float  # log odds, comparable only within the group
    line: int
    tests: Sequence[str]
    reasons: Sequence[str]
    is_guess: bool = False  # nothing shows that the failing tests ran it
