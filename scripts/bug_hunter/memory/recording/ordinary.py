"""Recording one ordinary pytest session. Nothing here may change how that session ends."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import pytest

from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.state import state_path
from bug_hunter.memory.recording import spool
from bug_hunter.memory.store import FAILING_MARKER
from bug_hunter.testing.injected.bug_hunter_recorder import reporting
from bug_hunter.testing.injected.bug_hunter_recorder.project_code import ProjectCode
from bug_hunter.testing.recorded_run import Event, assemble
from bug_hunter.testing.results import TestRun

# Names the project that is being recorded, so that a pytest started by its tests is left out.
RECORDING_VARIABLE = "BUG_HUNTER_RECORDING"
INTAKE_SECONDS = 60
# Green runs wait in the spool. Past this many they are stored, so that it stays small.
MAX_WAITING = 20
_LOADED = "bug_hunter_loaded"


def start_recording(config: pytest.Config, root: Path) -> None:
    is_worker = hasattr(config, "workerinput")
    try:
        is_nested = not is_worker and os.environ.get(RECORDING_VARIABLE) == str(root)
        if is_nested or not spool.is_opted_in(root):
            return
    except BugHunterError as error:
        _warn(error)
        return
    if is_worker:
        reporting.install(config, ProjectCode(root), None)
        config.pluginmanager.register(_Worker(root))
    else:
        recording = _Recording(root)
        reporting.install(config, recording.project, recording.events.append)
        config.pluginmanager.register(recording)
        os.environ[RECORDING_VARIABLE] = str(root)


class _Worker:
    def __init__(self, root: Path) -> None:
        self._project = ProjectCode(root)

    def pytest_sessionfinish(self, session: Any) -> None:
        session.config.workeroutput[_LOADED] = self._project.loaded()


class _Recording:
    def __init__(self, root: Path) -> None:
        self.project = ProjectCode(root)
        self.events: list[Event] = [{"kind": "started"}]
        self._root = root
        self._started = time.time()
        self._loaded_by_workers: list[str] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        self._loaded_by_workers += getattr(node, "workeroutput", {}).get(_LOADED, [])

    def pytest_unconfigure(self) -> None:
        os.environ.pop(RECORDING_VARIABLE, None)
        run = assemble([self.events], self._started, self.events[-1].get("status", 0))
        if not run.results:
            return
        try:
            spool.deposit(self._root, run, self.project.loaded() + self._loaded_by_workers)
            self._store_if_urgent(run)
        except (BugHunterError, OSError, subprocess.TimeoutExpired) as error:
            _warn(error)

    def _store_if_urgent(self, run: TestRun) -> None:
        """A failure or a fix is tied to functions only if it is stored before the next edit."""
        was_failing = (state_path(self._root) / FAILING_MARKER).exists()
        if run.failures or was_failing or len(spool.waiting(self._root)) > MAX_WAITING:
            # Another process, because this one may have a project's own `msgspec` in it.
            command = [
                sys.executable,
                "-P",
                "-m",
                "bug_hunter",
                "status",
                "--repo",
                str(self._root),
            ]
            done = subprocess.run(command, capture_output=True, timeout=INTAKE_SECONDS, check=False)
            if done.returncode:
                _warn("it is waiting in the spool; `bug-hunter status` says why")


def _warn(reason: object) -> None:
    print(f"bug-hunter: this run is not in the memory: {reason}", file=sys.stderr)
