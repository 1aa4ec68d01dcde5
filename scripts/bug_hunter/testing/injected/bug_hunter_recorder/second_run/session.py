"""The second run: trace the failing tests, then passing ones."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ..channel import Writer
from ..project_code import ProjectCode
from . import selection
from .rerunning import Rerunner
from .tracing import FailureTrace, Functions, PassingCounts, clock

if TYPE_CHECKING:
    from ..reporting import Wrapper

FAILING_SHARE = 0.3  # of the time that is left after collection
# Even the quickest suite gets this long after collection.
MIN_SECONDS = 0.3
# Options that would spread the tests, stop for a person, or overwrite the first run's files.
_NEUTRAL: dict[str, Any] = {
    **dict.fromkeys(("xmlpath", "report_log", "htmlpath", "allure_report_dir", "debug")),
    **dict.fromkeys(("lf", "stepwise", "cacheclear", "testmon", "distload", "looponfail"), False),
    **{"numprocesses": 0, "dist": "no", "tx": [], "log_file": os.devnull, "pastebin": None},
}


def main(plan: dict[str, Any]) -> None:
    pytest.main(plan["arguments"], plugins=[SecondRun(plan)])
    sys.exit(1)  # A complete second run leaves through `_exit_quietly`.


class SecondRun:
    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self._deadline: float = clock() - time.process_time() + plan["seconds"]
        self._project = ProjectCode(Path(plan["root"]))
        self._scratch = Path(plan["scratch"]).resolve()
        self._writer = Writer(Path(plan["folder"]), plan["key"])
        self._runner = Rerunner(self._project)
        self._results = {result["nodeid"]: result for result in plan["results"]}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        for name, value in _NEUTRAL.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        config.option.basetemp = str(self._scratch / "pytest")
        config.pluginmanager.register(self._runner)
        if sys.dont_write_bytecode:
            self._rewrite_failing_modules_only(config.pluginmanager.rewrite_hook)
        yield

    def _rewrite_failing_modules_only(self, hook: Any) -> None:
        """With no bytecode cache, rewriting assertions is most of the cost of collection."""
        failing = [r["nodeid"] for r in self._results.values() if r["outcome"] == "failed"]
        names = {Path(nodeid.partition("::")[0]).name for nodeid in failing}
        hook._should_rewrite = lambda _module, file, _state: Path(file).name in names

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        for folder in sys.path:
            self._project.add_alias(str(folder))
        self._deadline = max(self._deadline, clock() + MIN_SECONDS)
        items = {item.nodeid: item for item in session.items}
        tests = [
            selection.Test(items[nodeid], *(result[field] for field in selection.Test._fields[1:]))
            for nodeid, result in self._results.items()
            if nodeid in items
        ]
        self._trace_tests(tests)
        _exit_quietly(session.config)

    def _trace_tests(self, tests: list[selection.Test]) -> None:
        functions = Functions(self._project)
        failures = self._trace_failing(tests, functions)
        counts = PassingCounts(functions, failures)
        if failures:
            self._trace_passing(tests, counts, self._deadline)
        self._writer.send(counts.event())

    def _share(self, share: float) -> float:
        return clock() + share * (self._deadline - clock())

    def _trace_failing(
        self, tests: list[selection.Test], functions: Functions
    ) -> list[FailureTrace]:
        until = self._share(FAILING_SHARE)
        failures: list[FailureTrace] = []
        unreproduced: dict[str, bool] = {}  # whether each passed alone
        for test in selection.failing(tests):
            if failures and clock() + 2 * test.seconds > until:
                continue
            trace = self._observe(test, functions)
            if trace.fails_as_before:
                failures.append(trace)
                self._find_memoised(trace, functions, until)
            else:
                unreproduced[test.id] = trace.attempt.passed
        self._runner.tear_down()
        return failures + self._replay(tests, unreproduced, functions, 0.4 if failures else 0.9)

    def _observe(self, test: selection.Test, functions: Functions) -> FailureTrace:
        trace = FailureTrace(test, functions, self._share(0.5))
        trace.conclude(self._runner.run(test.item, trace.tracer))
        return trace

    def _find_memoised(self, trace: FailureTrace, functions: Functions, until: float) -> None:
        """A function that a test enters the first time, but not the second, is memoised."""
        if trace.has_new_facts and clock() + trace.test.seconds < until:
            again = self._observe(trace.test, functions)
            if again.attempt.place == trace.attempt.place and again.complete:
                trace.compare_with_repeat(again)

    def _replay(
        self,
        tests: list[selection.Test],
        unreproduced: dict[str, bool],
        functions: Functions,
        share: float,
    ) -> list[FailureTrace]:
        """Rerun the suite in order for failures that did not recur alone. A pass means flaky."""
        waiting, failures, until = set(unreproduced), [], self._share(share)
        for test in tests:
            if not waiting or clock() + test.seconds > until:
                break
            if test.id not in waiting:
                self._runner.run(test.item)
                continue
            waiting.remove(test.id)
            trace = self._observe(test, functions)
            if trace.attempt.failed:
                failures.append(trace)
            if unreproduced[test.id]:
                verdict = "flaky" if trace.attempt.passed else "order-dependent"
                self._writer.send({"kind": "verdict", "id": test.id, "verdict": verdict})
        self._runner.tear_down()
        return failures

    def _trace_passing(
        self, tests: list[selection.Test], counts: PassingCounts, until: float
    ) -> None:
        for test in selection.passing(tests):
            if clock() + 4 * test.seconds < until:
                attempt = self._runner.run(test.item, counts.begin(until))
                counts.end(test, passed=attempt.passed)
        self._runner.tear_down()


def _exit_quietly(config: Any) -> None:
    """Clean up, but skip `pytest_sessionfinish`, where plugins would overwrite their reports."""
    gc.freeze()
    config._ensure_unconfigure()
    atexit._run_exitfuncs()
    os._exit(0)
