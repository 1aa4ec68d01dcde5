"""Average-linkage clustering whose cost grows with the number of items, not with its square."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import combinations

ALL_PAIRS_UP_TO = 100
NEIGHBOURS_IN_ORDER = 5
RAREST_TERMS = 3
NEIGHBOURS_PER_TERM = 3


def promising_pairs(items: Sequence[Collection[str]]) -> Iterable[tuple[int, int]]:
    """The pairs worth comparing, given the terms of each item in order of place."""
    if len(items) <= ALL_PAIRS_UP_TO:
        return combinations(range(len(items)), 2)
    return _pairs_near_or_with_a_rare_term(items)


def _pairs_near_or_with_a_rare_term(items: Sequence[Collection[str]]) -> Iterator[tuple[int, int]]:
    uses = Counter(term for terms in items for term in terms)
    holders: dict[str, list[int]] = defaultdict(list)
    for second, terms in enumerate(items):
        earlier = set(range(max(second - NEIGHBOURS_IN_ORDER, 0), second))
        shared = sorted((term for term in terms if uses[term] > 1), key=uses.__getitem__)
        for term in shared[:RAREST_TERMS]:
            earlier.update(holders[term][-NEIGHBOURS_PER_TERM:])
        for term in shared:
            holders[term].append(second)
        yield from ((first, second) for first in sorted(earlier))


class Linkage:
    """Clusters that grow while the mean margin between two of them is not negative.

    `join(kept, absorbed)` merges two clusters and returns True, or refuses. The mean is taken
    over the pairs of members that have a margin.
    """

    def __init__(self, join: Callable[[int, int], bool]) -> None:
        self._join = join
        self._absorbed_by: dict[int, int] = {}
        self._links: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)  # sum, pairs
        self._queue: list[tuple[float, int, int, int]] = []

    def grow(self, margins: Mapping[tuple[int, int], float]) -> None:
        """Take in more margins between items. Clusters that have formed stay together."""
        for (first, second), margin in margins.items():
            if self._absorbed_by:
                first, second = self._cluster_of(first), self._cluster_of(second)
            if first != second:
                self._add(first, second, margin, 1)
        links = self._links
        while self._queue:
            _, kept, absorbed, pairs = heappop(self._queue)
            if absorbed not in links[kept] or links[kept][absorbed][1] != pairs:
                continue  # the link has changed since
            if len(links[kept]) < len(links[absorbed]):
                kept, absorbed = absorbed, kept
            if self._join(kept, absorbed):
                self._hand_over(kept, absorbed)

    def _cluster_of(self, item: int) -> int:
        while item in self._absorbed_by:
            item = self._absorbed_by[item]
        return item

    def _hand_over(self, kept: int, absorbed: int) -> None:
        self._absorbed_by[absorbed] = kept
        for other, (total, pairs) in self._links.pop(absorbed).items():
            del self._links[other][absorbed]
            if other != kept:
                self._add(kept, other, total, pairs)

    def _add(self, first: int, second: int, total: float, pairs: int) -> None:
        if before := self._links[first].get(second):
            total, pairs = total + before[0], pairs + before[1]
        self._links[first][second] = self._links[second][first] = (total, pairs)
        if total >= 0:
            heappush(self._queue, (-total / pairs, first, second, pairs))
