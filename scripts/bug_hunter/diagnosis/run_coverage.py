"""Which graph nodes the tests of one run executed or depend on."""

from collections.abc import Iterable

from bug_hunter.diagnosis.localize.shared_words import node_of_test
from bug_hunter.graph import Graph, Node
from bug_hunter.graph.graph import path_to, walk
from bug_hunter.testing.results import TestResult

_LONGEST_PATH = 12


class RunCoverage:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._ran: dict[str, set[str]] = {}
        self._walks: dict[str, dict[str, str]] = {}

    def frames(self, result: TestResult) -> list[Node]:
        nodes = (self._graph.node_at(frame.file, frame.line) for frame in result.frames)
        return list(dict.fromkeys(filter(None, nodes)))

    def innermost(self, result: TestResult) -> Node | None:
        """The node in which the test failed."""
        nodes = (self._graph.node_at(frame.file, frame.line) for frame in reversed(result.frames))
        return next(filter(None, nodes), None) or self.test_node(result)

    def test_node(self, result: TestResult) -> Node | None:
        return node_of_test(result, self._graph)

    def ran(self, result: TestResult) -> set[str]:
        """The nodes that a test executed. Empty if it was not traced."""
        if result.id not in self._ran:
            nodes = (self._graph.node_at(f, n) for f, lines in result.lines.items() for n in lines)
            self._ran[result.id] = {node.id for node in nodes if node}
        return self._ran[result.id]

    def touched(self, results: Iterable[TestResult]) -> set[str]:
        """What these tests ran or, where they were not traced, what they depend on."""
        ran: set[str] = set()
        starts: set[str] = set()
        for result in results:
            ran |= self.ran(result)
            if not result.lines:
                starts.update(self._starts(result))
        return ran.union(walk(starts, self._graph.callees))

    def path(self, result: TestResult, node: str) -> list[str]:
        """The calls that lead from a test to a node, as far as they are known."""
        frames = [frame.id for frame in self.frames(result)]
        if node in frames:
            return frames[: frames.index(node) + 1]
        if result.id not in self._walks:
            ran = self.ran(result)
            self._walks[result.id] = walk(
                self._starts(result),
                lambda caller: [
                    each for each in self._graph.callees(caller) if not ran or each in ran
                ],
                _LONGEST_PATH,
            )
        path = path_to(node, self._walks[result.id])
        return [*frames[: frames.index(path[0])], *path] if path and path[0] in frames else path

    def _starts(self, result: TestResult) -> list[str]:
        return [node.id for node in (self.test_node(result), *self.frames(result)) if node]
