"""Failures whose error names its own cause, so that nothing else is to blame."""

from collections import defaultdict
from collections.abc import Iterable

from bug_hunter.graph import Graph, Node
from bug_hunter.memory.localize.errors import is_failed_import, is_unknown_name, module_without_name
from bug_hunter.memory.localize.suspect import Lead
from bug_hunter.memory.runs import TestResult


def plain_leads(failures: Iterable[TestResult], graph: Graph) -> list[Lead]:
    """One lead for each such cause, the one with most tests first."""
    tests: dict[tuple[str, int, str], list[str]] = defaultdict(list)
    for failure in failures:
        if cause := _cause(failure, graph):
            tests[cause].append(failure.id)
    leads = (Lead(node, 0.0, line, ids, [why]) for (node, line, why), ids in tests.items())
    return sorted(leads, key=lambda lead: -len(lead.tests))


def _cause(failure: TestResult, graph: Graph) -> tuple[str, int, str] | None:
    file, line, _ = failure.frames[-1] if failure.frames else (failure.file, 0, "")
    if not (node := graph.node_at(file, line)) or not (line or failure.id == file):
        return None
    if module := module_without_name(failure.message):
        if source := _file_of(module, graph):
            return source.id, 1, f"It lacks a name that {node.file} imports from it."
        return node.id, line, f"It imports a name that the installed `{module}` lacks."
    # Other functions fail to import only as their arguments tell them to.
    if is_failed_import(failure.message) and (node.kind == "file" or node.is_test):
        return node.id, line, "It imports something that is not installed, or has moved."
    if node.is_test and is_unknown_name(failure.message):
        return node.id, line, "The test itself uses a name that is not defined."
    return None


def _file_of(module: str, graph: Graph) -> Node | None:
    stem = "/" + module.replace(".", "/")
    endings = (f"{stem}.py", f"{stem}/__init__.py")
    files = (file for file in graph.file_hashes if f"/{file}".endswith(endings))
    # `shop/json.py` is not the module `json`: an import starts above the outermost package.
    roots = {file: f"/{file}".rpartition(stem)[0] for file in files}
    found = [file for file, root in roots.items() if f"{root}/__init__.py"[1:] not in graph]
    return graph.node(min(found, key=len)) if found else None
