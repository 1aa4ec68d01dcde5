"""The cost of building and updating the graph, as a whole process, on copies of a project.

example:
  python benchmarks/graph_speed.py ~/django django/db/models/base.py --copies 1 10
"""

import argparse
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bug_hunter.graph.listing import SETTLING_NS
from timing import run_once

LOAD = "import pathlib, bug_hunter.graph as g; g.load_graph(pathlib.Path()).fan_in()"
FLOOR = """
import ast, contextlib, gc, pathlib
gc.disable()
for file in pathlib.Path().rglob("*.py"):
    with contextlib.suppress(SyntaxError, ValueError):
        ast.parse(file.read_bytes())
"""
EDITS = {
    "a comment added": "# edited\n",
    "a function added": "def added_for_the_benchmark(): ...\n",
    "a method with a common name added": "class AddedForTheBenchmark:\n    def get(self): ...\n",
}


def report(root: Path, edited: Path) -> None:
    def show(label: str, code: str = LOAD) -> None:
        print(f"  {label:<36} {run_once([sys.executable, '-P', '-c', code], root)}", flush=True)

    time.sleep(SETTLING_NS / 1e9)
    show("ast.parse of every file", FLOOR)
    show("cold")
    show("nothing changed")
    for label, text in EDITS.items():
        with edited.open("a", encoding="utf-8") as stream:
            stream.write(text)
        show(label)
    edited.with_name("added_for_the_benchmark.py").write_text("VALUE_ADDED = 1\n", encoding="utf-8")
    show("a file added")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project", type=Path)
    parser.add_argument("file", help="a Python file of the project, to be edited in the copy")
    parser.add_argument("--copies", type=int, nargs="+", default=[1])
    args = parser.parse_args()
    for count in args.copies:
        with TemporaryDirectory() as scratch:
            left_out = shutil.ignore_patterns(".git", ".bug-hunter", "__pycache__")
            for number in range(count):
                shutil.copytree(args.project, Path(scratch, f"copy{number}"), ignore=left_out)
            print(f"{count} x {args.project.name}, without git")
            report(Path(scratch), Path(scratch, "copy0", args.file))


if __name__ == "__main__":
    main()
