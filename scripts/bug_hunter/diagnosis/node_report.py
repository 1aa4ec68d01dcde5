"""What is known about one node, as `schemas/scan.json` describes it, and the advice on it."""

from itertools import pairwise
from typing import Literal, NotRequired, TypedDict

from bug_hunter.core.clock import timestamp_of
from bug_hunter.diagnosis.curvature import CurvatureMap, Level, Pressure, level_of
from bug_hunter.diagnosis.parameters import SERIOUS_WEIGHT
from bug_hunter.graph import Node
from bug_hunter.memory import sources
from bug_hunter.memory.changes import NodeChanges
from bug_hunter.memory.events import Event
from bug_hunter.memory.failures import OpenFailure
from bug_hunter.memory.project_memory import Memory

_LOOK_UPSTREAM_RUNS = 3
_ASK_A_PERSON_RUNS = 5
_SETTLED_AFTER_RUNS = 3  # A fix has held if this many runs pass before the next failure.
_RUNS_READ = 50
LISTED = 10


class Advice(TypedDict):
    rule: Literal["look_upstream", "show_fix", "ask_a_person", "usual_fix"]
    text: str


def advice_for(memory: Memory, node: str) -> list[Advice]:
    """Failures count by the run, since one bug can fail many tests at once."""
    fix = memory.lines.latest("fix", node)
    runs = _unsettled_runs(memory, node)
    unfixed = [run for run in runs if fix is None or run.time > fix.time]
    advice: list[Advice] = []
    if len(runs) >= _ASK_A_PERSON_RUNS:
        text = f"{_count(runs)} failing runs without settling: stop and ask a person"
        advice.append({"rule": "ask_a_person", "text": text})
    if len(unfixed) >= _LOOK_UPSTREAM_RUNS:
        text = f"{_count(unfixed)} failing runs and no fix: look upstream"
        advice.append({"rule": "look_upstream", "text": f"{text}, at its inputs and what it calls"})
    elif fix and unfixed:
        advice.append({"rule": "show_fix", "text": "it was stable since a fix: try that fix again"})
    elif fix:
        text = "stable since its last fix: if it fails again, start from that fix"
        advice.append({"rule": "show_fix", "text": text})
    return advice


def _count(runs: list[Event]) -> str:
    return f"{len(runs)}{'+' if len(runs) == _RUNS_READ else ''}"


def _unsettled_runs(memory: Memory, node: str) -> list[Event]:
    """The node's failing runs since it was last stable, newest first. Empty if it passes now."""
    runs = [
        run
        for run in memory.lines.events("pressure", node, limit=_RUNS_READ)
        if not run.data["flaky"] and (run.data["direct"] or run.data["weight"] >= SERIOUS_WEIGHT)
    ]
    if not runs or not memory.store.is_failing(runs[0].data["first_test"]):
        return []
    for count, (later, earlier) in enumerate(pairwise(runs), 1):
        if later.data["streak"] == 1 and _is_long_gap(memory, earlier.time, later.time):
            return runs[:count]
    return runs


def _is_long_gap(memory: Memory, since: float, until: float) -> bool:
    runs = memory.store.on_node("run", "", since=since, until=until, limit=_SETTLED_AFTER_RUNS + 1)
    return len(runs) > _SETTLED_AFTER_RUNS  # the failing run at `until` is among them


class FailingTest(TypedDict):
    id: str
    message: str
    flaky: bool


class SuspectLine(TypedDict):
    line: int
    text: str


class SinceLastPass(TypedDict):
    passed_at: str
    nodes: list[str]
    node_count: int
    includes_this: bool
    diff: list[str]


class Fix(TypedDict):
    at: str
    tests: list[str]
    message: str
    diff: list[str]


class Evidence(TypedDict):
    failed_at: str
    tests: list[FailingTest]
    test_count: int
    path: list[str]
    reasons: list[str]
    suspect_line: SuspectLine | None
    changed_since_pass: SinceLastPass | None
    edited_since: bool


