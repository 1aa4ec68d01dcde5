"""Make cases for localize_fit.py: copies of projects, each with one seeded fault.

A fault leaves something out or gets something slightly wrong in one function. A copy is kept if
1 to 30 tests fail, none of them over a missing name. Each project's tests must pass to begin with.
"""

import argparse
import ast
import json
import os
import random
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bug_hunter.graph import load_graph

MAX_FAILURES = 30
TIMEOUT_SECONDS = 15
TEST_ARGUMENTS = ["-q", "-o", "addopts=", "-p", "no:cacheprovider"]
_OPPOSITE: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
}


class Fault(NamedTuple):
    kind: str
    node: ast.stmt | ast.expr
    replacement: str


def faults_at(node: ast.AST) -> Iterator[Fault]:
    match node:
        case ast.If(orelse=[]):
            yield Fault("missing special case", node, "pass")
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]) | ast.Expr(value=ast.Call()):
            yield Fault("missing statement", node, "pass")
        case ast.BoolOp(values=[first, *_]):
            yield Fault("missing condition", node, f"({ast.unparse(first)})")
        case ast.IfExp(orelse=usual):
            yield Fault("missing special case", node, f"({ast.unparse(usual)})")
        case ast.Call(keywords=[*kept, ast.keyword(arg=str())]):
            yield Fault("missing argument", node, ast.unparse(ast.Call(node.func, node.args, kept)))
        case ast.Call(func=ast.Attribute(value=text, attr=name)) if hasattr(str, name):
            yield Fault("missing call", node, f"({ast.unparse(text)})")
        case ast.Compare(ops=[operator]) if type(operator) in _OPPOSITE:
            changed = ast.Compare(node.left, [_OPPOSITE[type(operator)]()], node.comparators)
            yield Fault("wrong boundary", node, ast.unparse(changed))
        case ast.Constant(value=int(number)):
            wrong = not number if isinstance(number, bool) else number + 1
            yield Fault("wrong constant", node, repr(wrong))
        case ast.Tuple(elts=[*kept, ast.Constant()]) if kept:
            yield Fault("missing element", node, f"({', '.join(map(ast.unparse, kept))},)")


def faults_by_function(project: Path) -> dict[tuple[str, str], list[Fault]]:
    graph, found = load_graph(project), dict[tuple[str, str], list[Fault]]()
    for file in sorted({n.file for n in graph.nodes() if n.language == "python" and not n.is_test}):
        tree = ast.parse((project / file).read_bytes())
        definitions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        for node in (n for d in definitions for statement in d.body for n in ast.walk(statement)):
            for fault in faults_at(node):
                owner = graph.node_at(file, fault.node.lineno)
                if owner and owner.kind != "file" and not owner.is_test:
                    found.setdefault((file, owner.name), []).append(fault)
    return found


def with_fault(source: bytes, fault: Fault) -> bytes:
    lines, node = source.splitlines(keepends=True), fault.node
    start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
    end = sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)
    return source[:start] + fault.replacement.encode() + source[end:]


def is_usable(case: Path, python: str) -> bool:
    search_path = str(case / "src" if (case / "src").is_dir() else case)
    try:
        done = subprocess.run(
            [
                python,
                "-B",
                "-m",
                "pytest",
                "--tb=line",
                f"--maxfail={MAX_FAILURES + 1}",
                *TEST_ARGUMENTS,
            ],
            cwd=case,
            env={**os.environ, "PYTHONPATH": search_path, "PYTHONHASHSEED": "0"},
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return False
    trivial = re.search("NameError|UnboundLocalError|stopping after", done.stdout)
    return done.returncode == 1 and not trivial


def seed(project: Path, out: Path, python: str, count: int) -> None:
    chance, made = random.Random(project.name), 0
    functions = list(faults_by_function(project).items())
    chance.shuffle(functions)
    for (file, name), faults in functions[: 4 * count]:
        case, fault = out / f"{project.name}-seeded{made:02}", chance.choice(faults)
        shutil.copytree(project, case, ignore=shutil.ignore_patterns(".bug-hunter", "__pycache__"))
        (case / file).write_bytes(with_fault((case / file).read_bytes(), fault))
        if not is_usable(case, python):
            shutil.rmtree(case)
            continue
        answer = {"package": project.name, "file": file, "qualname": name, "kind": fault.kind}
        manifest = json.dumps({**answer, "test_args": TEST_ARGUMENTS})
        (out / f"{case.name}.json").write_text(manifest, encoding="utf-8")
        print(case.name, file, name, fault.kind, flush=True)
        if (made := made + 1) == count:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--python", required=True, help="an interpreter that can run their tests")
    parser.add_argument("--per-project", type=int, default=12)
    options = parser.parse_args()
    for project in options.projects:
        seed(project.resolve(), options.out.resolve(), options.python, options.per_project)


if __name__ == "__main__":
    main()
