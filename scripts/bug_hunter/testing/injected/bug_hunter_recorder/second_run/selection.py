"""Which tests to run again first, since the budget may not allow all of them."""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import Any, NamedTuple

MAX_FAILING = 40
# How many cases of a failing test's own function, and tests of its file, come before all others.
SIBLINGS, NEIGHBOURS = 25, 40


class Test(NamedTuple):
    item: Any
    id: str
    outcome: str
    frame: list[Any]  # where in the test it failed

    @property
    def family(self) -> str:
        """The test function, without its parameters."""
        return self.id.partition("[")[0]

    @property
    def file(self) -> str:
        return self.id.partition("::")[0]

    @property
    def words(self) -> set[str]:
        words = re.findall("[A-Z][a-z]{2,}|[a-z]{3,}", self.family.partition("::")[2])
        return {word.lower() for word in words}


def failing(tests: list[Test]) -> list[Test]:
    """One from each file, then one from each function, so that unrelated faults are all traced."""
    failed = [test for test in tests if test.outcome == "failed"]
    in_file, in_family = _positions(failed, "file"), _positions(failed, "family")
    return sorted(failed, key=lambda test: (in_family[test.id], in_file[test.id]))[:MAX_FAILING]


def passing(tests: list[Test]) -> list[Test]:
    """Those most like a failing test, then a sample that grows evenly over the suite."""
    failed = [test for test in tests if test.outcome == "failed"]
    passed = [test for test in tests if test.outcome == "passed"]
    families, words = (
        {test.family for test in failed},
        set().union(*(test.words for test in failed)),
    )
    files = {test.file for test in failed}
    in_family = _positions(passed, "family")
    siblings = [test for test in passed if test.family in families]
    siblings.sort(key=lambda test: in_family[test.id])
    rarity = Counter(word for test in passed for word in test.words & words)
    neighbours = sorted(
        (test for test in passed if test.family not in families and not in_family[test.id]),
        key=lambda test: (
            -math.fsum(1 / rarity[w] for w in test.words & words) - 0.1 * (test.file in files)
        ),
    )
    # Strides keep neighbours in order, so that they share their module's fixtures.
    rest = sorted(
        enumerate(passed),
        key=lambda pair: (in_family[pair[1].id].bit_length(), pair[0] % 4),
    )
    ordered = [*siblings[:SIBLINGS], *neighbours[:NEIGHBOURS], *(test for _, test in rest)]
    return list({test.id: test for test in ordered}.values())


def _positions(tests: list[Test], kind: str) -> dict[str, int]:
    """How many tests of the same file or family come before each test."""
    seen: Counter[str] = Counter()
    turns = {}
    for test in tests:
        turns[test.id] = seen[getattr(test, kind)]
        seen[getattr(test, kind)] += 1
    return turns
