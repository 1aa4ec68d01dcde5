"""Average-linkage clustering whose cost grows with the number of items, not with its square."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import combinations

ALL_PAIRS_UP_TO = 150
RAREST_TERMS = 3
NEIGHBOURS_PER_TERM = 3


def promising_pairs(items: Sequence[Collection[str]]) -> Iterable[tuple[int, int]]:
    """The pairs worth comparing, given the terms of each item."""
    if len(items) <= ALL_PAIRS_UP_TO:
        return combinations(range(len(items)), 2)
    return _pairs_with_a_rare_term(items)


def _pairs_with_a_rare_term(items: Sequence[Collection[str]]) -> Iterator[tuple[int, int]]:
    uses = Counter(term for terms in items for term in terms)
    holders: dict[str, list[int]] = defaultdict(list)
    for second, terms in enumerate(items):
        earlier: set[int] = set()
        shared = sorted((term for term in terms if uses[term] > 1), key=uses.__getitem__)
        for term in shared[:RAREST_TERMS]:
            earlier.update(holders[term][-NEIGHBOURS_PER_TERM:])
        for term in shared:
            holders[term].append(second)
        yield from ((first, second) for first in sorted(earlier))


def link(margins: dict[tuple[int, int], float], join: Callable[[int, int], bool]) -> None:
    """Offer pairs of clusters to `join`, best first, while their mean margin is not negative.

    `join(kept, absorbed)` merges the two and returns True, or refuses. The mean is taken over
    the pairs of members that have a margin.
    """
    links: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)
    for (first, second), margin in margins.items():
        links[first][second] = links[second][first] = (margin, 1)
    queue = [(-margin, *pair, 1) for pair, margin in margins.items() if margin >= 0]
    heapify(queue)
    while queue:
        _, kept, absorbed, pairs = heappop(queue)
        if absorbed not in links[kept] or links[kept][absorbed][1] != pairs:
            continue  # one of the two has merged since
        if len(links[kept]) < len(links[absorbed]):
            kept, absorbed = absorbed, kept
        if not join(kept, absorbed):
            continue
        del links[kept][absorbed], links[absorbed][kept]
        for other, (total, pairs) in links.pop(absorbed).items():
            del links[other][absorbed]
            total_before, pairs_before = links[kept].get(other, (0.0, 0))
            total, pairs = total + total_before, pairs + pairs_before
            links[kept][other] = links[other][kept] = (total, pairs)
            if total >= 0:
                heappush(queue, (-total / pairs, kept, other, pairs))
