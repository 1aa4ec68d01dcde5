"""After a failure: a second pytest process that gathers evidence on its cause.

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
    from ..startup import RecordedProcess

# The second run's time, as a multiple of the suite's. With the suite and the ranking: under 3.
BUDGET = 1.4
# Time for the smallest suites, and for fixtures to be torn down, before the process is killed.
GRACE_SECONDS = 3.0
_BOOTSTRAP = f"""\
import json, sys
plan = json.load(sys.stdin)
sys.path[:] = [*plan["search_path"], {FOLDER!r}]
from bug_hunter_recorder.second_run.session import main
main(plan)
"""
# These would make the second run add to the first one's coverage data.
_COVERAGE_VARIABLES = ("COV_CORE_", "COVERAGE_PROCESS_")


def launch(scan: RecordedProcess, config: Any, suite_seconds: float) -> None:
    scratch = Path(scan.settings["folder"]) / str(os.getpid())
    plan = {
        **scan.settings,
        "scratch": str(scratch),
        "search_path": scan.search_path,
        "arguments": _arguments(config),
        "results": [_summary(result) for result in scan.results],
        "rootdir": str(config.rootdir),
        "seconds": scan.settings.get("seconds", BUDGET * suite_seconds),
    }
    environment = {
        k: v for k, v in scan.environment.items() if not k.startswith(_COVERAGE_VARIABLES)
    }
    withdraw(environment)
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    print("bug-hunter: running some tests again, to trace the failures", file=sys.stderr)
    try:
        scratch.mkdir()
        process = subprocess.Popen(
            [sys.executable, *flags, "-c", _BOOTSTRAP],
            cwd=config.invocation_params.dir,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        print(f"bug-hunter: the second run could not start: {error}", file=sys.stderr)
        return
    _supervise(process, json.dumps(plan).encode(), 1.25 * plan["seconds"] + GRACE_SECONDS)


def _summary(result: dict[str, Any]) -> dict[str, Any]:
    kept = {key: result[key] for key in ("id", "nodeid", "outcome", "seconds")}
    return {**kept, "frame": next(iter(result.get("frames", ())), [])}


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
        print("bug-hunter: the second run was stopped at its time limit", file=sys.stderr)
    finally:
        if hasattr(os, "killpg"):  # With whatever its tests left running.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
