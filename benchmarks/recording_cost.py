"""What recording costs, against the same test command without it. Run it on a quiet machine.

For a project whose tests pass, this is the cost of recording. For one whose tests fail, it is the
cost of localising. Rounds alternate, so that a drift in the machine's speed falls on all alike.
"""

import argparse
import os
import resource
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from bug_hunter.testing.recording import record


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _timed(action: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), _cpu_seconds()
    action()
    return time.perf_counter() - wall, _cpu_seconds() - cpu


def measure(project: Path, command: list[str], rounds: int, edited: Path | None) -> None:
    def run(words: list[str]) -> None:
        subprocess.run(words, cwd=project, stdout=subprocess.DEVNULL, check=False)

    scan = [sys.executable, "-P", "-m", "bug_hunter", "scan", "--json", "--", *command]
    actions: dict[str, Callable[[], object]] = {
        "plain": lambda: run(command),
        "recorded": lambda: record(project, command),
        "whole scan": lambda: run(scan),
    }

    def after_edit(action: Callable[[], object]) -> tuple[float, float]:
        if edited is None:
            return _timed(action)
        text = (project / edited).read_bytes()
        (project / edited).write_bytes(text + f"\n// {time.time_ns()}\n".encode())
        try:
            return _timed(action)
        finally:
            (project / edited).write_bytes(text)

    # The first round fills the caches.
    times = [[after_edit(action) for action in actions.values()] for _ in range(rounds + 1)][1:]
    for column, name in enumerate(actions):
        seconds = statistics.median(row[column][1] for row in times)
        wall, cpu = (statistics.median(r[column][k] / r[0][k] for r in times) for k in (0, 1))
        print(f"{project.name:24} {name:11} {seconds:6.2f} CPU s  wall x{wall:.3f}  CPU x{cpu:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--command", default="python -m pytest", help="run in each project")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument(
        "--edit", type=Path, help="a Go or JavaScript file to change before each run"
    )
    options = parser.parse_args()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # The tests' output goes there.
    sys.stderr = sys.stdout
    for project in options.projects:
        measure(project.resolve(), shlex.split(options.command), options.rounds, options.edit)


if __name__ == "__main__":
    main()
