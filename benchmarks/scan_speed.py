"""The time of `bug-hunter scan` on a Python project, against `ast.parse` of its files.

It works on a copy. The large memory is one recorded failure and its fix, repeated over the
project's functions and a year's time, with the last runs' failures left open.

example:
  python benchmarks/scan_speed.py ~/django --events 1000000
"""

import argparse
import ast
import gc
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from bug_hunter.graph import Node, load_graph
from bug_hunter.memory.events import DAY, Event
from bug_hunter.memory.store import open_store, store_path

SUSPECTS_PER_RUN = 200
OPEN_RUNS = 10
SETTLING_SECONDS = 2.5  # the graph does not trust the times of younger files


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def timed(label: str, work: Callable[[], object], repeats: int, floor: float = 0) -> float:
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), cpu_seconds()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_seconds() - cpu)
    wall, cpu = statistics.median(walls), statistics.median(cpus)
    ratio = f"  {wall / floor:.2f} x floor" if floor else ""
    print(f"{label:<44} {wall:6.2f} s  {cpu:6.2f} s of CPU{ratio}", flush=True)
    return wall


def parse_all(root: Path) -> None:
    gc.disable()
    for file in root.rglob("*.py"):
        with suppress(SyntaxError, ValueError):
            ast.parse(file.read_bytes())
    gc.enable()


def scan(root: Path, *words: str) -> None:
    command = [sys.executable, "-P", "-m", "bug_hunter", "scan", "--json", *words]
    subprocess.run(command, cwd=root, capture_output=True, check=True)


def edit_and_scan(root: Path, node: Node, *words: str) -> None:
    with (root / node.file).open("a", encoding="utf-8") as stream:
        stream.write(f"EDITED = {time.time_ns()}\n")
    scan(root, *words)


def report(path: Path, failing_in: Node | None) -> str:
    failure = failing_in and f"<failure>{failing_in.file}:{failing_in.end}: Error</failure>"
    path.write_text(f'<testsuite><testcase name="t">{failure or ""}</testcase></testsuite>')
    return f"--junit={path}"


def repeated(models: dict[str, Event], nodes: list[Node], count: int) -> Iterator[Event]:
    runs, ids = count // (SUSPECTS_PER_RUN + 3) + 1, cycle(node.id for node in nodes)
    for number in range(runs):
        when, run, test = time.time() - 365 * DAY * (1 - number / runs), f"r{number}", f"t{number}"
        failure, pressure = models["failure"], models["pressure"]
        data = {**failure.data, "run": run}
        yield replace(failure, time=when, node=next(ids), subject=test, data=data)
        for rank, node in enumerate(islice(ids, SUSPECTS_PER_RUN), 1):
            data = {**pressure.data, "weight": 0.9 / rank, "first_test": test}
            yield replace(pressure, time=when, node=node, subject=run, data=data, count=1)
        if number < runs - OPEN_RUNS:
            yield replace(models["pass"], time=when + 1, subject=test)
            yield replace(models["fix"], time=when + 1, node=next(ids), subject=run)
        else:
            yield replace(models["run"], time=when, subject=run)
            yield replace(models["run"], time=when + 1, subject=f"{run} again")


def fill(root: Path, nodes: list[Node], count: int) -> None:
    with open_store(root) as store:
        models: dict[str, Event] = {
            kind: store.every(kind)[0] for kind in ("failure", "pressure", "pass", "run")
        }
        models["fix"] = next(event for event in store.every("fix") if event.node)
        added = store.append(repeated(models, nodes, count))
    print(f"{added:,} events, {store_path(root).stat().st_size / 1e6:.0f} MB")


def measure(root: Path, events: int, repeats: int) -> None:
    floor = timed("floor: ast.parse of every file", lambda: parse_all(root), 1)
    timed("cold", lambda: scan(root), 1, floor)
    nodes = [n for n in load_graph(root).nodes() if n.kind != "file" and not n.is_test]
    node, junit = nodes[len(nodes) // 2], root.parent / "report.xml"
    timed("warm", lambda: scan(root), repeats, floor)
    timed("after one edit", lambda: edit_and_scan(root, node), repeats, floor)
    timed("first JUnit report", lambda: scan(root, report(junit, node)), 1, floor)
    timed("after one edit, with a failure open", lambda: edit_and_scan(root, node), repeats, floor)
    edit_and_scan(root, node, report(junit, None))
    fill(root, nodes, events)
    timed("warm, large memory", lambda: scan(root), repeats, floor)
    timed("after one edit, large memory", lambda: edit_and_scan(root, node), repeats, floor)
    timed("JUnit report, large memory", lambda: scan(root, report(junit, node)), repeats, floor)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project", type=Path)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "project"
        shutil.copytree(
            args.project, root, symlinks=True, ignore=shutil.ignore_patterns(".bug-hunter")
        )
        time.sleep(SETTLING_SECONDS)
        measure(root, args.events, args.repeats)


if __name__ == "__main__":
    main()
