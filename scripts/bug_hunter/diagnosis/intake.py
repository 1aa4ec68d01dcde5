"""Taking a test run into the memory."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bug_hunter.change.encryption import decrypted_texts
from bug_hunter.core.files import write_text
from bug_hunter.diagnosis import recovery
from bug_hunter.diagnosis.footprints import Footprints
from bug_hunter.diagnosis.localize import Suspect, localize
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


def remember_run(memory: Memory, run: TestRun, command: str = "") -> bool:
    """Record a run, whole or not at all. False if it was recorded before.

    `command` identifies a choice of tests, so that a test which is gone can be told from one
    that was not asked for.
    """
    store, graph = memory.store, memory.graph
    if store.latest("run", run.id):
        return False
    _add_seen_calls(graph, run)
    if run.failures and (decrypted := decrypted_texts(graph.root)):
        messages = without(decrypted, [result.message for result in run.results])
        pairs = zip(run.results, messages, strict=True)
        run = replace(run, results=[replace(result, message=text) for result, text in pairs])
    run, suspects = _with_safe_ids(run, localize(run, graph) if run.failures else [])
    with store.transaction():
        if store.latest("run", run.id):  # another process was faster
            return False
        snapshot = snapshots.take_snapshot(store, graph, run.sources)
        changes, footprints = NodeChanges(memory, snapshot), Footprints(graph)
        checkout = Checkout(store, graph, run.origin) if run.origin else memory.checkout
        earlier = {event.subject: event for event in failing_in(memory, checkout)}
        run, suspects = _renamed(run, suspects, namesakes.beside_open(run.results, earlier))
        where = {"snapshot": snapshot, **checkout.origin._asdict()}
        shared = {"run": run.id, "command": command, "environment": run.environment, **where}
        failures = _failures(memory, run, earlier, changes, footprints, shared)
        pressing = SuspectScorer(memory, run, failures, changes, footprints)
        events = [
            *recovery.Recovery(memory, run, changes, footprints, where).events(earlier, command),
            *failures,
            *pressing.events(suspects),
            _run_event(store, run, snapshot),
        ]
        store.append(events)
        mark_failing(store, is_failing=bool(failing_in(memory, checkout)))
    return True


def _add_seen_calls(graph: Graph, run: TestRun) -> None:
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
    footprints: Footprints,
    shared: Mapping[str, str],
) -> list[Event]:
    store, flaky, results = memory.store, flaky_tests(memory), run.failures
    passes = _last_passes(store, [r for r in results if r.id not in earlier], run.started)
    events = []
    for index, result in enumerate(results):
        before = earlier.get(result.id)
        test, innermost = footprints.test_node(result), footprints.innermost(result)
        ran = footprints.ran(result)
        last_pass = before.data["last_pass"] if before else passes.get(result.id)
        # To have flaked is no excuse for a test whose code has changed.
        is_excused = result.id in flaky and not (
            last_pass and footprints.touched([result]) & changes.since(last_pass["snapshot"]).keys()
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
            "may_be_flake": is_excused,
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
    """By default, a failure on any branch counts."""
    marker = store.path.with_name(FAILING_MARKER)
    if not (store.open_failures(1) if is_failing is None else is_failing):
        marker.unlink(missing_ok=True)
    elif not marker.exists():
        write_text(marker, "")
