"""How much a second run may do. It counts calls, so a busy machine traces the same tests."""

from __future__ import annotations

import bisect

# The second run's work, as a multiple of the suite's. With the suite and the ranking: under 3.
MULTIPLE = 1.4
# A unit of work is about a microsecond on an idle machine. Even the smallest suite gets this many.
LEAST_WORK = 300_000
UNITS_PER_SECOND = 1_000_000
# What a Python call costs alone, what the tracer adds, and what following its steps adds.
PLAIN_CALL, TRACED_CALL, FOLLOWED_CALL = 0.5, 0.5, 6


class Budget:
    def __init__(self, tests: int, overhead: int, seconds: int | None) -> None:
        """`overhead` is the runner's own work for one test. `seconds` is the user's own limit."""
        self._tests, self._overhead = tests, overhead
        self._fixed = seconds and seconds * UNITS_PER_SECOND
        self._seen: set[str] = set()
        self._plain: list[float] = []  # the work of each of those without the tracer, in order
        self._known = self._spent = 0.0

    def charge(self, test: str, calls: int, followed: int) -> None:
        plain = self._overhead + PLAIN_CALL * calls
        self._spent += plain + TRACED_CALL * calls + FOLLOWED_CALL * followed
        if test not in self._seen:
            self._seen.add(test)
            self._known += plain
            bisect.insort(self._plain, plain)

    def charge_untraced(self) -> None:
        self._spent += self._typical

    @property
    def _typical(self) -> float:
        """The median, so that one large test does not stand for all that were not traced."""
        return self._plain[(len(self._plain) - 1) // 2] if self._plain else self._overhead

    def allows(self, share: float = 1.0) -> bool:
        suite = self._known + self._typical * (self._tests - len(self._plain))
        return self._spent < share * (self._fixed or max(LEAST_WORK, MULTIPLE * suite))
