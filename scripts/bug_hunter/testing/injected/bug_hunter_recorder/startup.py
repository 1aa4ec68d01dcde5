"""The plugin that `bug-hunter scan` names in PYTEST_PLUGINS. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from . import reporting
from .channel import Writer
from .project_code import ProjectCode
from .settings import PLUGIN_NAME, VARIABLE, withdraw

if TYPE_CHECKING:
    from .channel import Event
    from .reporting import Wrapper


class RecordedProcess:
    """The recorder's state in one pytest process."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.project = ProjectCode(Path(settings["root"]))
        self.environment = dict(os.environ)
        self.search_path = list(sys.path)
        self.results: list[Event] = []
        self._started = time.perf_counter() - time.process_time()  # Start-up counts too.
        self._status: int | None = None
        self._writer: Writer | None = None

    def send(self, event: Event) -> None:
        if self._writer is None:
            self._writer = Writer(Path(self.settings["folder"]), self.settings["key"])
        is_test = event["kind"] == "result" and event.get("cause") != "load"
        self._writer.send(event, wait=is_test and event["outcome"] != "failed")
        if is_test:
            self.results.append(event)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Wrapper:
        outcome = yield
        error = outcome.excinfo and outcome.excinfo[1]
        if type(error).__name__ == "ConftestImportFailure":
            file = self.project.relative(str(error.path))
            result = {"id": file or str(error.path), "file": file, "outcome": "failed"}
            details = reporting.failure(self.project, error)
            self.send({"kind": "result", "cause": "load", **result, **details})
            self.send({"kind": "finished", "status": int(pytest.ExitCode.TESTS_FAILED)})

    def pytest_sessionstart(self, session: Any) -> None:
        is_worker = hasattr(session.config, "workerinput")
        if not is_worker:
            self.send({"kind": "started"})
        reporting.install(
            session.config, self.project, None if is_worker else self.send, timed=False
        )
        # A pytest that a test starts is not ours to record. xdist's controller runs no test,
        # and needs the variables for its workers.
        if not session.config.pluginmanager.has_plugin("dsession"):
            withdraw(os.environ)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        self._status = exitstatus

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self, config: Any) -> None:
        if self._writer is None:
            return
        self._writer.close()
        debugging = config.getoption("usepdb", False) or config.getoption("trace", False)
        failed = any(result["outcome"] == "failed" for result in self.results)
        wanted = self.settings.get("seconds") != 0 and not debugging
        if failed and wanted and self._status == pytest.ExitCode.TESTS_FAILED:
            from .second_run import launch_pytest

            launch_pytest(self, config, suite_seconds=time.perf_counter() - self._started)


def pytest_addoption(pluginmanager: Any) -> None:
    """The earliest hook, which comes before any conftest is imported."""
    if VARIABLE in os.environ:
        pluginmanager.register(RecordedProcess(json.loads(os.environ[VARIABLE])), PLUGIN_NAME)
