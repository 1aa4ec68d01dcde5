"""pytest, run in a copy of a project with the Python of the original."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bug_hunter.core import processes
from bug_hunter.testing.injected.bug_hunter_recorder.settings import FOLDER as PLUGINS_FOLDER
from bug_hunter.testing.junit import read_junit
from bug_hunter.testing.results import TestResult
from bug_hunter.testing.runners.protocol import FILES, REPORT, Invocation, Runner, SuiteError

_COMMAND = re.compile(r"(?!\w+=)[^|&;<>$`]*\bpytest\b[^|&;<>$`]*")  # with no need of a shell
_OPTIONS = (
    *("-p", "bug_hunter_redirect"),
    *(f"--junitxml={REPORT}", "--junit-prefix="),
    *("--continue-on-collection-errors", "--maxfail=0"),
)
_COMPLETED = (0, 1, 5)  # pytest's exit statuses: all passed, some failed, no tests
_PROBE_SECONDS = 30


class Pytest(Runner):
    family = "python"
    default_command = "python -m pytest"  # stands for whichever Python has pytest

    def recognises(self, command: str) -> bool:
        return _COMMAND.fullmatch(command) is not None

    def detect(self, folder: Path, path: str) -> str | None:
        return "."

    def command(self, configured: str, root: Path) -> processes.Command:
        if configured in ("", self.default_command):
            return [_python_with_pytest(root), "-m", "pytest"]
        return super().command(configured, root)

    def run(self, call: Invocation) -> Iterable[TestResult]:
        env = call.recorder.inject(call.env) if call.recorder else dict(call.env)
        env |= {
            "BUG_HUNTER_ORIGINAL": str(call.original_home),
            "BUG_HUNTER_COPY": str(call.home),
            "PYTHONDONTWRITEBYTECODE": "1",  # a file may change twice within its time stamp
            "PYTHONPATH": os.pathsep.join(filter(None, [env.get("PYTHONPATH"), PLUGINS_FOLDER])),
        }
        done = call.execute(FILES, *_OPTIONS, f"--rootdir={call.home}", env=env)
        if done.status not in _COMPLETED or not call.report.exists():
            raise call.stopped(done)
        return read_junit([call.report], call.project_files).results


def _python_with_pytest(root: Path) -> str:
    """The project's Python if it has pytest, else the one in use."""
    homes = filter(None, [root / ".venv", root / "venv", os.environ.get("VIRTUAL_ENV")])
    name = "Scripts/python.exe" if os.name == "nt" else "bin/python"
    for python in [*(str(Path(home, name)) for home in homes), "python", "python3", sys.executable]:
        with suppress(OSError):
            probe = processes.run([python, "-c", "import pytest"], cwd=root, timeout=_PROBE_SECONDS)
            if probe.status == 0:
                return python
    raise SuiteError(
        "no Python with pytest was found",
        remedy="Activate the project's environment, or set test_command in bug-hunter.yaml.",
    )
