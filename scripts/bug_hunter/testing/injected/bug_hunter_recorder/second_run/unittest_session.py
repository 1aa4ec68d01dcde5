"""The second run of a unittest program. It loads its tests as before, and we run some of them."""

from __future__ import annotations

import copy
import functools
import json
import sys
import threading
import unittest
from typing import TYPE_CHECKING, Any

from ..unittest_hook import identify
from .evidence import gather
from .tracing import Attempt

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..project_code import ProjectCode
    from .tracing import Tracer


@functools.lru_cache(maxsize=None)
def _plan() -> Any:
    return json.load(sys.stdin)


def trace_suite(suite: Any, number: int, project: ProjectCode) -> Any:
    """Ends the program, if this is the suite that had failures."""
    if number == _plan()["suite"]:
        items = {identify(test, project)["id"]: test for test in _tests_in(suite)}
        gather(_plan(), items, _Rerunner(project), project)
        sys.exit(0)  # Django still removes its databases, and no runner rewrites its report.


def _tests_in(suite: Any) -> Iterator[Any]:
    for test in getattr(suite, "subsuites", suite):  # Django's parallel suite has subsuites.
        yield from _tests_in(test) if isinstance(test, unittest.BaseTestSuite) else [test]


class _Rerunner(unittest.TestResult):
    """Runs one test at a time. unittest keeps the state of shared fixtures on the result."""

    overhead = 60

    def __init__(self, project: ProjectCode) -> None:
        super().__init__()
        self._project = project
        self._attempt = Attempt()
        self.failfast = True  # A test ends with its first failing subtest.

    def run(self, item: Any, tracer: Tracer | None = None) -> Attempt:
        self._attempt, self._testRunEntered = Attempt(), True
        suite, start, start_threads = unittest.TestSuite(), sys.settrace, threading.settrace
        suite.addTest(copy.copy(item))
        start_threads(tracer)
        start(tracer)
        try:
            suite.run(self)
        finally:
            start(None)
            start_threads(None)
        return self._attempt

    def tear_down(self) -> None:
        self._attempt, self._testRunEntered = Attempt(), False
        unittest.TestSuite().run(self)
        self._previousTestClass = None

    def addSuccess(self, test: Any) -> None:
        self._attempt.passed = not self._attempt.failed

    def addError(self, test: Any, err: Any) -> None:
        self._attempt.fail(err[1], self._project)

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err is not None:
            self.addError(test, err)
