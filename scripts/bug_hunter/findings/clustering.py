"""Grouping the findings that describe one bug, by average linkage.

First each reviewer's repeats of one finding are folded into one statement. Then similar
statements of different reviewers are linked.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import combinations
from math import inf
from typing import NamedTuple

from bug_hunter.core import json_text
from bug_hunter.core.contracts import Finding
from bug_hunter.findings import similarity
from bug_hunter.findings.parameters import (
    CONFIDENT,
    DISTANCE_COST,
    LISTED_APART_MARGIN,
    SEVERITY_PROMINENCE,
    STATEMENTS_PER_SOURCE,
)
from bug_hunter.findings.vote import stated_belief
from bug_hunter.findings.wording import read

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
                self._move_links(kept, absorbed)

    def _cluster_of(self, item: int) -> int:
        while item in self._absorbed_by:
            item = self._absorbed_by[item]
        return item

    def _move_links(self, kept: int, absorbed: int) -> None:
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


Source = tuple[str, int]  # one pass of one reviewer


def source_of(finding: Finding) -> Source:
    return finding["agent"], finding.get("pass_id", 0)


class Limits(NamedTuple):
    any_type: float  # least cosines
    same_type: float
    line_window: int

    @classmethod
    def of(cls, sim_threshold: float, same_type_threshold: float, line_window: int) -> "Limits":
        lower = min(sim_threshold, same_type_threshold)
        return cls(similarity.cosine_for(sim_threshold), similarity.cosine_for(lower), line_window)


class _Group:
    """Findings merged so far. The wording, type and place are those of the first."""

    def __init__(self, finding: Finding, rank: int) -> None:
        self.findings = [finding]
        self.rank = rank
        self.source = source_of(finding)
        self.type = finding["type"]
        self.wording = read(finding["description"])
        self.start = self._latest_start = finding["line"]
        self.end = self._earliest_end = _last_line(finding)

    def spread_with(self, other: "_Group") -> int:
        """The lines between the two findings that would lie farthest apart."""
        return max(
            self._latest_start - other._earliest_end, other._latest_start - self._earliest_end
        )

    def absorb(self, other: "_Group") -> None:
        self.findings += other.findings
        self._latest_start = max(self._latest_start, other._latest_start)
        self._earliest_end = min(self._earliest_end, other._earliest_end)
        other.findings = []


def cluster(findings: Sequence[Finding], limits: Limits) -> list[list[Finding]]:
    """The groups in order of place, each with its best statement first, for any input order."""
    files: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        files[finding["file"]].append(finding)
    groups: list[list[Finding]] = []
    for file in sorted(files):
        for run in _nearby_runs(files[file], limits.line_window):
            groups += [run] if len(run) == 1 else _cluster_run(run, limits)
    return groups


def _last_line(finding: Finding) -> int:
    return max(finding["line"], finding.get("end_line", 0))


def _nearby_runs(findings: list[Finding], window: int) -> Iterator[list[Finding]]:
    """The findings of one file, cut wherever no merge could reach across."""
    run: list[Finding] = []
    reach = 0
    for finding in sorted(findings, key=lambda finding: finding["line"]):
        if run and finding["line"] > reach:
            yield run
            run = []
        run.append(finding)
        reach = max(reach, _last_line(finding) + window)
    yield run


def prominence(finding: Finding) -> tuple[bool, bool, float, bytes]:
    """Orders the best statement of a bug first. The content settles ties."""
    return (
        finding.get("style", False),
        finding.get("unlocated", False),
        -stated_belief(finding) * SEVERITY_PROMINENCE[finding["severity"]],
        json_text.dumps(finding, sort_keys=True),
    )


def _cluster_run(findings: list[Finding], limits: Limits) -> list[list[Finding]]:
    findings.sort(key=prominence)
    ranks = {id(finding): rank for rank, finding in enumerate(findings)}
    groups = sorted(map(_Group, findings, range(len(findings))), key=lambda group: group.start)
    sources = len({group.source for group in groups})
    if sources < len(groups):
        groups = _fold_repeats(groups, limits)
    if sources > 1:
        _link_statements(groups, limits)
    merged = [sorted(g.findings, key=lambda f: ranks[id(f)]) for g in groups if g.findings]
    return sorted(merged, key=lambda group: (group[0]["line"], ranks[id(group[0])]))


def _fold_repeats(groups: list[_Group], limits: Limits) -> list[_Group]:
    lists: dict[Source, list[_Group]] = defaultdict(list)
    for group in _without_copies(groups):
        if "rule" not in group.findings[0]:  # a rule fires once for each bug
            lists[group.source].append(group)
    for listed in lists.values():
        for i, j in promising_pairs([group.wording.terms for group in listed]):
            first, second = listed[i], listed[j]
            if second.rank < first.rank:  # the best wording represents its repeats
                first, second = second, first
            if (
                first.findings
                and second.findings
                and first.spread_with(second) <= limits.line_window
                and similarity.is_repeat(first.wording, second.wording, limits.any_type)
            ):
                first.absorb(second)
    return [group for group in groups if group.findings]


def _without_copies(groups: list[_Group]) -> list[_Group]:
    originals: dict[object, _Group] = {}
    for group in groups:
        finding = group.findings[0]
        key = group.source, finding["line"], _subject(finding), finding.get("rule")
        if originals.setdefault(key, group) is not group:
            originals[key].absorb(group)
    return [*originals.values()]


def _subject(finding: Finding) -> str:
    """Two runs of one analyzer may word a rule differently, but they quote the same code."""
    quoted = finding["description"].split("`")[1:-1:2] if "rule" in finding else []
    return "`".join(quoted) or finding["description"]


def _link_statements(groups: list[_Group], limits: Limits) -> None:
    sources = [{group.source} for group in groups]
    statements = [1] * len(groups)

    def join(kept: int, absorbed: int) -> bool:
        # Twice the window: reviewers may miss the true line on either side.
        if groups[kept].spread_with(groups[absorbed]) > 2 * limits.line_window:
            return False
        newcomers = sources[absorbed] - sources[kept]
        count = statements[kept] + statements[absorbed]
        if count >= STATEMENTS_PER_SOURCE * (len(sources[kept]) + len(newcomers)):
            return False
        groups[kept].absorb(groups[absorbed])
        sources[kept] |= newcomers
        statements[kept] = count
        return True

    margins = _margins(groups, limits)
    if not any(margin >= 0 for margin in margins.values()):
        return
    # Confident findings of one type go first, so that no other can pull them apart by joining.
    cores = [g.type if g.findings[0]["confidence"] >= CONFIDENT else None for g in groups]
    core = {(i, j): m for (i, j), m in margins.items() if cores[i] and cores[i] == cores[j]}
    linkage = Linkage(join)
    linkage.grow(core)
    linkage.grow({pair: margin for pair, margin in margins.items() if pair not in core})


def _margins(groups: list[_Group], limits: Limits) -> dict[tuple[int, int], float]:
    """By how much each pair of statements, in order of place, passes or misses its threshold."""
    terms = similarity.distinctive_terms([(group.source, group.wording) for group in groups])
    lengths = [*map(similarity.length_of, terms)]
    margins = {}
    for i, j in promising_pairs(terms):
        first, second = groups[i], groups[j]
        if (gap := second.start - first.end) > 2 * limits.line_window:
            continue
        if first.source == second.source:
            margins[i, j] = -inf if _surely_distinct(first, second) else LISTED_APART_MARGIN
        elif _rules_disagree(first, second):
            margins[i, j] = -inf
        elif gap <= limits.line_window:
            cosine = similarity.dot(terms[i], terms[j]) / (lengths[i] * lengths[j])
            if cosine:
                cosine *= similarity.compatibility(first.wording, second.wording)
            if gap > 0:
                cosine *= 1 - DISTANCE_COST * gap / limits.line_window
            least = limits.same_type if first.type == second.type else limits.any_type
            margins[i, j] = cosine - least
    return margins


def _rules_disagree(first: _Group, second: _Group) -> bool:
    """Two rules are compared by type and place, as any two on a line may quote the same code."""
    are_rules = "rule" in first.findings[0] and "rule" in second.findings[0]
    return are_rules and (first.type != second.type or second.start > first.end)


def _surely_distinct(first: _Group, second: _Group) -> bool:
    """Whether two statements of one source must never be merged."""
    return "rule" in first.findings[0] or similarity.share_a_template(first.wording, second.wording)
