"""`scan`: record test results if there are any, and rank the project's code."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypedDict

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.terminal import progress
from bug_hunter.diagnosis.curvature import HIGH, CurvatureMap
from bug_hunter.diagnosis.experience import add_usual_fixes
from bug_hunter.diagnosis.node_report import LISTED, Describer, FailingTest, NodeReport
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.graph import Graph, load_graph
from bug_hunter.memory.events import digest, timestamp
from bug_hunter.memory.failures import flaky_tests
from bug_hunter.memory.project_memory import Memory
from bug_hunter.memory.sharing.pool import pool_of, sync_later
from bug_hunter.memory.store import open_store
from bug_hunter.testing.results import TestRun

DEFAULT_TOP = 200
DEFAULT_FAIL_ABOVE = 0.85
LANGUAGES = {
    "python": ("py",),
    "javascript": ("js", "jsx"),
    "typescript": ("ts", "tsx"),
    "go": ("golang",),
    "rust": ("rs",),
    "java": (),
}
_MOST_TESTS_LISTED = 100


@dataclass(frozen=True)
class ScanRequest:
    root: Path
    command: Sequence[str] = ()  # runs pytest
    junit: Sequence[Path] = ()
    top: int = DEFAULT_TOP
    languages: Sequence[str] = ()
    fail_above: float | None = None  # None: no gate


class Fixed(TypedDict):
    node: str
    tests: int


class RunSummary(TypedDict):
    at: str
    passed: int
    failed: int
    skipped: int
    flaky: int
    problem: str
    fixed: list[Fixed]


class Gate(TypedDict):
    fail_above: float
    failed: bool
    nodes: list[str]


class Overview(TypedDict):
    total_nodes: int
    total_files: int
    high_risk: int
    total_failures_recorded: int
    total_fixes_recorded: int
    singularities: list[str]
    last_run: RunSummary | None
    failing_tests: int
    flaky_tests: list[str]


class Scan(Overview):
    recorded: bool
    nodes: list[NodeReport]
    unplaced_failures: list[FailingTest]
    gate: Gate | None
    problems: dict[str, str]
    incomplete: list[str]
    notes: list[str]


def language_named(name: str) -> str:
    wanted = name.strip().lower()
    for language, aliases in LANGUAGES.items():
        if wanted == language or wanted in aliases:
            return language
    raise InputError(f"unknown language {name!r}", remedy=f"Choose from {', '.join(LANGUAGES)}.")


def scan(request: ScanRequest) -> Scan:
    languages = {language_named(name) for name in request.languages}
    runs = [_run_tests(request)] if request.command else []
    with progress("Reading the project"):
        graph = load_graph(request.root)
    runs += [_read_reports(request.junit, graph)] if request.junit else []
    try:
        with open_memory(graph, create=bool(runs)) as memory:
            repeated = [run for run in runs if not _remember(memory, run, request)]
            result = _rank(memory, request, languages)
    except IncompleteError as error:
        if runs and _set_aside(runs, graph):
            remedy = "The run waits in the spool, and the next command with room takes it in."
            raise IncompleteError(str(error).partition("\n")[0], remedy=remedy) from error
        raise
    sync_later(request.root)
    result["recorded"] = bool(runs)
    result["incomplete"] += [*memory.problems, *(run.problem for run in runs if run.problem)]
    if repeated:
        result["notes"].append("This report was recorded before, so it was not counted again.")
    return result


def _set_aside(runs: Sequence[TestRun], graph: Graph) -> bool:
    from bug_hunter.memory.recording.spool import rescue

    return all(rescue(graph.root, run, graph.file_hashes) for run in runs)


def _run_tests(request: ScanRequest) -> TestRun:
    from bug_hunter.testing.recording import record

    with open_store(request.root):  # A damaged memory is better known before the tests run.
        pass
    return record(request.root, request.command)


def _read_reports(reports: Sequence[Path], graph: Graph) -> TestRun:
    from bug_hunter.testing.junit import read_junit
    from bug_hunter.testing.stack_traces import ProjectFiles

    return read_junit(reports, ProjectFiles(graph.root, graph.file_hashes))


def _remember(memory: Memory, run: TestRun, request: ScanRequest) -> bool:
    from bug_hunter.diagnosis.intake import remember_run

    # Only a hash: a command line can hold secrets.
    choice = [Path.cwd().as_uri(), shlex.join(request.command).encode(errors="replace").hex()]
    return remember_run(memory, run, "" if request.junit else digest(choice).hex())


def _rank(memory: Memory, request: ScanRequest, languages: set[str]) -> Scan:
    field = CurvatureMap(memory, languages)
    describer = Describer(memory, field)
    explained = {
        failure.test for node in field.pressures for failure in field.failing_through(node)
    }
    unplaced = [each for each in field.failures if not each.node and each.test not in explained]
    gate = None if request.fail_above is None else _gate(field, request.fail_above)
    is_blind = gate is not None and any(not each.is_flaky for each in unplaced)
    nodes = [describer.describe(node) for node in islice(field.ranking(), request.top)]
    if field.failures and (pool := pool_of(request.root)):
        add_usual_fixes(nodes, memory.store, field, pool)
    return {
        **overview(memory, field),
        "recorded": False,
        "nodes": nodes,
        "unplaced_failures": [
            {"id": each.test, "message": each.event.data["message"], "flaky": each.is_flaky}
            for each in unplaced[:LISTED]
        ],
        "gate": gate,
        "problems": memory.graph.problems,
        "incomplete": ["the gate cannot judge failures that lead to no code"] if is_blind else [],
        "notes": [note] if field.failures and (note := memory.graph.note_on_limits()) else [],
    }


def _gate(field: CurvatureMap, fail_above: float) -> Gate:
    """Structure, history and flaky tests never fail a build."""
    nodes = [
        node.id
        for node in field.pressed()
        if field.curvature(node) > fail_above
        and not all(failure.is_flaky for failure in field.failing_through(node.id))
    ]
    return {"fail_above": fail_above, "failed": bool(nodes), "nodes": nodes}


def overview(memory: Memory, field: CurvatureMap) -> Overview:
    pressed = field.pressed()
    return {
        "total_nodes": len(memory.graph),
        "total_files": len(memory.graph.file_hashes),
        "high_risk": sum(field.curvature(node) >= HIGH for node in pressed),
        "total_failures_recorded": memory.store.total("failure"),
        "total_fixes_recorded": memory.store.total_on_node("fix", ""),
        "singularities": [node.id for node in pressed if field.is_singularity(node)],
        "last_run": _last_run(memory),
        "failing_tests": len(field.failures),
        "flaky_tests": sorted(flaky_tests(memory))[:_MOST_TESTS_LISTED],
    }


def _last_run(memory: Memory) -> RunSummary | None:
    run = memory.store.latest("run")
    if run is None:
        return None
    fixes = memory.store.about("fix", run.subject)
    return {
        "at": timestamp(run.time),
        "passed": run.data["passed"],
        "failed": run.data["failed"],
        "skipped": run.data["skipped"],
        "flaky": run.data["flaky"],
        "problem": run.data["problem"],
        "fixed": [
            {"node": memory.lines.current_id(fix.node, fix.time), "tests": fix.count}
            for fix in sorted(fixes, key=lambda fix: (-fix.count, fix.node))
            if fix.node
        ],
    }
