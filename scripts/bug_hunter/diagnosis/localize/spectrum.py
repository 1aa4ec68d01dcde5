"""The spectrum of a run: which traced facts held in which tests, arranged by graph node."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bug_hunter.graph import Graph, Node
from bug_hunter.testing.results import Fact, Frame, TracedFailure, Traces


class Suspect(NamedTuple):
    node_id: str
    score: float  # 0 to 1. The likeliest cause of each group of failures has at least 0.9.
    line: int  # the most suspect line
    tests: Sequence[str]  # the failing tests that go through it
    reasons: Sequence[str]
    confidence: float  # the probability that it is the cause of those failures
    is_traced: bool  # a trace shows that they ran it


class GroupSuspect(NamedTuple):
    """A suspect of one group of failures, before the groups are merged."""

    node_id: str
    weight: float  # log odds, comparable only within the group
    line: int
    tests: Sequence[str]
    reasons: Sequence[str]
    is_traced: bool = False
    in_traceback: bool = False
    inputs: Mapping[str, float] = {}  # of the fitted weights, for fitting them again
    is_named: bool = False  # by the error message
    is_last_resort: bool = False  # test code, named only because no other code is known


def ochiai(failing: float, passing: float, all_failing: int) -> float:
    """Ochiai's measure, 0 to 1: how closely something that tests did goes with their failing."""
    return failing / math.sqrt(all_failing * (failing + passing)) if failing else 0.0


@dataclass
class Candidate:
    """A node that some failing tests of a group ran."""

    node: Node
    functions: set[int] = field(default_factory=set)
    traced: list[TracedFailure] = field(default_factory=list)
    passes: float = 0
    facts: dict[int, float] = field(default_factory=dict)  # with Ochiai's measure of each

    def contains(self, frame: Frame) -> bool:
        return frame.file == self.node.file and self.node.start <= frame.line <= self.node.end


class Spectrum:
    def __init__(self, traces: Traces, graph: Graph) -> None:
        self.traces, self.graph = traces, graph
        self.nodes = [graph.node_at(function.file, function.line) for function in traces.functions]
        callers = self._memoised_callers()
        # A memoised function runs once, but counts for every test that reaches its caller.
        self._caller_passes = {f: traces.functions[caller].passes for f, caller in callers.items()}
        self.facts: list[Fact] = [
            fact._replace(passes=max(fact.passes, self._caller_passes[fact.function]))
            if fact.function in self._caller_passes
            else fact
            for fact in traces.facts
        ]
        self._memoised_by_test = {
            trace.test: {f for f, caller in callers.items() if caller in trace.calls}
            for trace in traces.failures
        }

    def _memoised_callers(self) -> dict[int, int]:
        """For each memoised function, the nearest caller that runs every time."""
        callers = {}
        for trace in self.traces.failures:
            for function, caller in trace.memoised.items():
                for _ in trace.memoised:
                    caller = trace.memoised.get(caller, caller) if caller is not None else None
                if caller is not None:
                    callers[function] = caller
        return callers

    def ran(self, trace: TracedFailure) -> set[int]:
        return {*trace.calls, *self._memoised_by_test[trace.test]}

    def ran_project_code(self, trace: TracedFailure) -> bool:
        return not all(node.is_test for node in self._by_node(trace.calls))

    def counts(self, group: Sequence[TracedFailure]) -> Counter[int]:
        """In how many of the group's tests each fact held."""
        counts = Counter(number for trace in group for number in trace.facts)
        served = Counter(
            function for trace in group for function in self._memoised_by_test[trace.test]
        )
        for number, fact in enumerate(self.facts) if served else ():
            if fact.function in served:
                counts[number] = max(counts[number], served[fact.function])
        return counts

    def candidates(self, group: Sequence[TracedFailure]) -> list[Candidate]:
        """What the group ran, other than test code."""
        found: dict[Node, Candidate] = {}
        for trace in group:
            for node, functions in self._by_node(self.ran(trace)).items():
                candidate = found.setdefault(node, Candidate(node))
                candidate.functions |= functions
                candidate.traced.append(trace)
        by_function = {function: c for c in found.values() for function in c.functions}
        for function, candidate in by_function.items():
            passes = max(
                self.traces.functions[function].passes, self._caller_passes.get(function, 0)
            )
            candidate.passes = max(candidate.passes, passes)
        for number, failing in self.counts(group).items():
            fact = self.facts[number]
            if fact.function in by_function:
                by_function[fact.function].facts[number] = ochiai(failing, fact.passes, len(group))
        return [candidate for candidate in found.values() if not candidate.node.is_test]

    def best_step(self, candidate: Candidate) -> int | None:
        steps = (number for number in candidate.facts if self.facts[number].is_step)
        return max(steps, key=candidate.facts.__getitem__, default=None)

    def _by_node(self, functions: Iterable[int]) -> dict[Node, set[int]]:
        by_node = defaultdict(set)
        for function in sorted(functions):
            if node := self.nodes[function]:
                by_node[node].add(function)
        return by_node
