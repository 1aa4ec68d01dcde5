"""The pytest plugins that turn a session into events. They observe, and change nothing."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import pytest

from .monitoring import FunctionMonitor
from .project_code import ProjectCode, describe, surroundings

if TYPE_CHECKING:
    from collections.abc import Callable, Generator

    from .channel import Event

    Wrapper = Generator[None, Any, None]

OBSERVER_NAME = "bug-hunter-observer"
# Details are attached to pytest's reports, which xdist sends from its workers to the controller.
_DETAILS = "bug_hunter"
_SEVERITY = {"passed": 0, "skipped": 1, "failed": 2}


def install(
    config: Any, project: ProjectCode, send: Callable[[Event], None] | None, *, timed: bool = True
) -> None:
    """Observe tests here, and report them unless this is an xdist worker (`send` is None).

    Without `timed`, nothing that is recorded depends on how long the tests took.
    """
    config.pluginmanager.register(Observer(project, timed), OBSERVER_NAME)
    if send is not None:
        config.pluginmanager.register(Reporter(config, project, send))


def failure(project: ProjectCode, error: BaseException) -> Event:
    # pytest wraps the error of a file that it cannot import in one of its own.
    if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
        error = error.__cause__ or error
    return {"message": describe(error), "frames": project.frames(error)}


class Observer:
    """Runs where the tests run, and adds what only that process knows to each report."""

    def __init__(self, project: ProjectCode, timed: bool) -> None:
        self._project, self._timed = project, timed
        self._monitor: FunctionMonitor | None = None
        self._calls: dict[str, Any] = {}  # by phase: some plugins log all three at the end
        self._seconds = 0.0

    def pytest_collection_finish(self) -> None:
        for folder in sys.path:
            self._project.add_alias(str(folder))
        self._monitor = self._monitor or FunctionMonitor.start(self._project)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Wrapper:
        outcome = yield
        report = None if outcome.excinfo else outcome.get_result()
        if report is not None and report.failed:
            excinfo = getattr(getattr(report, "call", None), "excinfo", None)
            setattr(report, _DETAILS, failure(self._project, excinfo.value) if excinfo else {})

    # Two plain hooks cost less than one wrapper.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> None:
        self._calls[call.when] = call

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        call = self._calls.pop(report.when, None)
        if call is None:  # The report comes from an xdist worker.
            return
        if call.excinfo and report.outcome != "skipped":
            setattr(report, _DETAILS, failure(self._project, call.excinfo.value))
        if self._monitor:
            self._seconds += report.duration
            if report.when == "teardown":
                lines, self._seconds = (
                    self._monitor.take(self._seconds if self._timed else None),
                    0.0,
                )
                setattr(report, _DETAILS, {**getattr(report, _DETAILS, {}), "lines": lines})

    def pytest_unconfigure(self) -> None:
        if self._monitor:
            self._monitor.stop()


class Reporter:
    """Sends one event for each test, however many phases, subtests and attempts it had."""

    def __init__(self, config: Any, project: ProjectCode, send: Callable[[Event], None]) -> None:
        self._rootdir = str(config.rootdir)
        self._project = project
        self._send = send
        self._open: dict[str, Event] = {}
        self._files: dict[str, str] = {}

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        result = self._open[nodeid] = self._new_result(nodeid)
        self._send({"kind": "running", "id": result["id"], "file": result["file"]})

    def pytest_runtest_logreport(self, report: Any) -> None:
        result = self._open.get(report.nodeid)
        if result is None:
            result = self._open[report.nodeid] = self._new_result(report.nodeid)
        self._add(result, report)
        if report.when not in ("setup", "call"):  # Teardown, or xdist's report of a dead worker.
            self._send(self._open.pop(report.nodeid))

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            result = self._new_result(report.nodeid)
            self._add(result, report)
            self._send({**result, "cause": "load"})

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        for result in self._open.values():
            if result["outcome"] == "failed":
                self._send(result)
        self._send({"kind": "finished", "status": int(exitstatus), **surroundings(self._project)})

    def _identity(self, nodeid: str) -> Event:
        path, separator, rest = nodeid.partition("::")
        file = self._files.get(path)
        if file is None:
            # pytest's ids start at its rootdir, which depends on the arguments. Ours must not.
            full = (self._project.root / self._rootdir / path).resolve()
            file = self._files[path] = self._project.relative(str(full))
        return {"id": f"{file or path or '.'}{separator}{rest}", "file": file}

    def _new_result(self, nodeid: str) -> Event:
        start = {"kind": "result", "nodeid": nodeid, "outcome": "passed"}
        return {**start, **self._identity(nodeid)}

    def _add(self, result: Event, report: Any) -> None:
        details = getattr(report, _DETAILS, {})
        if details.get("lines"):
            result["lines"] = details["lines"]
        if report.outcome == "rerun":  # pytest-rerunfailures will try again.
            self._send({"kind": "retried", "id": result["id"], **details})
        elif _SEVERITY.get(report.outcome, 0) > _SEVERITY[result["outcome"]]:
            result["outcome"] = report.outcome
            if report.failed:
                result.update({"message": str(report.longrepr), **details})
                result.update(output=_output(report), cause=_cause(report, result["message"]))


def _output(report: Any) -> str:
    return "\n".join([str(report.longrepr), *(f"{name}\n{text}" for name, text in report.sections)])


def _cause(report: Any, message: str) -> str:
    if message.startswith(("Failed: Timeout >", "Failed: Timeout (>")):  # pytest-timeout
        return "hang"
    return "setup" if getattr(report, "when", "") in ("setup", "teardown") else "test"
