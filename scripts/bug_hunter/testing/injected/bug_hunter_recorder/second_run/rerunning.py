"""Running one collected test any number of times, with its fixtures and without reports."""

from __future__ import annotations

import sys
import threading
from typing import TYPE_CHECKING, Any

import pytest
from _pytest.runner import CallInfo, runtestprotocol

from .tracing import Attempt

if TYPE_CHECKING:
    from ..project_code import ProjectCode
    from ..reporting import Wrapper
    from .tracing import Tracer


class _NextTest:
    """Stands for the next test, so that pytest keeps the fixtures of this module and session."""

    def __init__(self, item: Any) -> None:
        self._parent = item.parent

    def listchain(self) -> Any:
        return self._parent.listchain()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._parent, name)


class Rerunner:
    overhead = 400

    def __init__(self, project: ProjectCode) -> None:
        self._project = project
        self._attempt = Attempt()
        self._tracer: Tracer | None = None
        self._last: Any = None

    def run(self, item: Any, tracer: Tracer | None = None) -> Attempt:
        self._release(_NextTest(item))
        self._attempt, self._tracer, self._last = Attempt(), tracer, item
        # Formatting a traceback takes longer than most tests.
        item.repr_failure = item._repr_failure_py = lambda *_, **__: "failed"
        item.ihook.pytest_runtest_protocol(item=item, nextitem=_NextTest(item))
        item._report_sections.clear()
        if getattr(item, "cls", None) is not None:  # Each run gets a new instance of the class.
            item.__dict__.pop("_instance", None)
            item._obj = None
        return self._attempt

    def tear_down(self) -> None:
        self._release(None)
        self._last = None

    def _release(self, following: _NextTest | None) -> None:
        """Tear down the fixtures that the next test does not share."""
        last = self._last
        if last is None or (following and following.listchain() == last.parent.listchain()):
            return
        state = last.session._setupstate
        before_7 = not hasattr(pytest, "version_tuple")
        arguments = (last, following) if before_7 else (following,)
        # The first run has already reported any error of a teardown.
        CallInfo.from_call(lambda: state.teardown_exact(*arguments), "teardown")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool:
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        self._attempt.passed = not self._attempt.failed and all(r.passed for r in reports)
        return True

    def _traced(self) -> Wrapper:
        if self._tracer is None:
            yield
            return
        start, start_threads = sys.settrace, threading.settrace
        start_threads(self._tracer)
        start(self._tracer)
        yield
        start(None)
        start_threads(None)

    # Only fixtures and the test itself are traced: tracing pytest would cost more than both.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self) -> Wrapper:
        if sys.gettrace() is None:
            yield from self._traced()
        else:
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        yield from self._traced()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        outcome = yield
        if outcome.get_result().failed:
            self._attempt.fail(call.excinfo and call.excinfo.value, self._project)
