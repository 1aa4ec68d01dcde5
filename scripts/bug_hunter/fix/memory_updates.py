"""Reading suspects from the memory for a fix, and recording the fix's outcome there."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bug_hunter.core.locks import locked
from bug_hunter.core.state import state_dir
from bug_hunter.diagnosis.curvature import CurvatureMap
from bug_hunter.diagnosis.intake import remember_run
from bug_hunter.diagnosis.node_report import Describer, NodeReport
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.fix.state import Json
from bug_hunter.graph import Graph, load_graph
from bug_hunter.memory.checkouts import origin_of
from bug_hunter.memory.failures import failing_in
from bug_hunter.testing.results import TestResult, TestRun

_SUSPECTS = 8


def suspects_of(
    graph: Graph, run: TestRun, failures: Sequence[TestResult], branch: str
) -> list[Json]:
    """Record the reproduction's run, and rank the code that its failures point to."""
    tests = {failure.id for failure in failures}
    kept = [each for each in run.results if each.id in tests or each.outcome == "passed"]
    with locked(_lock(graph.root)), open_memory(graph, create=True, branch=branch) as memory:
        if failures:
            remember_run(memory, replace(run, results=kept))
        curvature = CurvatureMap(memory)
        implicated = [
            node
            for node in curvature.pressed()
            if any(failure.test in tests for failure in curvature.failing_through(node.id))
        ]
        ranked = implicated or curvature.ranking()
        describer = Describer(memory, curvature)
        code = (node for node in ranked if not node.is_test)
        return [_suspect(describer.describe(node)) for node in islice(code, _SUSPECTS)]


def remember_fix(
    failures: Sequence[TestResult],
    before: Callable[[], Path],
    after: Callable[[], Path],
    branch: str,
) -> None:
    """`before` and `after` check out the code on which the tests failed, and then passed."""
    graph = load_graph(after())
    with locked(_lock(graph.root)):
        with open_memory(graph, create=True, branch=branch) as memory:
            failing = {event.subject for event in failing_in(memory)}
        # Scenarios were not recorded, and an earlier attempt may have ended the other failures.
        if closed := [each for each in failures if each.id not in failing]:
            _remember(closed, load_graph(before()), branch)
            graph = load_graph(after())
        passed = [replace(each, outcome="passed", message="", frames=()) for each in failures]
        _remember(passed, graph, branch)


def remember_failures(failures: Sequence[TestResult], folder: Path, checkout: Path) -> None:
    """Record them for the user's checkout too, where they fail until the fix is merged."""
    with locked(_lock(folder)), open_memory(load_graph(folder), create=True) as memory:
        remember_run(memory, replace(run_of(failures), origin=origin_of(checkout)))


def _remember(results: Sequence[TestResult], graph: Graph, branch: str) -> None:
    with open_memory(graph, create=True, branch=branch) as memory:
        remember_run(memory, run_of(results))


def run_of(results: Sequence[TestResult]) -> TestRun:
    return TestRun(os.urandom(16).hex(), time.time(), results)


def _lock(root: Path) -> Path:
    return state_dir(root) / "fix" / "memory.lock"


def _suspect(node: NodeReport) -> Json:
    evidence = node.get("evidence")
    line = evidence["suspect_line"]["line"] if evidence and evidence["suspect_line"] else None
    return {
        "node": node["id"],
        "place": f"{node['file']}:{line or node['line']}",
        "curvature": round(node["curvature"], 2),
        "confidence": round(node["confidence"] or 0, 2),
        "is_singularity": node["is_singularity"],
        "reasons": [
            *(evidence["reasons"] if evidence else ()),
            *(a["text"] for a in node["advice"]),
        ],
        "earlier_fix": node["last_fix"]["diff"] if "last_fix" in node else [],
    }
