"""Whether the memory helps to find a fault, measured on a project with a green pytest suite.

Each case changes one operator or constant of one function, so that 1 to 30 tests fail. Other
functions get harmless edits at the same time, as in a real change. They are drawn from the
suspects of that very failure, so that having changed does not single the fault out.

    no memory   the failing run alone
    green       a green run is on record
    returns     the fault was fixed once, and is back
    reworded    the same, but its function's text is not what it was then

The tests run once for each fault, and that run is replayed into each memory.

example:
  python benchmarks/memory_benefit.py ~/flask --sources src -- ~/flask/.venv/bin/python -m pytest
"""

import argparse
import ast
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bug_hunter.diagnosis.curvature import CurvatureMap
from bug_hunter.diagnosis.inspection import reset
from bug_hunter.diagnosis.intake import remember_run
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.graph import Node, load_graph
from bug_hunter.testing.recording import record
from bug_hunter.testing.results import TestRun

SWAPS = {" == ": " != ", " != ": " == ", " and ": " or ", " or ": " and ", " + ": " - "}
SWAPS |= {"if not ": "if ", " is not ": " is ", "True": "False", "False": "True", " > ": " <= "}
MOST_FAILURES = 30
NEAR_SUSPECTS = 30
TIMEOUT_SECONDS = 60
LEFT_OUT = (".git", ".venv", ".bug-hunter", "__pycache__")
CONDITIONS = ("no memory", "green", "returns", "reworded")


class Edit(NamedTuple):
    file: str
    line: int
    text: str


class Project:
    def __init__(self, root: Path, sources: str, command: Sequence[str]) -> None:
        self.root, self.command, self.graph = root, command, load_graph(root)
        self.functions = [
            node
            for node in self.graph.nodes()
            if node.language == "python" and node.kind != "file" and not node.is_test
            if node.file.startswith(sources)
        ]
        self.texts = {node.file: (root / node.file).read_text("utf-8") for node in self.functions}

    def write(self, *edits: Edit) -> None:
        """The project as it was at first, with these lines replaced."""
        for file, text in self.texts.items():
            lines = text.split("\n")
            for edit in edits:
                if edit.file == file:
                    lines[edit.line - 1] = edit.text
            (self.root / file).write_text("\n".join(lines), "utf-8")

    def statements(self, node: Node) -> Iterator[tuple[ast.stmt, Edit]]:
        text = self.texts[node.file]
        lines = text.split("\n")
        for each in ast.walk(ast.parse(text)):
            if isinstance(each, ast.stmt) and node.start < each.lineno <= node.end:
                yield each, Edit(node.file, each.lineno, lines[each.lineno - 1])

    def faults(self, node: Node) -> list[Edit]:
        return [
            edit._replace(text=edit.text.replace(old, new, 1))
            for statement, edit in self.statements(node)
            for old, new in SWAPS.items()
            if old in edit.text and isinstance(statement, ast.If | ast.Return | ast.Assign)
        ]

    def harmless(self, node: Node, avoid: int = 0) -> list[Edit]:
        """An edit that moves no line, if the function has a place for one."""
        return [
            edit._replace(text=f"{edit.text}; pass")
            for statement, edit in self.statements(node)
            if isinstance(statement, ast.Return | ast.Assign | ast.Raise | ast.Expr)
            if statement.end_lineno == edit.line != avoid and "#" not in edit.text
        ][:1]

    def fails(self) -> bool:
        try:
            done = subprocess.run(
                [*self.command, "-x"], capture_output=True, timeout=TIMEOUT_SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            return False
        return done.returncode == 1

    def ranking(self, *story: tuple[TestRun, list[Edit]]) -> list[Node]:
        """The suspects after these runs, each on its own state of the code."""
        reset(self.root)
        for run, edits in story:
            self.write(*edits)
            with open_memory(load_graph(self.root), create=True) as memory:
                remember_run(memory, replace(run, id=str(time.time_ns()), started=time.time()))
                suspects = CurvatureMap(memory).suspects()
        return suspects


def try_fault(
    project: Project, green: TestRun, node: Node, fault: Edit, count: int, chance: random.Random
) -> list[float] | None:
    """The fault's rank under each condition. None if it makes no usable case."""
    project.write(fault)
    if not project.fails():
        return None
    red = record(project.root, project.command)
    if red.problem or not 1 <= len(red.failures) <= MOST_FAILURES:
        return None
    alone = project.ranking((red, [fault]))
    known = {each.id: each for each in project.functions if each.id != node.id}
    near = [known[each.id] for each in alone if each.id in known][:NEAR_SUSPECTS]
    edits = [edit for each in near for edit in project.harmless(each)]
    change = [fault, *chance.sample(edits, min(count, len(edits)))]
    fixed_once = [(red, [fault]), (green, [])]
    rankings = (
        alone,
        project.ranking((green, []), (red, change)),
        project.ranking(*fixed_once, (red, change)),
        project.ranking(*fixed_once, (red, [*change, *project.harmless(node, fault.line)])),
    )
    ranks = ({each.id: rank for rank, each in enumerate(nodes, 1)} for nodes in rankings)
    return [each.get(node.id, float("inf")) for each in ranks]


def measure(project: Project, cases: int, edits: int, seed: int) -> Iterator[list[float]]:
    chance, green = random.Random(seed), record(project.root, project.command)
    if green.failures or green.problem:
        sys.exit("The suite must pass before faults are put in.")
    for node in chance.sample(project.functions, len(project.functions)):
        if cases and (faults := project.faults(node)):
            ranks = try_fault(project, green, node, chance.choice(faults), edits, chance)
            if ranks:
                cases -= 1
                print(node.id, dict(zip(CONDITIONS, ranks, strict=True)), flush=True)
                yield ranks


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project", type=Path)
    parser.add_argument("command", nargs="+", help="runs pytest; give it after --")
    parser.add_argument("--sources", default="", help="the folder that holds the package")
    parser.add_argument("--cases", type=int, default=20)
    parser.add_argument("--edits", type=int, default=5, help="harmless edits beside each fault")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "project"
        shutil.copytree(args.project, root, ignore=shutil.ignore_patterns(*LEFT_OUT))
        os.environ.update(PYTHONPATH=str(root / args.sources), PYTHONDONTWRITEBYTECODE="1")
        home = Path.cwd()
        os.chdir(root)
        project = Project(root, args.sources, args.command)
        rows = list(measure(project, args.cases, args.edits, args.seed))
        os.chdir(home)
    for condition, ranks in zip(CONDITIONS, zip(*rows, strict=True), strict=True):
        hits = ", ".join(f"top {k}: {sum(rank <= k for rank in ranks)}" for k in (1, 3, 5))
        print(f"{condition:<10} of {len(ranks)}, {hits}")


if __name__ == "__main__":
    main()
