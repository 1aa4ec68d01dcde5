"""Recording a test run in the memory: its failures, their suspects, and what it fixed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bug_hunter.change.encryption import decrypted_texts
from bug_hunter.core.files import write_text
from bug_hunter.diagnosis.localize.ranking import localize
from bug_hunter.diagnosis.localize.spectrum import Suspect
from bug_hunter.diagnosis.recovery import Recovery
from bug_hunter.diagnosis.run_coverage import RunCoverage
from bug_hunter.diagnosis.suspect_scoring import SuspectScorer
from bug_hunter.graph import Graph
from bug_hunter.memory import namesakes, snapshots
from bug_hunter.memory.changes import NodeChanges
from bug_hunter.memory.checkouts import Checkout
from bug_hunter.memory.events import Event, safe_ids
from bug_hunter.memory.failures import failing_in, flaky_tests
from bug_hunter.memory.project_memory import Memory
from bug_hunter.memory.store import FAILING_MARKER, Store
from bug_hunter.redaction.scrub import without
from bug_hunter.testing.results import TestResult, TestRun

_LONGEST_MESSAGE = 600
_RUNS_SEARCHED = 200  # for the last pass of a test


def remember_run(memory: Memory, run: TestRun, command: str = "", last_edit: float = 0) -> bool:
    """Record a run, whole or not at all. False if it was recorded before.

    `command` identifies a choice of tests, so that a test which is gone can be told from one
    that was not asked for. A result that was reported before `last_edit` ends no failure.
    """
    store, graph = memory.store, memory.graph
    if store.latest("run", run.id):
        return False
    _add_traced_calls(graph, run)
    if run.failures and (decrypted := decrypted_texts(graph.root)):
        messages = without(decrypted, [result.message for result in run.results])
        pairs = zip(run.results, messages, strict=True)
        run = replace(run, results=[replace(result, message=text) for result, text in pairs])
    run, suspects = _with_safe_ids(run, localize(run, graph) if run.failures else [])
    with store.transaction():
        if store.latest("run", run.id):  # another process was faster
            return False
        snapshot = snapshots.take_snapshot(store, graph, run.sources)
        changes, coverage = NodeChanges(memory, snapshot), RunCoverage(graph)
        checkout = Checkout(store, graph, run.origin) if run.origin else memory.checkout
        earlier = {event.subject: event for event in failing_in(memory, checkout)}
        run, suspects = _renamed(run, suspects, namesakes.beside_open(run.results, earlier))
        code_state = {"snapshot": snapshot, **checkout.origin._asdict()}
        shared = {"run": run.id, "command": command, "environment": run.environment, **code_state}
        failures = _failures(memory, run, earlier, changes, coverage, shared)
        scorer = SuspectScorer(memory, run, failures, changes, coverage)
        recovery = Recovery(memory, run, changes, coverage, code_state)
        events = [
            *recovery.events(_without_outdated(earlier, run, last_edit), command),
            *failures,
            *scorer.events(suspects),
            _run_event(store, run, snapshot),
        ]
        store.append(events)
        mark_failing(store, is_failing=bool(failing_in(memory, checkout)))
    return True


def _without_outdated(
    failing: dict[str, Event], run: TestRun, last_edit: float
) -> dict[str, Event]:
    """Leave out the failures whose test was reported before the code was last edited."""
    times = {result.id: result.reported_at for result in run.results}
    newest = max(times.values(), default=0)
    return {
        test: each for test, each in failing.items() if not 0 < times.get(test, newest) < last_edit
    }


def _add_traced_calls(graph: Graph, run: TestRun) -> None:
    ends = ((graph.node_at(*call[:2]), graph.node_at(*call[2:])) for call in run.edges)
    graph.add_edges(sorted((caller.id, callee.id) for caller, callee in ends if caller and callee))


def _with_safe_ids(run: TestRun, suspects: list[Suspect]) -> tuple[TestRun, list[Suspect]]:
    safe = safe_ids([result.id for result in run.results])
    results = [
        each if safe[each.id] == each.id else replace(each, id=safe[each.id])
        for each in run.results
    ]
    return _renamed(run, suspects, results)


def _renamed(
    run: TestRun, suspects: list[Suspect], results: list[TestResult]
) -> tuple[TestRun, list[Suspect]]:
    ids = {old.id: new.id for old, new in zip(run.results, results, strict=True)}
    renamed = [each._replace(tests=[ids[test] for test in each.tests]) for each in suspects]
    return replace(run, results=results), renamed


def _run_event(store: Store, run: TestRun, snapshot: str) -> Event:
    passed = sorted(result.id for result in run.results if result.outcome == "passed")
    data = {
        "snapshot": snapshot,
        "passed_tests": store.keep(passed),
        "passed": len(passed),
        "failed": len(run.failures),
        "unloaded": sum(failure.cause == "load" for failure in run.failures),
        "skipped": sum(result.outcome == "skipped" for result in run.results),
        "flaky": sum(result.outcome == "flaky" for result in run.results),
        "problem": run.problem,
    }
    return Event("run", run.started, "", run.id, data)


def _failures(
    memory: Memory,
    run: TestRun,
    earlier: Mapping[str, Event],
    changes: NodeChanges,
    coverage: RunCoverage,
    shared: Mapping[str, str],
) -> list[Event]:
    store, flaky, results = memory.store, flaky_tests(memory), run.failures
    passes = _last_passes(store, [r for r in results if r.id not in earlier], run.started)
    events = []
    for index, result in enumerate(results):
        before = earlier.get(result.id)
        test, innermost = coverage.test_node(result), coverage.innermost(result)
        ran = coverage.ran(result)
        last_pass = before.data["last_pass"] if before else passes.get(result.id)
        # A known flaky test counts in full if the code that it runs has changed.
        may_be_flake = result.id in flaky and not (
            last_pass and coverage.touched([result]) & changes.since(last_pass["snapshot"]).keys()
        )
        data = {
            **shared,
            "index": index,
            "file": result.file if result.file in memory.graph.file_hashes else "",
            "test_node": test.id if test else "",
            "message": result.message[:_LONGEST_MESSAGE],
            "ran": store.keep(sorted(ran)) if ran else "",
            "streak": before.data["streak"] + 1 if before else 1,
            "last_pass": last_pass,
            "may_be_flake": may_be_flake,
            **namesakes.marks_of(result),
        }
        events.append(
            Event("failure", run.started, innermost.id if innermost else "", result.id, data)
        )
    return events


def _last_passes(store: Store, results: Sequence[TestResult], before: float) -> dict[str, Any]:
    """When each test last passed, and on what code. A file passes when a test in it does."""
    wanted = {result.id for result in results}
    found: dict[str, Any] = {}
    searched = set()
    for run in store.on_node("run", "", until=before, limit=_RUNS_SEARCHED if wanted else 0):
        if wanted and run.data["passed_tests"] not in searched:
            searched.add(run.data["passed_tests"])
            passed = wanted & _with_files(store.document(run.data["passed_tests"]))
            found |= {test: {"time": run.time, "snapshot": run.data["snapshot"]} for test in passed}
            wanted -= passed
    return found


def _with_files(tests: Collection[str]) -> set[str]:
    return {*tests, *(test.partition("::")[0] for test in tests)}


def mark_failing(store: Store, *, is_failing: bool | None = None) -> None:
    """Write or remove the marker for the pytest plugin. By default, any branch's failure counts."""
    marker = store.path.with_name(FAILING_MARKER)
    if not (store.open_failures(1) if is_failing is None else is_failing):
        marker.unlink(missing_ok=True)
    elif not marker.exists():
        write_text(marker, "")
