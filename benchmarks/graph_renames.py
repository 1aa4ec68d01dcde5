"""How often the graph reviewer notices a function that was renamed without its callers.

It renames, one at a time in a clone, functions that the graph knows to be called from another file.
So it measures the reviewer's caution, and not the calls that the graph cannot see.

example:
  python benchmarks/graph_renames.py ~/src/flask ~/src/caddy
"""

import argparse
import random
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from bug_hunter.change.collect import collect_change
from bug_hunter.core import git
from bug_hunter.core.config import Config
from bug_hunter.graph import Graph, Node, load_graph
from bug_hunter.reviewers.graph import review
from bug_hunter.reviewers.request import ReviewRequest


def is_eligible(graph: Graph, node: Node) -> bool:
    name = node.name.rpartition(".")[2]
    is_special = name.startswith("__") or name in ("constructor", "default")
    if node.kind == "file" or node.is_test or is_special or not name.isidentifier():
        return False
    return any(not caller.startswith(node.file) for caller in graph.callers(node.id))


def is_noticed(root: Path, node: Node) -> bool:
    path, name = root / node.file, node.name.rpartition(".")[2].encode()
    original = path.read_bytes()
    lines = original.splitlines(keepends=True)
    own = slice(node.start - 1, node.end)
    lines[own] = [re.sub(rb"\b%s\b" % name, name + b"2", line) for line in lines[own]]
    path.write_bytes(b"".join(lines))
    found = review(ReviewRequest(collect_change(root, base="HEAD"), Config()))["findings"]
    path.write_bytes(original)
    return bool(found)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=30, help="renames in each project")
    args = parser.parse_args()
    for project in args.projects:
        with TemporaryDirectory() as scratch:
            root = Path(scratch).resolve()
            git.git(root, "clone", "--quiet", str(project.resolve()), ".")
            graph = load_graph(root)
            eligible = [node for node in graph.nodes() if is_eligible(graph, node)]
            chosen = random.Random(0).sample(eligible, min(args.count, len(eligible)))
            missed = [node.id for node in chosen if not is_noticed(root, node)]
            print(
                f"{project.name}: {len(chosen) - len(missed)} of {len(chosen)}", *missed, sep="\n  "
            )


if __name__ == "__main__":
    main()
