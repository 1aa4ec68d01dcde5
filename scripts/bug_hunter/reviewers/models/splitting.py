"""Which changed files are read together, and by which shard."""

import hashlib
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from bug_hunter.graph.model import file_of
from bug_hunter.reviewers.models.code import Code
from bug_hunter.reviewers.models.passages import packed


def groups_of(sizes: Mapping[str, int], code: Code, limit: int) -> list[list[str]]:
    """Files that call each other stay together, the closest first, as far as they fit.

    The rest goes by path, which keeps a folder together.
    """
    if sum(sizes.values()) <= limit:
        return [sorted(sizes)]

    def size(files: list[str]) -> int:
        return sum(sizes[path] for path in files)

    cluster_of = {path: [path] for path in sizes}
    for pair, _ in sorted(_ties(sizes, code).items(), key=lambda tie: (-tie[1], tie[0])):
        first, second = (cluster_of[path] for path in pair)
        if first is not second and size(first) + size(second) <= limit:
            first += second
            cluster_of.update(dict.fromkeys(second, first))
    clusters = sorted(sorted(files) for path, files in cluster_of.items() if files[0] == path)
    return [sorted(chain.from_iterable(run)) for run in packed(clusters, limit, size)]


def _ties(changed: Mapping[str, int], code: Code) -> Counter[tuple[str, ...]]:
    """For each pair of changed files, the number of calls and imports between them."""
    if (graph := code.graph) is None:
        return Counter()
    return Counter(
        tuple(sorted((path, other)))
        for path in changed
        for node in graph.nodes_in(path)
        for other in map(file_of, graph.callees(node.id))
        if other != path and other in changed
    )


def deal(groups: Sequence[list[str]], sizes: Mapping[str, int], shards: int) -> dict[str, int]:
    """The shard of each file. A group stays whole, so its prompts are those of one run."""
    loads = dict.fromkeys(range(1, shards + 1), 0)
    owners: dict[str, int] = {}
    weighed = [(sum(sizes[path] for path in group), group) for group in groups]
    for size, group in sorted(weighed, reverse=True):
        lightest = min(loads, key=loads.__getitem__)
        loads[lightest] += size
        owners |= dict.fromkeys(group, lightest)
    return owners


def digest(*parts: object) -> str:
    return hashlib.sha256(os.fsencode(ascii(parts))).hexdigest()[:32]
