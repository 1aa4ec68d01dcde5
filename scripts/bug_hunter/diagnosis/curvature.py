"""The pressure on each node: a prior from structure and history, plus open failures."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from bug_hunter.diagnosis import parameters
from bug_hunter.graph import History, Node
from bug_hunter.graph.model import ID_SEPARATOR, file_of
from bug_hunter.languages import language_of
from bug_hunter.memory.events import Event
from bug_hunter.memory.failures import OpenFailure, open_failures
from bug_hunter.memory.project_memory import Memory

Level = Literal["high", "medium", "low"]

_MOST_RUNS = 50  # with failures still open


@dataclass(frozen=True)
class Pressure:
    """The suspicion that the open failures of one run put on one node."""

    event: Event
    failures: list[OpenFailure]
    weight: float  # how suspect the node is, relative to the first suspect of these failures
    strength: float  # how much they still count: old and flaky failures count less

    @property
    def confidence(self) -> float | None:
        """The probability that the node is their cause. Earlier releases stored none."""
        stored: float | None = self.event.data.get("confidence")
        if stored and all(failure.is_flaky for failure in self.failures):
            return stored * parameters.FLAKY_SHARE
        return stored

    @property
    def is_guess(self) -> bool:
        """Whether neither a trace nor a change since the last pass points at the node."""
        data = self.event.data
        is_traced = any(failure.event.data["ran"] for failure in self.failures)
        return bool(data.get("guess", not (is_traced or data["changed"])))


def level_of(curvature: float) -> Level:
    if curvature >= parameters.HIGH:
        return "high"
    return "medium" if curvature >= parameters.MEDIUM else "low"


def fresh_curvature(weight: float) -> float:
    """The curvature of a node under fresh pressure."""
    return parameters.MAX_PRIOR + (1 - parameters.MAX_PRIOR) * weight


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
            pressures.sort(key=lambda each: -each.strength * (parameters.MAX_PRIOR + each.weight))
        self.pressures = dict(self.pressures)

    def curvature(self, node: Node) -> float:
        if node.id not in self.pressures:
            return self._prior(node)
        pressure = self.pressures[node.id][0]
        fresh = fresh_curvature(pressure.weight)
        faded = 1 - pressure.strength
        return pressure.strength * fresh + (faded and faded * self._prior(node))

    def failing_through(self, node: str) -> list[OpenFailure]:
        return [failure for each in self.pressures.get(node, ()) for failure in each.failures]

    def confidence(self, node: Node) -> float | None:
        return self.pressures[node.id][0].confidence if node.id in self.pressures else 0.0

    def is_singularity(self, node: Node) -> bool:
        """High curvature that is more than a guess, failures downstream, and none of its own."""
        if node.is_test or node.id not in self.pressures or node.id in self._failing_directly:
            return False
        return self.curvature(node) >= parameters.HIGH and not self.pressures[node.id][0].is_guess

    def suspects(self) -> list[Node]:
        """The nodes under open failures, highest first."""
        return sorted(self._nodes(self.pressures), key=self._order)

    pressed = suspects

    def ranking(self) -> Iterator[Node]:
        """Every node, highest first. A large project is read only as far as it is asked for."""
        graph = self._memory.graph
        fixed = self._nodes(self._fixed - self.pressures.keys())
        remembered = sorted([*self.suspects(), *fixed], key=self._order)
        seen = {node.id for node in remembered}
        others = (node for node in self._by_structure() if node.id not in seen)
        for node in heapq.merge(remembered, others, key=lambda node: -self.curvature(node)):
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
                still_open = [failures[index] for index in event.data["tests"] if index in failures]
                if still_open:
                    node = lines.current_id(event.node, event.time)
                    yield node, self._pressure(event, still_open)

    def _pressure(self, event: Event, failures: list[OpenFailure]) -> Pressure:
        weight = event.data["weight"] * (1 + len(failures) / len(event.data["tests"])) / 2
        if self._relieved.get(event.node, 0) > event.time:
            weight *= parameters.RELIEVED_SHARE
        strength = _decayed(
            self._memory.now - event.time - parameters.FRESH_FOR, parameters.PRESSURE_HALF_LIFE
        )
        if all(failure.is_flaky for failure in failures):
            strength *= parameters.FLAKY_SHARE
        return Pressure(event, failures, weight, strength)

    @cached_property
    def _relieved(self) -> dict[str, float]:
        return self._memory.store.last_times("relief")

    def _prior(self, node: Node) -> float:
        if node.is_test:
            return 0.0
        prior = self._structure(node.id)
        if node.id in self._fixed and (fix := self._memory.lines.latest("fix", node.id)):
            prior += parameters.FIXES_SHARE * _decayed(
                self._memory.now - fix.time, parameters.FIX_HALF_LIFE
            )
        return prior

    def _structure(self, node: str) -> float:
        from_callers = parameters.CALLERS_SHARE * _saturating(
            self.callers.get(node, 0), parameters.USUAL_CALLERS
        )
        return from_callers + self._churn.get(file_of(node), 0.0)

    def _by_structure(self) -> Iterator[Node]:
        called = self._nodes(sorted(self.callers, key=self._structure, reverse=True))
        files = sorted(self._churn, key=self._churn.__getitem__, reverse=True)
        uncalled = (n for file in files for n in self._nodes_in(file) if n.id not in self.callers)
        merged = heapq.merge(called, uncalled, key=lambda node: -self._structure(node.id))
        return (node for node in merged if not node.is_test)

    @cached_property
    def callers(self) -> dict[str, int]:
        """How many callers each function has. Importing a file does not count as calling it."""
        return {node: n for node, n in self._memory.graph.fan_in().items() if ID_SEPARATOR in node}

    @cached_property
    def _churn(self) -> dict[str, float]:
        return {file: _from_commits(each) for file, each in self._memory.graph.churn().items()}

    @cached_property
    def _fixed(self) -> set[str]:
        return self._memory.lines.nodes("fix")


def _from_commits(history: History) -> float:
    activity = history.commits + parameters.COMMITS_PER_FIX * history.fix_commits
    return parameters.COMMITS_SHARE * _saturating(activity, parameters.USUAL_COMMITS)


def _decayed(age: float, half_life: float) -> float:
    return math.pow(0.5, max(0.0, age) / half_life)


def _saturating(amount: float, half: float) -> float:
    return amount / (amount + half)
