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
from ..project import Project
from . import selection
from .clock import clock
from .contrast import Contrast
from .functions import Functions
from .runner import Runner
from .witness import Witness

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
    sys.exit(1)  # A complete second run leaves through `_leave`.


class SecondRun:
    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self._deadline: float = clock() - time.process_time() + plan["seconds"]
        self._project = Project(Path(plan["root"]))
        self._scratch = Path(plan["scratch"]).resolve()
        self._writer = Writer(Path(plan["folder"]), plan["key"])
        self._runner = Runner(self._project)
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
        self._investigate(tests)
        _leave(session.config)

    def _investigate(self, tests: list[selection.Test]) -> None:
        functions = Functions(self._project)
        witnesses = self._trace_failing(tests, functions)
        contrast = Contrast(functions, witnesses)
        if witnesses:
            self._trace_passing(tests, contrast, self._deadline)
        self._writer.send(contrast.event())

    def _share(self, share: float) -> float:
        return clock() + share * (self._deadline - clock())

    def _trace_failing(self, tests: list[selection.Test], functions: Functions) -> list[Witness]:
        until = self._share(FAILING_SHARE)
        witnesses: list[Witness] = []
        elusive: dict[str, bool] = {}  # with whether each passed alone
        for test in selection.failing(tests):
            if witnesses and clock() + 2 * test.seconds > until:
                continue
            witness = self._observe(test, functions)
            if witness.fails_as_before:
                witnesses.append(witness)
                self._find_memoised(witness, functions, until)
            else:
                elusive[test.id] = witness.attempt.passed
        self._runner.tear_down()
        return witnesses + self._replay(tests, elusive, functions, 0.4 if witnesses else 0.9)

    def _observe(self, test: selection.Test, functions: Functions) -> Witness:
        witness = Witness(test, functions, self._share(0.5))
        witness.conclude(self._runner.run(test.item, witness.trace))
        return witness

    def _find_memoised(self, witness: Witness, functions: Functions, until: float) -> None:
        """What a test runs the first time but not the second is run once for all tests."""
        if witness.met_new_code and clock() + witness.test.seconds < until:
            again = self._observe(witness.test, functions)
            if again.attempt.place == witness.attempt.place and again.complete:
                witness.compare_with_repeat(again)

    def _replay(
        self,
        tests: list[selection.Test],
        elusive: dict[str, bool],
        functions: Functions,
        share: float,
    ) -> list[Witness]:
        """Run tests that end otherwise alone in their first order. If they pass again: flaky."""
        waiting, witnesses, until = set(elusive), [], self._share(share)
        for test in tests:
            if not waiting or clock() + test.seconds > until:
                break
            if test.id not in waiting:
                self._runner.run(test.item)
                continue
            waiting.remove(test.id)
            witness = self._observe(test, functions)
            if witness.attempt.failed:
                witnesses.append(witness)
            if elusive[test.id]:
                verdict = "flaky" if witness.attempt.passed else "order-dependent"
                self._writer.send({"kind": "verdict", "id": test.id, "verdict": verdict})
        self._runner.tear_down()
        return witnesses

    def _trace_passing(self, tests: list[selection.Test], contrast: Contrast, until: float) -> None:
        for test in selection.passing(tests):
            if clock() + 4 * test.seconds < until:
                attempt = self._runner.run(test.item, contrast.begin(until))
                contrast.end(test, passed=attempt.passed)
        self._runner.tear_down()


def _leave(config: Any) -> None:
    """Clean up, but skip `pytest_sessionfinish`, where plugins would overwrite their reports."""
    gc.freeze()
    config._ensure_unconfigure()
    atexit._run_exitfuncs()
    os._exit(0)
