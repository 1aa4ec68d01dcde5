"""`scan`: record test results if there are any, and rank the project's code."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypedDict

from bug_hunter.core.clock import timestamp_of
from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.terminal import progress
from bug_hunter.diagnosis.curvature import CurvatureMap
from bug_hunter.diagnosis.experience import add_usual_fixes
from bug_hunter.diagnosis.node_report import Describer, FailingTest, NodeReport, failing_tests
from bug_hunter.diagnosis.outdated_reports import edits_after, with_unknown_sources
from bug_hunter.diagnosis.parameters import HIGH
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.graph import Graph, load_graph
from bug_hunter.languages import language_named
from bug_hunter.memory.events import digest
from bug_hunter.memory.failures import flaky_tests
from bug_hunter.memory.project_memory import Memory
from bug_hunter.memory.recording.spool import rescue
from bug_hunter.memory.sharing.pool import pool_of, sync_later
from bug_hunter.memory.store import open_store
from bug_hunter.testing.results import TestRun

DEFAULT_TOP = 200
DEFAULT_FAIL_ABOVE = 0.85
_MOST_TESTS_LISTED = 100
_MOST_UNLOADED_NAMED = 5


@dataclass(frozen=True)
class ScanRequest:
    root: Path
    command: Sequence[str] = ()  # runs tests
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
    unloaded: int  # files or packages that could not be imported or built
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


def scan(request: ScanRequest) -> Scan:
    languages = {language_named(name) for name in request.languages}
    runs = [_run_tests(request)] if request.command else []
    with progress("Reading the project"):
        graph = load_graph(request.root)
    runs += [_read_reports(request.junit, graph)] if request.junit else []
    try:
        with open_memory(graph, create=bool(runs)) as memory:
            notes = [note for run in runs if (note := _remember(memory, run, request))]
            result = _rank(memory, request, languages)
    except IncompleteError as error:
        if runs and all(rescue(graph.root, run, graph.file_hashes) for run in runs):
            remedy = "The run waits in the spool, and the next command with room takes it in."
            raise IncompleteError(str(error).partition("\n")[0], remedy=remedy) from error
        raise
    sync_later(request.root)
    result["recorded"] = bool(runs)
    result["incomplete"] += [*memory.problems, *(run.problem for run in runs if run.problem)]
    result["notes"] += [*notes, *(note for run in runs for note in _notes_on(run))]
    return result


def _notes_on(run: TestRun) -> Iterator[str]:
    for failure in [each for each in run.failures if each.cause == "load"][:_MOST_UNLOADED_NAMED]:
        name, error = failure.id.removesuffix("::TestMain"), failure.message.partition("\n")[0]
        yield f"{name} could not be loaded, so its tests did not run: {error}"
    if outside := next((result.outside_code for result in run.results if result.outside_code), ""):
        yield (
            f"The tests ran an installed copy of {outside} that differs from the project's, "
            "so it was not traced. Install the project again."
        )


def _run_tests(request: ScanRequest) -> TestRun:
    from bug_hunter.testing.recording import record

    with open_store(request.root):  # Report a damaged memory before the tests run.
        pass
    return record(request.root, request.command)


def _read_reports(reports: Sequence[Path], graph: Graph) -> TestRun:
    from bug_hunter.testing.junit import read_junit
    from bug_hunter.testing.stack_traces import ProjectFiles

    return read_junit(reports, ProjectFiles(graph.root, graph.file_hashes))


def _remember(memory: Memory, run: TestRun, request: ScanRequest) -> str:
    """Record a run. Returns a note for the user if it did not count in full."""
    from bug_hunter.diagnosis.intake import remember_run

    # Only a hash: a command line can hold secrets.
    choice = [Path.cwd().as_uri(), shlex.join(request.command).encode(errors="replace").hex()]
    command = "" if request.junit else digest(choice).hex()
    edits = edits_after(run, memory.graph)
    last_edit = max(edits.values(), default=0)
    if not remember_run(memory, with_unknown_sources(run, edits), command, last_edit):
        return "This report was recorded before, so it was not counted again."
    if not edits:
        return ""
    return (
        f"{max(edits, key=edits.__getitem__)} was edited after a report was written, so the "
        "passes in that report end no failure. Run those tests again."
    )


def _rank(memory: Memory, request: ScanRequest, languages: set[str]) -> Scan:
    curvatures = CurvatureMap(memory, languages)
    describer = Describer(memory, curvatures)
    explained = {
        failure.test
        for node in curvatures.pressures
        for failure in curvatures.failing_through(node)
    }
    unplaced = [
        each for each in curvatures.failures if not each.node and each.test not in explained
    ]
    gate = None if request.fail_above is None else _gate(curvatures, request.fail_above)
    incomplete = []
    if gate is not None and any(not each.is_flaky for each in unplaced):
        incomplete.append("the gate cannot judge failures that lead to no code")
    nodes = [describer.describe(node) for node in islice(curvatures.ranking(), request.top)]
    if curvatures.failures and (pool := pool_of(request.root)):
        add_usual_fixes(nodes, memory.store, curvatures, pool)
    return {
        **overview(memory, curvatures),
        "recorded": False,
        "nodes": nodes,
        "unplaced_failures": failing_tests(unplaced),
        "gate": gate,
        "problems": memory.graph.problems,
        "incomplete": incomplete,
        "notes": [note] if curvatures.failures and (note := memory.graph.note_on_limits()) else [],
    }


def _gate(curvatures: CurvatureMap, fail_above: float) -> Gate:
    """Only open failures of tests that are not flaky can fail the gate."""
    nodes = [
        node.id
        for node in curvatures.suspects()
        if curvatures.curvature(node) > fail_above
        and not all(failure.is_flaky for failure in curvatures.failing_through(node.id))
    ]
    return {"fail_above": fail_above, "failed": bool(nodes), "nodes": nodes}


def overview(memory: Memory, curvatures: CurvatureMap) -> Overview:
    suspects = curvatures.suspects()
    return {
        "total_nodes": len(memory.graph),
        "total_files": len(memory.graph.file_hashes),
        "high_risk": sum(curvatures.curvature(node) >= HIGH for node in suspects),
        "total_failures_recorded": memory.store.total("failure"),
        "total_fixes_recorded": memory.store.total_on_node("fix", ""),
        "singularities": [node.id for node in suspects if curvatures.is_singularity(node)],
        "last_run": _last_run(memory),
        "failing_tests": len(curvatures.failures),
        "flaky_tests": sorted(flaky_tests(memory))[:_MOST_TESTS_LISTED],
    }


def _last_run(memory: Memory) -> RunSummary | None:
    run = memory.store.latest("run")
    if run is None:
        return None
    unloaded = run.data.get("unloaded", 0)
    fixes = memory.store.about("fix", run.subject)
    return {
        "at": timestamp_of(run.time),
        "passed": run.data["passed"],
        "failed": run.data["failed"] - unloaded,
        "unloaded": unloaded,
        "skipped": run.data["skipped"],
        "flaky": run.data["flaky"],
        "problem": run.data["problem"],
        "fixed": [
            {"node": memory.lines.current_id(fix.node, fix.time), "tests": fix.count}
            for fix in sorted(fixes, key=lambda fix: (-fix.count, fix.node))
            if fix.node
        ],
    }
