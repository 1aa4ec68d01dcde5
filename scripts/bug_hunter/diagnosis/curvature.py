"""The pressure on each node: a prior from structure and history, plus open failures."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from bug_hunter.graph import History, Node
from bug_hunter.graph.model import ID_SEPARATOR, file_of
from bug_hunter.languages import language_of
from bug_hunter.memory.events import DAY, Event
from bug_hunter.memory.failures import OpenFailure, open_failures
from bug_hunter.memory.project_memory import Memory

Level = Literal["high", "medium", "low"]
HIGH, MEDIUM = 0.7, 0.4

# The prior's parts add up to where fresh pressure starts, so it never reorders suspects.
_CALLERS_SHARE, _COMMITS_SHARE, _FIXES_SHARE = 0.14, 0.08, 0.08
_PRESSED = _CALLERS_SHARE + _COMMITS_SHARE + _FIXES_SHARE
_USUAL_CALLERS, _USUAL_COMMITS = 8, 30  # these earn half of their share
_COMMITS_PER_FIX = 4
_FRESH, _HALF_LIFE, _FIX_HALF_LIFE = DAY, 7 * DAY, 90 * DAY
_FLAKY_GRIP = 0.25
_RELIEF = 0.8
_MOST_RUNS = 50  # with failures still open


@dataclass(frozen=True)
class Pressure:
    """What the open failures of one run do to one node."""

    event: Event
    failures: list[OpenFailure]
    weight: float  # how likely the node is to be their cause
    grip: float  # how much they still count: old and flaky failures count less

    @property
    def is_flaky(self) -> bool:
        return all(failure.is_flaky for failure in self.failures)


def level_of(curvature: float) -> Level:
    return "high" if curvature >= HIGH else "medium" if curvature >= MEDIUM else "low"


def pressed_curvature(weight: float) -> float:
    """Of a node under fresh pressure."""
    return _PRESSED + (1 - _PRESSED) * weight


class CurvatureMap:
    """The curvature of a project's nodes."""

    def __init__(self, memory: Memory, languages: Collection[str] = ()) -> None:
        """With `languages`, other nodes are left out of the listings."""
        self._memory, self._languages = memory, languages
        self.failures = open_failures(memory)
        self.pressures: dict[str, list[Pressure]] = defaultdict(list)  # the strongest first
        for node, pressure in self._pressures():
            self.pressures[node].append(pressure)
        for pressures in self.pressures.values():
            pressures.sort(key=lambda each: -each.grip * (_PRESSED + each.weight))
        self.pressures = dict(self.pressures)

    def curvature(self, node: Node) -> float:
        if node.id not in self.pressures:
            return self._prior(node)
        pressure = self.pressures[node.id][0]
        pressed = pressed_curvature(pressure.weight)
        faded = 1 - pressure.grip
        return pressure.grip * pressed + (faded and faded * self._prior(node))

    def failing_through(self, node: str) -> list[OpenFailure]:
        return [failure for each in self.pressures.get(node, ()) for failure in each.failures]

    def is_singularity(self, node: Node) -> bool:
        """High curvature, failures downstream, and none of its own."""
        if node.is_test or node.id not in self.pressures or node.id in self._failing_directly:
            return False
        return self.curvature(node) >= HIGH

    def pressed(self) -> list[Node]:
        """The nodes under open failures, highest first."""
        return sorted(self._nodes(self.pressures), key=self._order)

    def ranking(self) -> Iterator[Node]:
        """Every node, highest first. A large project is read only as far as it is asked for."""
        graph = self._memory.graph
        fixed = self._nodes(self._fixed - self.pressures.keys())
        remembered = sorted([*self.pressed(), *fixed], key=self._order)
        seen = {node.id for node in remembered}
        plain = (node for node in self._by_structure() if node.id not in seen)
        for node in heapq.merge(remembered, plain, key=lambda node: -self.curvature(node)):
            seen.add(node.id)
            yield node
        rest = (node for file in graph.file_hashes for node in self._nodes_in(file))
        yield from (node for node in rest if node.id not in seen)

    def _nodes(self, ids: Iterable[str]) -> Iterator[Node]:
        wanted = (each for each in ids if self._is_wanted(file_of(each)))
        return filter(None, map(self._memory.graph.node, wanted))

    def _nodes_in(self, file: str) -> list[Node]:
        return self._memory.graph.nodes_in(file) if self._is_wanted(file) else []

    def _is_wanted(self, file: str) -> bool:
        if not self._languages:
            return True
        language = language_of(file)
        return language is not None and language.name in self._languages

    def _order(self, node: Node) -> tuple[float, str]:
        return -self.curvature(node), node.id

    @cached_property
    def _failing_directly(self) -> set[str]:
        return {failure.node for failure in self.failures if not failure.is_flaky}

    def _pressures(self) -> Iterator[tuple[str, Pressure]]:
        store, lines = self._memory.store, self._memory.lines
        by_run: dict[str, dict[int, OpenFailure]] = defaultdict(dict)
        for failure in self.failures:
            by_run[failure.event.data["run"]][failure.event.data["index"]] = failure
        for run, failures in islice(by_run.items(), _MOST_RUNS):
            for event in store.about("pressure", run):
                still = [failures[index] for index in event.data["tests"] if index in failures]
                if still:
                    node = lines.current_id(event.node, event.time)
                    yield node, self._pressure(event, still)

    def _pressure(self, event: Event, failures: list[OpenFailure]) -> Pressure:
        weight = event.data["weight"] * (1 + len(failures) / len(event.data["tests"])) / 2
        if self._relieved.get(event.node, 0) > event.time:
            weight *= _RELIEF
        grip = 0.5 ** (max(0.0, self._memory.now - event.time - _FRESH) / _HALF_LIFE)
        if all(failure.is_flaky for failure in failures):
            grip *= _FLAKY_GRIP
        return Pressure(event, failures, weight, grip)

    @cached_property
    def _relieved(self) -> dict[str, float]:
        return self._memory.store.last_times("relief")

    def _prior(self, node: Node) -> float:
        if node.is_test:
            return 0.0
        prior = self._structure(node.id)
        if node.id in self._fixed and (fix := self._memory.lines.latest("fix", node.id)):
            prior += _FIXES_SHARE * 0.5 ** (max(0.0, self._memory.now - fix.time) / _FIX_HALF_LIFE)
        return prior

    def _structure(self, node: str) -> float:
        from_callers = _CALLERS_SHARE * _saturating(self.callers.get(node, 0), _USUAL_CALLERS)
        return from_callers + self._churn.get(file_of(node), 0.0)

    def _by_structure(self) -> Iterator[Node]:
        called = self._nodes(sorted(self.callers, key=self._structure, reverse=True))
        files = sorted(self._churn, key=self._churn.__getitem__, reverse=True)
        uncalled = (n for file in files for n in self._nodes_in(file) if n.id not in self.callers)
        merged = heapq.merge(called, uncalled, key=lambda node: -self._structure(node.id))
        return (node for node in merged if not node.is_test)

    @cached_property
    def callers(self) -> dict[str, int]:
        """Of functions. To import a file is not to depend on its top-level code."""
        return {node: n for node, n in self._memory.graph.fan_in().items() if ID_SEPARATOR in node}

    @cached_property
    def _churn(self) -> dict[str, float]:
        return {file: _from_commits(each) for file, each in self._memory.graph.churn().items()}

    @cached_property
    def _fixed(self) -> set[str]:
        return self._memory.lines.nodes("fix")


def _from_commits(history: History) -> float:
    activity = history.commits + _COMMITS_PER_FIX * history.fix_commits
    return _COMMITS_SHARE * _saturating(activity, _USUAL_COMMITS)


def _saturating(amount: float, half: float) -> float:
    return amount / (amount + half)
