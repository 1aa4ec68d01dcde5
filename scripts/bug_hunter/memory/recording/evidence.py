"""Adding what the second run saw to a run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bug_hunter.memory.runs import Call, Lines, TestResult, TestRun
from bug_hunter.memory.traces import Fact, Function, Traces, Witness

Event = Mapping[str, Any]

ORDER_NOTE = "\n(This test passes alone. It fails after the tests that run before it.)"


def with_evidence(run: TestRun, events: Sequence[Event]) -> TestRun:
    verdicts = {event["id"]: event["verdict"] for event in events if event["kind"] == "verdict"}
    run = replace(run, results=[_judged(result, verdicts.get(result.id)) for result in run.results])
    # A command may start pytest more than once. The first second run with a witness is used.
    found = next((e for e in events if e["kind"] == "evidence" and e["witnesses"]), None)
    if found is None:
        return run
    traces = _traces(found)
    entered = {**found["passing"], **{w.test: w.calls for w in traces.witnesses}}
    results = [
        replace(result, lines=_lines(traces, entered[result.id]))
        if result.id in entered and not result.lines
        else result
        for result in run.results
    ]
    functions = traces.functions
    edges = {
        Call(functions[caller].file, line, functions[callee].file, functions[callee].line)
        for witness in found["witnesses"]
        for caller, line, callee in witness["edges"]
    }
    return replace(run, results=results, edges=edges, traces=traces)


def _judged(result: TestResult, verdict: str | None) -> TestResult:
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
        witnesses=[_witness(witness) for witness in evidence["witnesses"]],
        passing=len(evidence["passing"]),
    )


def _witness(event: Event) -> Witness:
    return Witness(
        test=event["id"],
        facts=frozenset(event["facts"]),
        late=frozenset(event["late"]),
        calls=dict(event["calls"]),
        depths=dict(event["depths"]),
        memoised=dict(event["memoised"]),
    )
