"""The work of a second run, for any Python runner: trace the failing tests, then passing ones."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ..channel import Writer
from . import selection
from .budget import Budget
from .tracing import FailureTrace, Functions, PassingCounts

if TYPE_CHECKING:
    from ..project_code import ProjectCode
    from .selection import Test
    from .tracing import Attempt, Tracer

# The share of the budget by which each part ends.
FAILING_SHARE, REPLAY_SHARE = 0.3, 0.6


class Rerunner(Protocol):
    overhead: int  # its own work for one test, in the units of `Budget`

    def run(self, item: Any, tracer: Tracer | None = None) -> Attempt: ...

    def tear_down(self) -> None: ...


def gather(
    plan: dict[str, Any], items: dict[str, Any], runner: Rerunner, project: ProjectCode
) -> None:
    """`items` has the runner's own object for each test, by the key in the plan's results."""
    first = {key: rest for key, *rest in plan["results"]}
    order = items if plan.get("was_parallel") else first
    tests = [selection.Test(items[k], *first[k]) for k in order if k in items and k in first]
    writer = Writer(Path(plan["folder"]), plan["key"])
    budget = Budget(len(tests), runner.overhead, plan.get("seconds"))
    _Gathering(tests, runner, Functions(project), budget, writer).run()
    writer.close()


class _Gathering:
    def __init__(
        self,
        tests: list[Test],
        runner: Rerunner,
        functions: Functions,
        budget: Budget,
        writer: Writer,
    ) -> None:
        self._tests, self._runner, self._functions = tests, runner, functions
        self._budget, self._writer = budget, writer

    def run(self) -> None:
        failures = self._trace_failing()
        counts = PassingCounts(self._functions, failures)
        for test in selection.passing(self._tests) if failures else ():
            if not self._budget.allows():
                break
            attempt = self._runner.run(test.item, counts.begin())
            self._budget.charge(test.id, *counts.work())
            counts.end(test, passed=attempt.passed)
        self._writer.send(counts.event())
        self._runner.tear_down()

    def _trace_failing(self) -> list[FailureTrace]:
        failures: list[FailureTrace] = []
        unreproduced: dict[str, bool] = {}  # whether each passed alone
        for test in selection.failing(self._tests):
            if failures and not self._budget.allows(FAILING_SHARE):
                break
            trace = self._observe(test)
            if trace.fails_as_before:
                failures.append(trace)
                self._find_memoised(trace)
            else:
                unreproduced[test.id] = trace.attempt.passed
        self._runner.tear_down()
        return failures + self._replay(unreproduced, REPLAY_SHARE if failures else 1.0)

    def _observe(self, test: Test) -> FailureTrace:
        trace = FailureTrace(test, self._functions)
        trace.conclude(self._runner.run(test.item, trace.tracer))
        self._budget.charge(test.id, *trace.work())
        return trace

    def _find_memoised(self, trace: FailureTrace) -> None:
        """A function that a test enters the first time, but not the second, is memoised."""
        if trace.has_new_facts and trace.complete and self._budget.allows(FAILING_SHARE):
            again = self._observe(trace.test)
            if again.attempt.place == trace.attempt.place and again.complete:
                trace.compare_with_repeat(again)

    def _replay(self, unreproduced: dict[str, bool], share: float) -> list[FailureTrace]:
        """Rerun the suite in order for failures that did not recur alone. A pass means flaky."""
        waiting, failures = set(unreproduced), []
        for test in self._tests:
            if not waiting or not self._budget.allows(share):
                break
            if test.id not in waiting:
                self._runner.run(test.item)
                self._budget.charge_untraced()
                continue
            waiting.remove(test.id)
            trace = self._observe(test)
            if trace.attempt.failed:
                failures.append(trace)
            if unreproduced[test.id]:
                verdict = "flaky" if trace.attempt.passed else "order-dependent"
                self._writer.send({"kind": "verdict", "id": test.id, "verdict": verdict})
        self._runner.tear_down()
        return failures
