"""Precision and recall of the graph's Python call edges, against a trace of a real test suite.

A traced edge joins two functions of the project, with no other Python frame between them.
Precision counts the static edges that the trace can judge: those whose caller ran. That is a lower
bound, since a branch that no test takes counts against it.

example:
  python benchmarks/graph_accuracy.py ~/flask --python ~/flask/.venv/bin/python -- pytest -q
"""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from bug_hunter.graph import Graph, load_graph

Edges = set[tuple[str, str]]


def record(root: Path, python: str, command: list[str], trace: Path) -> None:
    tracer = Path(__file__).resolve().with_name("graph_tracer.py")
    subprocess.run([python, "-P", tracer, trace.resolve(), *command], cwd=root, check=False)


def traced(graph: Graph, trace: Path) -> tuple[Edges, Edges]:
    """The direct edges, and those that pass through code from outside the project as well."""
    direct: Edges = set()
    every: Edges = set()
    for *places, is_direct in json.loads(trace.read_bytes()):
        caller, callee = (graph.node_at(file, line) for file, line in places)
        if caller and callee and caller != callee and "file" not in (caller.kind, callee.kind):
            every.add((caller.id, callee.id))
            if is_direct:
                direct.add((caller.id, callee.id))
    return direct, every


def share(part: Edges, whole: Edges) -> str:
    return f"{len(part & whole) / max(1, len(whole)):6.1%} of {len(whole):,}"


def report(graph: Graph, direct: Edges, every: Edges) -> None:
    functions = {node.id: node for node in graph.nodes() if node.kind != "file"}
    ran = {node for edge in every for node in edge}
    static = {(a, b) for a in ran for b in graph.callees(a) if b in functions}
    for label, is_test in (("product code", False), ("tests", True)):
        own = {edge for edge in static if functions[edge[0]].is_test == is_test}
        real = {edge for edge in direct if functions[edge[0]].is_test == is_test}
        calls = {edge for edge in own if not functions[edge[1]].is_test or not is_test}
        written = {edge for edge in real if not functions[edge[1]].is_test or is_test}
        named = {edge for edge in written if not edge[1].endswith("__") or "__init__" in edge[1]}
        reached = {edge for edge in calls if edge[1] in ran}
        print(f"callers in {label}")
        print(f"  precision                           {share(every, calls)}")
        print(f"  precision, where the callee ran too {share(every, reached)}")
        print(f"  recall                              {share(own, written)}")
        print(f"  recall, without operator methods    {share(own, named)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project", type=Path)
    parser.add_argument("command", nargs="+", help="a module or script, and its arguments")
    parser.add_argument("--python", required=True, help="the project's interpreter, 3.11 or later")
    parser.add_argument("--trace", type=Path, help="keep the trace here, and reuse it")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        trace = args.trace or Path(scratch, "trace.json")
        if not trace.exists():
            record(args.project, args.python, args.command, trace)
        graph = load_graph(args.project)
        report(graph, *traced(graph, trace))


if __name__ == "__main__":
    main()
