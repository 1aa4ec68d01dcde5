"""Ranking the functions that traced failures ran."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bug_hunter.graph import Graph
from bug_hunter.memory.localize.reasons import reasons, suspect_line
from bug_hunter.memory.localize.signals import Group, measure, weigh
from bug_hunter.memory.localize.spectrum import Candidate, Spectrum
from bug_hunter.memory.localize.suspect import Lead
from bug_hunter.memory.localize.words import Texts
from bug_hunter.memory.runs import TestResult, TestRun
from bug_hunter.memory.traces import Witness


def traced_groups(run: TestRun, graph: Graph, texts: Texts) -> list[list[Lead]]:
    """Ranked leads for all the failures, then for those that the first lead leaves unexplained."""
    if run.traces is None:
        return []
    spectrum, failures = Spectrum(run.traces, graph), {each.id: each for each in run.failures}
    witnesses = [witness for witness in run.traces.witnesses if witness.test in failures]
    stand_ins = _stand_ins(witnesses, failures)
    groups = []
    while witnesses:
        group = Group(spectrum, witnesses, [failures[each.test] for each in witnesses], texts)
        ranked = sorted(_leads(group, stand_ins), key=lambda p: (-p[0].weight, p[0].node_id))
        if not ranked:
            break
        groups.append([lead for lead, _ in ranked])
        explained = {witness.test for witness in spectrum.explained_by(ranked[0][1])}
        witnesses = [witness for witness in witnesses if witness.test not in explained]
    return groups


def _leads(group: Group, stand_ins: dict[str, list[str]]) -> Iterator[tuple[Lead, Candidate]]:
    candidates = group.spectrum.candidates(group.witnesses)
    for candidate, signals in zip(candidates, measure(group, candidates), strict=True):
        tests = [test for witness in candidate.witnesses for test in stand_ins[witness.test]]
        line, why = suspect_line(group, candidate), reasons(group, candidate, signals)
        yield Lead(candidate.node.id, weigh(signals), line, tests, why), candidate


def _stand_ins(
    witnesses: Sequence[Witness], failures: dict[str, TestResult]
) -> dict[str, list[str]]:
    """Each traced test, with the untraced failures that ended at the same place."""
    tests: dict[str, list[str]] = defaultdict(list)
    by_place = {_place(failures[witness.test]): witness.test for witness in witnesses}
    traced = {witness.test for witness in witnesses}
    for test, failure in failures.items():
        if stand_in := test if test in traced else by_place.get(_place(failure)):
            tests[stand_in].append(test)
    return tests


def _place(failure: TestResult) -> object:
    return failure.frames[-1] if failure.frames else failure.id
