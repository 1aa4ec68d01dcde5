"""Ranking from less: tracebacks, the functions that tests entered, or only static calls."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from bug_hunter.graph import Graph, Node
from bug_hunter.memory.localize.spectrum import ochiai
from bug_hunter.memory.localize.suspect import Lead
from bug_hunter.memory.localize.words import Texts, node_of_test, word_signals
from bug_hunter.memory.runs import TestResult

DECAY = 0.5
MAX_DISTANCE = 4
# Words are compared for this many of the nodes under most pressure, and this many failures.
MAX_COMPARED, MAX_QUERIES = 200, 30
PRESSURE_WEIGHT, WORD_WEIGHT = 2.0, 1.0
# The innermost frame of a traceback outweighs anything that a test merely reaches.
INNERMOST = 2.0


class Reach:
    """What each test of a run reaches, and how surely."""

    def __init__(self, results: Sequence[TestResult], graph: Graph, texts: Texts) -> None:
        self._graph = graph
        self._texts = texts
        self._results = results
        self._from_node: dict[str, dict[str, float]] = {}
        self._at: dict[tuple[str, int], str] = {}
        self._passes: Counter[str] | None = None

    def _of(self, result: TestResult) -> dict[str, float]:
        if result.lines:
            places = ((file, line) for file, lines in result.lines.items() for line in lines)
            return dict.fromkeys(filter(None, map(self._node_id, places)), 1.0)
        node = node_of_test(result, self._graph)
        return self._dependencies(node.id) if node else {}

    def _node_id(self, place: tuple[str, int]) -> str:
        if place not in self._at:
            node = self._graph.node_at(*place)
            self._at[place] = node.id if node else ""
        return self._at[place]

    def _dependencies(self, start: str) -> dict[str, float]:
        if start not in self._from_node:
            reached, frontier = {start: 1.0}, {start}
            for distance in range(1, MAX_DISTANCE + 1):
                frontier = {c for node in frontier for c in self._graph.callees(node)} - set(
                    reached
                )
                reached.update(dict.fromkeys(sorted(frontier), DECAY**distance))
            self._from_node[start] = reached
        return self._from_node[start]

    def _of_failure(self, failure: TestResult) -> dict[str, float]:
        reached = dict(self._of(failure))
        stack = [self._node_id((frame.file, frame.line)) for frame in failure.frames]
        for height, node in enumerate(filter(None, reversed(stack))):
            reached[node] = max(reached.get(node, 0.0), INNERMOST * DECAY**height, DECAY)
        return reached

    def passes(self) -> Counter[str]:
        """How many passing tests ran each node or, untraced, are taken to have run it."""
        if self._passes is None:
            passed = (result for result in self._results if result.outcome == "passed")
            self._passes = Counter(node for result in passed for node in self._of(result))
        return self._passes

    def leads(self, failures: Sequence[TestResult]) -> list[Lead]:
        pressure: dict[str, float] = defaultdict(float)
        tests: dict[str, list[str]] = defaultdict(list)
        for failure in failures:
            for identifier, weight in self._of_failure(failure).items():
                pressure[identifier] += weight
                tests[identifier].append(failure.id)
        for identifier, through in tests.items():
            relief = ochiai(len(through), self.passes()[identifier], len(failures))
            pressure[identifier] *= math.sqrt(relief) / math.sqrt(len(through) * len(failures))
        nodes = self._causes(sorted(pressure, key=lambda key: -pressure[key]), failures)
        words = word_signals(nodes, failures[:MAX_QUERIES], self._texts).values()
        lines = {self._node_id(f[:2]): f.line for failure in failures for f in failure.frames}
        return [
            Lead(
                node.id,
                PRESSURE_WEIGHT * math.log(pressure[node.id])
                + WORD_WEIGHT * sum(signal[node.id] for signal in words),
                lines.get(node.id, node.start),
                tests[node.id],
                [self._reason(node, node.id in lines, any(f.lines for f in failures))],
            )
            for node in nodes
        ]

    def _causes(self, identifiers: list[str], failures: Sequence[TestResult]) -> list[Node]:
        """Test code is a cause only when nothing else can be."""
        nodes = [node for node in map(self._graph.node, identifiers) if node]
        ends = {self._node_id(f.frames[-1][:2]) if f.frames else "" for f in failures}
        broken = [node for node in nodes if node.id in ends and node.kind == "file"]
        if len(broken) == len(ends) and all("::" not in failure.id for failure in failures):
            return broken  # A file that cannot be imported is its own cause.
        return ([node for node in nodes if not node.is_test] or nodes)[:MAX_COMPARED]

    def _reason(self, node: Node, in_traceback: bool, traced: bool) -> str:
        if in_traceback:
            return "It is in the traceback of a failure."
        if traced:
            return f"Failing tests ran it, and {self.passes()[node.id]} passing tests did."
        return "Failing tests depend on it, by the call graph. They were not traced."
