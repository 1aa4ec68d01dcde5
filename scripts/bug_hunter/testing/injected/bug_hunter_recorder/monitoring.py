"""Which functions each test enters, at almost no cost, through `sys.monitoring` (3.12+)."""

from __future__ import annotations

import inspect
import sys
from typing import TYPE_CHECKING, Any

from .project_code import ProjectCode, inner_line

if TYPE_CHECKING:
    from types import CodeType

# The ids that Python does not reserve for a debugger, coverage, a profiler or an optimiser.
_FINDER, _WATCHER = 3, 4
# Watching may add this share to the tests' time, at about this cost for each function of a test.
SHARE, SECONDS_PER_FUNCTION = 0.02, 2e-6
FREE_SECONDS = 0.002
NOMINAL_SECONDS = 0.003  # what a test counts as where the clock must not matter


class FunctionMonitor:
    """Uses two tools: one sees each function once, the other the project's once per test.

    `restart_events` would be simpler, but it re-enables events for pytest and other tools.
    """

    def __init__(self, project: ProjectCode, monitoring: Any) -> None:
        self._project = project
        self._monitoring = monitoring
        self._start = monitoring.events.PY_START
        self._places: dict[int, tuple[CodeType, str, int]] = {}
        self._fired: list[int] = []
        self._credit = FREE_SECONDS
        self._is_watching = True
        for tool, callback in ((_FINDER, self._find), (_WATCHER, self._watch)):
            monitoring.use_tool_id(tool, "bug-hunter")
            monitoring.register_callback(tool, self._start, callback)
        monitoring.set_events(_FINDER, self._start)

    @classmethod
    def start(cls, project: ProjectCode) -> FunctionMonitor | None:
        """None on an older Python, or if another tool has the ids."""
        monitoring = getattr(sys, "monitoring", None)
        if monitoring is None or monitoring.get_tool(_FINDER) or monitoring.get_tool(_WATCHER):
            return None
        return cls(project, monitoring)

    def _find(self, code: CodeType, _offset: int) -> object:
        file = self._project.source_of(code)
        if file and code.co_flags & inspect.CO_OPTIMIZED and id(code) not in self._places:
            self._places[id(code)] = (code, file, inner_line(code))
            self._fired.append(id(code))
        return self._monitoring.DISABLE

    def _watch(self, code: CodeType, _offset: int) -> object:
        self._fired.append(id(code))
        return self._monitoring.DISABLE

    def take(self, seconds: float | None = None) -> dict[str, list[int]]:
        """A line of each function entered by the test that just took `seconds`.

        Empty if it was not watched: tests so quick that watching all of them would cost more
        than `SHARE` of their time are sampled.
        """
        lines: dict[str, list[int]] = {}
        for key in self._fired if self._is_watching else ():
            _, file, line = self._places[key]
            lines.setdefault(file, []).append(line)
        self._credit += SHARE * (NOMINAL_SECONDS if seconds is None else seconds)
        self._is_watching = self._credit > 0
        if self._is_watching:
            fired, self._fired = self._fired, []
            self._credit -= SECONDS_PER_FUNCTION * len(fired)
            for key in fired:
                self._monitoring.set_local_events(_WATCHER, self._places[key][0], 0)
                self._monitoring.set_local_events(_WATCHER, self._places[key][0], self._start)
        return lines

    def stop(self) -> None:
        self._monitoring.set_events(_FINDER, 0)
        for code, _, _ in self._places.values():
            self._monitoring.set_local_events(_WATCHER, code, 0)
        for tool in (_FINDER, _WATCHER):
            self._monitoring.register_callback(tool, self._start, None)
            self._monitoring.free_tool_id(tool)
