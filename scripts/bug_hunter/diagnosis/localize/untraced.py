"""Ranking failures without a full trace: by traceback, functions entered, or the call graph."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from bug_hunter.diagnosis import parameters
from bug_hunter.diagnosis.localize.shared_words import SourceTexts, node_of_test, shared_words
from bug_hunter.diagnosis.localize.spectrum import GroupSuspect, ochiai
from bug_hunter.diagnosis.localize.weighing import thinness, weigh
from bug_hunter.graph import Graph, Node
from bug_hunter.graph.graph import walk
from bug_hunter.testing.results import TestResult

# Words are compared for this many of the nodes under most pressure, and this many failures.
MAX_COMPARED, MAX_QUERIES = 200, 30
_NOTHING_KNOWN = "No trace or call graph shows which code it tests, so the fault may be anywhere."


class GuessSignals(NamedTuple):
    pressure: float  # log of how near it is to the failing tests and to their tracebacks
    relief: float  # log of Ochiai's measure, over the tests that are taken to reach it
    words: float  # the uncommon words that it shares with the failing tests
    raised: float  # the share of the errors that were raised in it
    size: float  # log of its lines
    callers: float  # log of its callers


class UntracedRanker:
    """Weighs the code that each test of a run reaches by how sure it is that the test ran it."""

    def __init__(self, results: Sequence[TestResult], graph: Graph, texts: SourceTexts) -> None:
        self._graph = graph
        self._texts = texts
        self._results = results
        self._known_dependencies: dict[str, dict[str, float]] = {}
        self._node_ids: dict[tuple[str, int], str] = {}

    def suspects(self, failures: Sequence[TestResult]) -> list[GroupSuspect]:
        """The possible causes of some failures, best first."""
        pressure: dict[str, float] = defaultdict(float)
        tests: dict[str, list[str]] = defaultdict(list)
        for failure in failures:
            for identifier, weight in self._pressure_from(failure).items():
                pressure[identifier] += weight
                tests[identifier].append(failure.id)
        relief = {
            key: ochiai(len(through), self._passes[key], len(failures))
            for key, through in tests.items()
        }
        broken = {self._node_id(f.frames[-1][:2]) for f in failures if _is_broken_file(f)}
        nodes = self._possible_causes(
            sorted(tests, key=lambda key: (-pressure[key] * relief[key], key)), broken
        )
        words = shared_words(nodes, failures[:MAX_QUERIES], self._texts)
        thin = thinness(len(nodes), sum(result.outcome == "passed" for result in self._results))
        lines = {self._node_id(f[:2]): f.line for failure in failures for f in failure.frames}
        raised = Counter(self._node_id(each.frames[-1][:2]) for each in failures if each.frames)
        traced = any(failure.lines for failure in failures)
        suspects = []
        for node in nodes:
            signals = GuessSignals(
                pressure=math.log(pressure[node.id]),
                relief=math.log(relief[node.id]),
                words=words[node.id],
                raised=raised[node.id] / len(failures),
                size=0 if node.kind == "file" else math.log1p(node.end - node.start),
                callers=math.log1p(len(self._graph.callers(node.id))),
            )
            weight, inputs = weigh(
                signals._asdict(), parameters.GUESS_WEIGHTS, parameters.THIN_GUESS_WEIGHTS, thin
            )
            line, in_traceback = lines.get(node.id, node.start), node.id in lines
            why = [self._reason(node, in_traceback, traced)]
            suspect = GroupSuspect(
                node.id, weight, line, tests[node.id], why, traced, in_traceback, inputs
            )
            if node.is_test and node.id not in broken:
                suspect = suspect._replace(reasons=[_NOTHING_KNOWN], is_last_resort=True)
            suspects.append(suspect)
        return sorted(suspects, key=lambda suspect: -suspect.weight)

    def _pressure_from(self, failure: TestResult) -> dict[str, float]:
        reached = self._reached_by(failure)
        if all(node.is_test for node in map(self._graph.node, reached) if node):
            reached = {**self._dependencies(failure.file), **reached}  # It may use a subprocess.
        stack = filter(None, (self._node_id(frame[:2]) for frame in reversed(failure.frames)))
        decay = parameters.DECAY_PER_CALL
        in_stack = {
            node: max(parameters.INNERMOST_FRAME * decay**height, reached.get(node, decay))
            for height, node in enumerate(dict.fromkeys(stack))
        }
        return {**reached, **in_stack}

    def _reached_by(self, result: TestResult) -> dict[str, float]:
        if result.lines:
            places = ((file, line) for file, lines in result.lines.items() for line in lines)
            return dict.fromkeys(filter(None, map(self._node_id, places)), 1.0)
        node = node_of_test(result, self._graph)
        return self._dependencies(node.id) if node else {}

    def _node_id(self, place: tuple[str, int]) -> str:
        if place not in self._node_ids:
            node = self._graph.node_at(*place)
            self._node_ids[place] = node.id if node else ""
        return self._node_ids[place]

    def _dependencies(self, start: str) -> dict[str, float]:
        if start not in self._known_dependencies:
            frontier = self._with_helpers(start)
            reached = dict.fromkeys(sorted(frontier), 1.0)
            for distance in range(1, parameters.MAX_CALL_DISTANCE + 1):
                frontier = {c for n in frontier for c in self._graph.callees(n)} - reached.keys()
                reached |= dict.fromkeys(sorted(frontier), parameters.DECAY_PER_CALL**distance)
            self._known_dependencies[start] = reached
        return self._known_dependencies[start]

    def _with_helpers(self, start: str) -> set[str]:
        """A test's helpers and fixtures are part of it, so the steps count from where they end."""

        def helpers(node: str) -> list[str]:
            callees = filter(None, map(self._graph.node, self._graph.callees(node)))
            return [callee.id for callee in callees if callee.is_test]

        return set(walk([start], helpers))

    @cached_property
    def _passes(self) -> Counter[str]:
        """How many passing tests ran each node or, untraced, are taken to have run it."""
        passed = (result for result in self._results if result.outcome == "passed")
        return Counter(node for result in passed for node in self._reached_by(result))

    def _possible_causes(self, identifiers: list[str], broken: set[str]) -> list[Node]:
        """Test code is a cause only if it could not be imported, or nothing else can be."""
        nodes = list(filter(None, map(self._graph.node, identifiers)))
        return (
            [node for node in nodes if node.id in broken]
            or [node for node in nodes if not node.is_test]
            or nodes
        )[:MAX_COMPARED]

    def _reason(self, node: Node, in_traceback: bool, traced: bool) -> str:
        if in_traceback:
            return "It is in the traceback of a failure."
        if traced:
            return f"Failing tests ran it, and {self._passes[node.id]} passing tests did."
        return "Failing tests depend on it, by the call graph. No trace shows that they ran it."


def _is_broken_file(failure: TestResult) -> bool:
    return bool(failure.frames) and failure.frames[-1].function == "<module>"
