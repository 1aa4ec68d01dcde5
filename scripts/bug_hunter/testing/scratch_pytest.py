"""Running pytest in a copy of a project, with the environment of the original."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from bug_hunter.core import processes
from bug_hunter.core.errors import IncompleteError
from bug_hunter.redaction import redact_text
from bug_hunter.testing.junit import read_junit
from bug_hunter.testing.results import TestResult
from bug_hunter.testing.stack_traces import ProjectFiles

_REDIRECT = "bug_hunter_redirect"
_NO_TESTS = 5  # pytest's exit status
_PROBE_SECONDS = 30
_OUTPUT_SHOWN = 600


class SuiteError(IncompleteError):
    """pytest gave no results: it hung, crashed or could not start."""


class SuiteStoppedError(SuiteError):
    """pytest crashed or could not start."""


def project_pytest(root: Path) -> list[str]:
    """The command of the likeliest Python that has pytest: the project's, then the one in use."""
    homes = filter(None, [root / ".venv", root / "venv", os.environ.get("VIRTUAL_ENV")])
    name = "Scripts/python.exe" if os.name == "nt" else "bin/python"
    for python in [*(str(Path(home, name)) for home in homes), "python", "python3", sys.executable]:
        try:
            probe = processes.run([python, "-c", "import pytest"], cwd=root, timeout=_PROBE_SECONDS)
        except OSError:
            continue
        if probe.status == 0:
            return [python, "-m", "pytest"]
    raise SuiteError(
        "no Python with pytest was found",
        remedy="Activate the project's environment, or set test_command in bug-hunter.yaml.",
    )


def run_pytest(
    command: Sequence[str],
    copy: Path,
    original: Path,
    files: ProjectFiles,
    *,
    timeout: float,
    env: Mapping[str, str] = os.environ,
) -> dict[str, TestResult]:
    """The results by test id. The tests import the code in `copy`, wherever it is installed."""
    with TemporaryDirectory(prefix="bug-hunter-") as folder:
        report = Path(folder, "report.xml")
        plugin = Path(__file__).with_name("redirect_plugin.py").read_bytes()
        Path(folder, f"{_REDIRECT}.py").write_bytes(plugin)
        ours = {
            "BUG_HUNTER_ORIGINAL": str(original),
            "BUG_HUNTER_COPY": str(copy),
            "PYTHONDONTWRITEBYTECODE": "1",  # a file may change twice within its time stamp
            "PYTHONPATH": os.pathsep.join(filter(None, [env.get("PYTHONPATH"), folder])),
        }
        options = ["-p", _REDIRECT, f"--junitxml={report}", f"--rootdir={copy}", "--junit-prefix="]
        options += ["--continue-on-collection-errors", "--maxfail=0"]
        done = processes.run([*command, *options], cwd=copy, timeout=timeout, env={**env, **ours})
        if done.status is None:
            raise SuiteError(f"the tests did not end within {timeout:.0f} s")
        if done.status not in (0, 1, _NO_TESTS) or not report.exists():
            output = redact_text(done.stdout + done.stderr).strip()[-_OUTPUT_SHOWN:]
            raise SuiteStoppedError(f"pytest stopped with status {done.status}: {output}")
        return {result.id: result for result in read_junit([report], files).results}
