"""What a back end adds around three parallel calls: the snapshot, the guard and the process.

    python benchmarks/backend_overhead.py REPOSITORY...

The model is a program that answers at once, and the change is 500 new lines.
"""

import argparse
import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bug_hunter.agents import Task, open_backend, snapshot

RUNS = 5
CHANGE = "".join(f"total_{n} = price * {n}\n" for n in range(500))


def review(root: Path) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    began, used = time.perf_counter(), sum(os.times()[:4])
    backend = open_backend("command:echo {}")
    with snapshot(root, {"change.py": CHANGE.encode()}) as files, ThreadPoolExecutor(3) as pool:
        list(pool.map(backend.ask, [Task("Review.", CHANGE, {"type": "object"}, files)] * 3))
    return time.perf_counter() - began, sum(os.times()[:4]) - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    for root in parser.parse_args().repositories:
        first, later = [], []
        for _ in range(RUNS):
            with tempfile.TemporaryDirectory() as tempfile.tempdir:
                first.append(review(root))
                later.append(review(root))
            tempfile.tempdir = None
        for name, runs in (("first run", first), ("later runs", later)):
            wall, cpu = map(statistics.median, zip(*runs, strict=True))
            print(f"{root.name}, {name}: {wall:.2f} s ({cpu:.2f} s of CPU)")


if __name__ == "__main__":
    main()