class NodeReport(TypedDict):
    id: str
    file: str
    name: str
    kind: str
    language: str
    line: int
    curvature: float
    confidence: float | None
    level: Level
    failures: int
    fixes: int
    downstream_failures: int
    is_singularity: bool
    callers: int
    evidence: NotRequired[Evidence]
    last_fix: NotRequired[Fix]
    advice: list[Advice]


def failing_tests(failures: list[OpenFailure]) -> list[FailingTest]:
    return [
        {"id": each.test, "message": each.event.data["message"], "flaky": each.is_flaky}
        for each in failures[:LISTED]
    ]


def _fix_of(event: Event) -> Fix:
    data = event.data
    return {
        "at": timestamp_of(event.time),
        "tests": data["tests"][:LISTED],
        "message": data["message"],
        "diff": data["diff"],
    }


class Describer:
    def __init__(self, memory: Memory, curvatures: CurvatureMap) -> None:
        self._memory, self._curvatures = memory, curvatures
        self._changes: dict[str, NodeChanges] = {}

    def describe(self, node: Node) -> NodeReport:
        lines, curvature = self._memory.lines, self._curvatures.curvature(node)
        report: NodeReport = {
            "id": node.id,
            "file": node.file,
            "name": node.name,
            "kind": node.kind,
            "language": node.language,
            "line": node.start,
            "curvature": curvature,
            "confidence": self._curvatures.confidence(node),
            "level": level_of(curvature),
            "failures": lines.total("failure", node.id),
            "fixes": lines.total("fix", node.id),
            "downstream_failures": lines.total("pressure", node.id),
            "is_singularity": self._curvatures.is_singularity(node),
            "callers": self._curvatures.callers.get(node.id, 0),
            "advice": [],
        }
        if fix := lines.latest("fix", node.id):
            report["last_fix"] = _fix_of(fix)
        if pressures := self._curvatures.pressures.get(node.id):
            report["evidence"] = self._evidence(node, pressures[0])
        if fix or report["level"] != "low" or report["failures"]:
            report["advice"] = advice_for(self._memory, node.id)
        return report

    def _evidence(self, node: Node, pressure: Pressure) -> Evidence:
        data, failing = pressure.event.data, self._curvatures.failing_through(node.id)
        edited = data["body"] != node.body_hash
        return {
            "failed_at": timestamp_of(pressure.event.time),
            "tests": failing_tests(failing),
            "test_count": len(failing),
            "path": [self._current(step, pressure) for step in data.get("path", ())],
            "reasons": data.get("reasons", []),
            "suspect_line": None if edited else self._line(node, pressure),
            "changed_since_pass": self._since_last_pass(node, pressure),
            "edited_since": edited,
        }

    def _line(self, node: Node, pressure: Pressure) -> SuspectLine | None:
        data = pressure.event.data
        if not data["offset"] and node.kind != "file" and node.end > node.start:  # the signature
            return None
        line = node.start + data["offset"]
        text = sources.line_of(self._memory.graph, node, line) if "path" in data else ""
        return {"line": line, "text": text}

    def _since_last_pass(self, node: Node, pressure: Pressure) -> SinceLastPass | None:
        passes = filter(None, (each.event.data["last_pass"] for each in pressure.failures))
        last_pass = max(passes, key=lambda each: each["time"], default=None)
        if last_pass is None:
            return None
        snapshot = pressure.failures[0].event.data["snapshot"]
        changes = NodeChanges(self._memory, snapshot)
        changed = self._changes.setdefault(snapshot, changes).since(last_pass["snapshot"])
        known = {each if change.certain else change.file.file for each, change in changed.items()}
        nodes = {self._current(each, pressure) for each in known}
        suspects = self._curvatures.pressures
        return {
            "passed_at": timestamp_of(last_pass["time"]),
            "nodes": sorted(nodes, key=lambda n: (n != node.id, n not in suspects, n))[:LISTED],
            "node_count": len(nodes),
            "includes_this": pressure.event.data["changed"],
            "diff": pressure.event.data.get("diff", []),
        }

    def _current(self, node: str, pressure: Pressure) -> str:
        return self._memory.lines.current_id(node, pressure.event.time)
