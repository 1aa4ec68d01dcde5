"""After a failure: a second process that gathers evidence on its cause.

The user's own run is over by then, so tracing cannot change its outcome, its coverage or its
debugger. A new process also starts with empty caches, which shows memoised functions.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..settings import FOLDER, withdraw

if TYPE_CHECKING:
    from ..channel import Event
    from ..startup import RecordedProcess

ANNOUNCEMENT = "bug-hunter: running some tests again, to trace the failures"
# Work is limited by `Budget`. The clock only ends a second run that hangs.
_GRACE_SECONDS, _SLOWEST = 30, 10
_BOOTSTRAP = f"""\
import json, sys
plan = json.load(sys.stdin)
sys.path[:] = [*plan["search_path"], {FOLDER!r}]
from bug_hunter_recorder.second_run.pytest_session import main
main(plan)
"""
# These would make the second run add to the first one's coverage data.
_COVERAGE_VARIABLES = ("COV_CORE_", "COVERAGE_PROCESS_")


def hang_limit(suite_seconds: float) -> float:
    return _GRACE_SECONDS + _SLOWEST * suite_seconds


def launch_pytest(scan: RecordedProcess, config: Any, suite_seconds: float) -> None:
    plan = {
        **scan.settings,
        "search_path": scan.search_path,
        "arguments": _arguments(config),
        "was_parallel": config.pluginmanager.has_plugin("dsession"),
    }
    environment = dict(scan.environment)
    withdraw(environment)
    folder = config.invocation_params.dir
    launch(["-c", _BOOTSTRAP], folder, environment, plan, scan.results, suite_seconds)


def launch(
    arguments: list[str],
    folder: Path,
    environment: dict[str, str],
    plan: dict[str, Any],
    results: list[Event],
    suite_seconds: float,
) -> None:
    """Start this Python with `arguments`, and give it the plan on standard input."""
    kept = {k: v for k, v in environment.items() if not k.startswith(_COVERAGE_VARIABLES)}
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    print(ANNOUNCEMENT, file=sys.stderr)
    try:
        process = subprocess.Popen(
            [sys.executable, *flags, *arguments],
            cwd=folder,
            env={"PYTHONHASHSEED": "0", **kept},  # The order of a set can change the work.
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        print(f"bug-hunter: the second run could not start: {error}", file=sys.stderr)
        return
    text = json.dumps({**plan, "results": [_summary(result) for result in results]})
    _supervise(process, text.encode(), hang_limit(suite_seconds + plan.get("seconds", 0)))


def _summary(result: Event) -> list[Any]:
    """The runner's key for a test, then the fields of `selection.Test`."""
    frame: list[Any] = next(iter(result.get("frames", ())), [])
    return [result.get("nodeid", result["id"]), result["id"], result["outcome"], frame]


def _arguments(config: Any) -> list[str]:
    arguments = [str(argument) for argument in config.invocation_params.args]
    # pytest-cov erases its data before any hook of ours could stop it.
    return ["--no-cov", *arguments] if hasattr(config.option, "no_cov") else arguments


def _supervise(process: subprocess.Popen[bytes], plan: bytes, seconds: float) -> None:
    try:
        process.communicate(plan, timeout=seconds)
        if process.returncode:
            print("bug-hunter: the second run ended early", file=sys.stderr)
    except subprocess.TimeoutExpired:
        print("bug-hunter: the second run hung, and was stopped", file=sys.stderr)
    finally:
        if hasattr(os, "killpg"):  # With whatever its tests left running.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
