"""Wall time and peak memory of a whole command."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

_MOST_RUNS = 15
_SECONDS_A_CASE = 10.0
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


def run_once(command: Sequence[str], folder: Path) -> Cost:
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command} exited with {process.returncode}:\n{log.read()[-2000:].decode()}")
    return Cost(seconds, usage.ru_maxrss * _RSS_UNIT / 1e6)


def measure(command: Sequence[str], folder: Path) -> Cost:
    """The median of the runs that fit in ten seconds, after one run that warms the caches."""
    warm_up = run_once(command, folder)
    runs = min(_MOST_RUNS, int(_SECONDS_A_CASE / warm_up.seconds))
    costs = [run_once(command, folder) for _ in range(runs)] or [warm_up]
    return Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))
