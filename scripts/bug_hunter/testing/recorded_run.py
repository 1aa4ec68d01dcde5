"""Building a test run from the recorder's events, with its messages redacted."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bug_hunter.testing.results import (
    Call,
    Fact,
    Frame,
    Function,
    Lines,
    TestResult,
    TestRun,
    TracedFailure,
    Traces,
    shown_output,
)

Event = Mapping[str, Any]

ORDER_NOTE = "\n(This test passes alone. It fails after the tests that run before it.)"
MAX_MESSAGE = 2000
# Redaction reads this much, so that the cut falls in text that is already clean.
_MAX_READ = 50 * MAX_MESSAGE
_PROBLEMS = {
    2: "{} was interrupted",
    3: "{} stopped with an internal error",
    4: "{} refused its arguments or its configuration",
    5: "{} found no tests",
}


def assemble(
    sessions: Sequence[Sequence[Event]],
    started: float,
    status: int,
    reported: Iterable[TestResult] = (),
) -> TestRun:
    """One run from the events of each process that a command started, and from runners' reports."""
    events = [event for session in sessions for event in session]
    results: dict[str, TestResult] = {}
    for result in reported:
        _keep(results, result)
    retried = {event["id"]: event for event in events if event["kind"] == "retried"}
    for event in [*events, *filter(None, map(_crashed_test, sessions))]:
        if event["kind"] == "result":
            _keep(results, _result(event, retried))
    if outdated := next(filter(None, (event.get("outdated") for event in events)), ""):
        results = {test: replace(each, outside_code=outdated) for test, each in results.items()}
    problem = next(filter(None, map(_problem, sessions)), "")
    run = TestRun(os.urandom(16).hex(), started, list(results.values()), status, problem=problem)
    environments = {event["environment"] for event in events if "environment" in event}
    run = replace(run, environment=" ".join(sorted(environments)))
    if status and not problem and all(r.outcome in ("passed", "skipped") for r in run.results):
        run = replace(run, problem=f"no test failed, but the command exited with status {status}")
    return _with_traces(run, events)


def _keep(results: dict[str, TestResult], result: TestResult) -> None:
    """A test that ran twice, as under two Pythons, failed if it failed once."""
    earlier = results.get(result.id)
    if earlier is None or (earlier.outcome != "failed" and result.outcome != "skipped"):
        results[result.id] = result


def _result(event: Event, retried: Mapping[str, Event]) -> TestResult:
    if event["outcome"] == "passed" and event["id"] in retried:
        event = {**retried[event["id"]], **event, "outcome": "flaky"}
    return TestResult(
        id=event["id"],
        outcome=event["outcome"],
        message=_clean(event.get("message", "")),
        frames=tuple(Frame(*frame) for frame in event.get("frames", ())),
        file=event["file"],
        lines={file: frozenset(lines) for file, lines in event.get("lines", {}).items()},
        cause=event.get("cause", "test"),
        output=shown_output(_encodable(event["output"])) if "output" in event else "",
    )


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _clean(message: str) -> str:
    if not message:
        return ""
    from bug_hunter.redaction import redact_text  # slow to load, and most runs have no failure

    return redact_text(_encodable(message[:_MAX_READ]))[:MAX_MESSAGE]


def _runner(session: Sequence[Event]) -> str:
    return str(session[0].get("runner", "pytest"))


def _crashed_test(session: Sequence[Event]) -> Event | None:
    """The test that was running when the runner died."""
    if not session or session[-1]["kind"] != "running":
        return None
    message = f"{_runner(session)} died while this test was running"
    return {**session[-1], "kind": "result", "outcome": "failed", "message": message}


def _problem(session: Sequence[Event]) -> str:
    if not any(event["kind"] in ("started", "finished") for event in session):
        return ""
    runner = _runner(session)
    if crashed := _crashed_test(session):
        return f"{runner} died in {crashed['id'].partition('[')[0]}, so later tests did not run"
    if session[-1]["kind"] != "finished":
        return f"{runner} died before it finished, or the disk is full"
    status = session[-1]["status"]
    if any(event.get("cause") == "load" for event in session) and status in (2, 4):
        return ""  # This is how pytest ends after an import error, which is recorded as a failure.
    if not status and not any(event["kind"] == "result" for event in session):
        return f"{runner} ran no tests"
    return _PROBLEMS.get(status, "").format(runner)


def _with_traces(run: TestRun, events: Sequence[Event]) -> TestRun:
    verdicts = {event["id"]: event["verdict"] for event in events if event["kind"] == "verdict"}
    run = replace(
        run, results=[_with_verdict(result, verdicts.get(result.id)) for result in run.results]
    )
    # A command may start pytest more than once. The first that traced a failure is used.
    found = next((e for e in events if e["kind"] == "evidence" and e["failures"]), None)
    if found is None:
        return run
    traces = _traces(found)
    entered = {**found["passing"], **{each.test: each.calls for each in traces.failures}}
    results = [
        replace(result, lines=_lines(traces, entered[result.id]))
        if result.id in entered and not result.lines
        else result
        for result in run.results
    ]
    functions = traces.functions
    edges = {
        Call(functions[caller].file, line, functions[callee].file, functions[callee].line)
        for failure in found["failures"]
        for caller, line, callee in failure["edges"]
    }
    return replace(run, results=results, edges=edges, traces=traces)


def _with_verdict(result: TestResult, verdict: str | None) -> TestResult:
    if verdict == "flaky":
        return replace(result, outcome="flaky")
    return replace(result, message=result.message + ORDER_NOTE) if verdict else result


def _lines(traces: Traces, indexes: Iterable[int]) -> Lines:
    lines: dict[str, set[int]] = {}
    for index in indexes:
        function = traces.functions[index]
        lines.setdefault(function.file, set()).add(function.line)
    return lines


def _traces(evidence: Event) -> Traces:
    return Traces(
        functions=[Function(**function) for function in evidence["functions"]],
        facts=[Fact(*fact) for fact in evidence["facts"]],
        failures=[_traced_failure(failure) for failure in evidence["failures"]],
        passing=len(evidence["passing"]),
    )


def _traced_failure(event: Event) -> TracedFailure:
    return TracedFailure(
        test=event["id"],
        facts=frozenset(event["facts"]),
        late=frozenset(event["late"]),
        calls=dict(event["calls"]),
        depths=dict(event["depths"]),
        memoised=dict(event["memoised"]),
    )
