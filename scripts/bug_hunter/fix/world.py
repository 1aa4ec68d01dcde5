"""A fix and the memory: what it knows is handed to the agent, and the outcome is added to it."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bug_hunter.core.locks import locked
from bug_hunter.core.state import state_dir
from bug_hunter.fix.case import Json
from bug_hunter.graph import Graph, load_graph
from bug_hunter.memory.curvature import Field
from bug_hunter.memory.evidence import Describer, NodeReport
from bug_hunter.memory.intake import remember_run
from bug_hunter.memory.project import open_memory
from bug_hunter.memory.runs import TestResult, TestRun

_SUSPECTS = 8


def suspects_of(graph: Graph, run: TestRun, failures: Sequence[TestResult]) -> list[Json]:
    """Record the reproduction's run, and rank the code: first what these tests fail through."""
    tests = {failure.id for failure in failures}
    kept = [each for each in run.results if each.id in tests or each.outcome == "passed"]
    with locked(_lock(graph.root)), open_memory(graph, create=True) as memory:
        if failures:
            remember_run(memory, replace(run, results=kept))
        field = Field(memory)
        ours = [
            node
            for node in field.pressed()
            if any(failure.test in tests for failure in field.failing_through(node.id))
        ]
        ranked = ours or field.ranking()
        describer = Describer(memory, field)
        code = (node for node in ranked if not node.is_test)
        return [_suspect(describer.describe(node)) for node in islice(code, _SUSPECTS)]


def remember_fix(
    failures: Sequence[TestResult], before: Callable[[], Path], after: Callable[[], Path]
) -> None:
    """`before` and `after` lay out the code on which the tests failed, and then passed."""
    graph = load_graph(after())
    with locked(_lock(graph.root)):
        with open_memory(graph, create=True) as memory:
            # To a run in another checkout, these tests have looked as if they were deleted.
            closed = [each for each in failures if not memory.store.is_failing(each.id)]
        if closed:
            _remember(closed, load_graph(before()))
            graph = load_graph(after())
        passed = [replace(each, outcome="passed", message="", frames=()) for each in failures]
        _remember(passed, graph)


def remember_failures(failures: Sequence[TestResult], folder: Path) -> None:
    with locked(_lock(folder)):
        _remember(failures, load_graph(folder))


def _remember(results: Sequence[TestResult], graph: Graph) -> None:
    with open_memory(graph, create=True) as memory:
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
        "is_singularity": node["is_singularity"],
        "reasons": [
            *(evidence["reasons"] if evidence else ()),
            *(a["text"] for a in node["advice"]),
        ],
        "earlier_fix": node["last_fix"]["diff"] if "last_fix" in node else [],
    }
