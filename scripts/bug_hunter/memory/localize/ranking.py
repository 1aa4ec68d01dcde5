"""From a run to one list of suspects, with a leading suspect for each unrelated fault."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bug_hunter.graph import Graph
from bug_hunter.memory.localize.plain import plain_leads
from bug_hunter.memory.localize.suspect import Lead, Suspect
from bug_hunter.memory.localize.traced import MAX_GROUPS, traced_groups
from bug_hunter.memory.localize.untraced import Reach
from bug_hunter.memory.localize.words import Texts
from bug_hunter.memory.runs import TestResult, TestRun

MAX_SUSPECTS = 200
# The leading suspects of the groups score from FIRST down to LEADING. All others stay below.
FIRST, LEADING = 0.95, 0.9
# What a guess from the call graph is worth beside traced failures, which it may merely echo.
GUESS = 0.5
_STEP = 1e-6


def localize(run: TestRun, graph: Graph) -> list[Suspect]:
    """The likeliest causes of the run's failures, best first. No two have the same score."""
    texts = Texts(graph)
    plain = plain_leads(run.failures, graph)
    settled = {test for lead in plain for test in lead.tests}
    run = replace(run, results=[result for result in run.results if result.id not in settled])
    groups = [*traced_groups(run, graph, texts), *([lead] for lead in plain)][:MAX_GROUPS]
    tops = [FIRST - (FIRST - LEADING) * place / MAX_GROUPS for place in range(MAX_GROUPS)]
    weights = [1.0] * len(groups)
    explained = {test for group in groups for lead in group for test in lead.tests} - settled
    rest = [failure for failure in run.failures if failure.id not in explained]
    for group in _untraced_groups(Reach(run.results, graph, texts), rest, MAX_GROUPS - len(groups)):
        groups.append(group)
        weights.append(GUESS if explained and group[0].is_guess else 1.0)
    scored = (
        suspect
        for group, top, weight in zip(groups, tops, weights, strict=False)
        for suspect in _scored(group, top * weight)
    )
    return _merged(sorted(scored, key=lambda suspect: (-suspect.score, suspect.node_id)))


def _untraced_groups(reach: Reach, failures: list[TestResult], limit: int) -> Iterator[list[Lead]]:
    """Rank all the failures, then those that the first suspect does not reach, and so on."""
    for _ in range(limit):
        leads = reach.leads(failures) if failures else []
        if not leads:
            return
        yield leads
        explained = set(leads[0].tests)
        failures = [failure for failure in failures if failure.id not in explained]


def _scored(group: Sequence[Lead], top: float) -> Iterator[Suspect]:
    for lead in group:
        # The square root of the odds against the leader: a close second is still a high risk.
        share = 1.0 if lead is group[0] else LEADING * math.exp((lead.weight - group[0].weight) / 2)
        yield Suspect(lead.node_id, top * share, lead.line, lead.tests, lead.reasons)


def _merged(suspects: Sequence[Suspect]) -> list[Suspect]:
    best: dict[str, Suspect] = {}
    ceiling = 1.0
    for suspect in suspects:
        if known := best.get(suspect.node_id):
            tests = list(dict.fromkeys([*known.tests, *suspect.tests]))
            best[suspect.node_id] = known._replace(tests=tests)
        elif len(best) < MAX_SUSPECTS:
            ceiling = min(suspect.score, ceiling * (1 - _STEP))
            best[suspect.node_id] = suspect._replace(score=ceiling)
    return list(best.values())
