"""Re-rank a verdict by the pressure on its code, and add what the change can reach.

example:
  curvature_score.py verdict.json --repo . -o verdict.json
"""

from argparse import ArgumentParser
from collections.abc import Collection, Iterable, Mapping

from bug_hunter.core.contracts import Impact, Verdict, VerdictItem, all_items
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.terminal import plural, progress
from bug_hunter.diagnosis.curvature import CurvatureMap
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.findings.reranking import Boost, reranked, with_memory_error
from bug_hunter.graph import Graph, Node
from bug_hunter.graph.graph import walk
from bug_hunter.graph.model import ID_SEPARATOR
from bug_hunter.memory.project_memory import Memory
from bug_hunter.stages.arguments import (
    add_subject,
)
from bug_hunter.stages.review import Review

_PRESSURE_BOOST, _CALLERS_BOOST, _FIXES_BOOST = 0.4, 0.15, 0.15
_MANY_DEPENDANTS, _USUAL_DEPENDANTS = 3, 20
_DEPENDANT_STEPS = 2
_FAR = 12  # steps to look for tests when none is near
_LISTED = 20
_FILES_ASKED_OF_GIT = 5  # a function's own history costs a process for each file


def configure(parser: ArgumentParser) -> None:
    add_subject(parser)


def run(verdict: Verdict, review: Review) -> Verdict:
    if "change" in verdict:
        review.find_change(verdict)
    with progress("ranking by the graph"):
        if review.graph is None:
            return verdict
        changed: dict[str, set[int]] = {f.path: f.touched for f in review.change.reviewable}
        if not review.has_change:  # then its findings are all that shows what changed
            for item in all_items(verdict):
                changed.setdefault(item["file"], set()).add(item["line"])
        return curvature_score(verdict, review.graph, changed)


def curvature_score(
    verdict: Verdict, graph: Graph, changed: Mapping[str, Collection[int]]
) -> Verdict:
    """`changed` maps each path to the lines that the change touched, on its new side."""
    graph.parse([*changed, *(item["file"] for item in all_items(verdict))])
    touched = _touched(graph, changed)
    nodes = _nodes_with_findings(verdict, graph)
    graph.find_callers([*nodes, *touched])
    boosts = {node.id: _from_callers(graph, node) for node in nodes}
    _add_fix_commits(boosts, graph, nodes)
    singularities: list[str] = []
    seen_testing: list[str] = []
    try:
        with open_memory(graph) as memory:
            field = CurvatureMap(memory)
            singularities = [node.id for node in touched if field.is_singularity(node)]
            seen_testing = [
                test
                for node in touched
                for failure in field.failing_through(node.id)
                if (test := failure.event.data["test_node"])
            ]
            for node in nodes:
                boosts[node.id] += _from_memory(memory, field, node)
    except BugHunterError as error:
        verdict = with_memory_error(verdict, error)

    def boosts_of(item: VerdictItem) -> list[Boost]:
        node = graph.node_at(item["file"], item["line"])
        return boosts[node.id] if node else []

    if note := graph.note_on_limits(changed):
        verdict = {**verdict, "notes": list(dict.fromkeys([*verdict.get("notes", ()), note]))}
    impact = _impact(graph, touched, seen_testing, singularities)
    return {**reranked(verdict, "curvature", boosts_of), "impact": impact}


def _nodes_with_findings(verdict: Verdict, graph: Graph) -> list[Node]:
    """In an order that re-ranking does not change, those of accepted findings first."""
    groups = verdict["accepted"], verdict["rejected"]
    places = (place for items in groups for place in sorted((i["file"], i["line"]) for i in items))
    return list(dict.fromkeys(filter(None, (graph.node_at(*place) for place in places))))


def _touched(graph: Graph, changed: Mapping[str, Collection[int]]) -> list[Node]:
    nodes = (graph.node_at(file, n) for file in sorted(changed) for n in sorted(changed[file]))
    return list(dict.fromkeys(filter(None, nodes)))


def _from_callers(graph: Graph, node: Node) -> list[Boost]:
    reached = walk([node.id], graph.callers, _DEPENDANT_STEPS)
    count = sum(not _is_test(graph, each) for each in reached if each != node.id)
    if count < _MANY_DEPENDANTS:
        return []
    amount = _CALLERS_BOOST * count / (count + _USUAL_DEPENDANTS)
    counted = f"{count:,}" if graph.is_whole else f"at least {count:,}"
    return [Boost(amount, f"{node.name} has {counted} dependants within two calls")]


def _add_fix_commits(boosts: dict[str, list[Boost]], graph: Graph, nodes: list[Node]) -> None:
    fixed = [
        file for file in dict.fromkeys(n.file for n in nodes) if graph.history(file).fix_commits
    ]
    for node in nodes:
        is_exact = node.file in fixed[:_FILES_ASKED_OF_GIT]
        history = graph.history(node.id if is_exact else node.file)
        if count := history.fix_commits:
            amount = _FIXES_BOOST * count / (count + 1) / (1 if is_exact else 3)
            reason = f"{plural(count, 'fix commit')} changed {node.name if is_exact else node.file}"
            boosts[node.id].append(Boost(amount, f"{reason}, last {history.last_fix_hash:.8}"))


def _from_memory(memory: Memory, field: CurvatureMap, node: Node) -> list[Boost]:
    boosts = []
    if failing := [each for each in field.failing_through(node.id) if not each.is_flaky]:
        curvature = field.curvature(node)
        state = "a singularity" if field.is_singularity(node) else "under failure pressure"
        evidence = f"curvature {curvature:.2f}, {plural(len(failing), 'failing test')}"
        boosts.append(Boost(_PRESSURE_BOOST * curvature, f"{node.name} is {state} ({evidence})"))
    if fixes := len(memory.lines.events("fix", node.id, limit=_LISTED)):
        reason = f"failing tests were fixed in {node.name} {plural(fixes, 'time')} before"
        boosts.append(Boost(_FIXES_BOOST * fixes / (fixes + 1), reason))
    return boosts


def _impact(
    graph: Graph, touched: list[Node], seen_testing: list[str], singularities: list[str]
) -> Impact:
    changed = [node.id for node in touched]
    reached = walk(changed, graph.callers)  # nearest first
    dependants = [each for each in reached if reached[each] and not _is_test(graph, each)]
    cases = _test_cases(graph, reached) or _test_cases(graph, walk(changed, graph.callers, _FAR))
    tests = list(dict.fromkeys([*seen_testing, *(cases or _importing_tests(graph, touched))]))
    impact: Impact = {
        "changed": changed,
        "dependants": dependants[:_LISTED],
        "dependant_count": len(dependants),
        "tests": tests[:_LISTED],
        "test_count": len(tests),
        "singularities": singularities,
    }
    return impact if graph.is_whole else {**impact, "is_partial": True}


def _importing_tests(graph: Graph, touched: list[Node]) -> list[str]:
    """Where calls are made in ways that the graph cannot follow, the nearest importers remain."""
    reached = walk(dict.fromkeys(node.file for node in touched), graph.callers, _DEPENDANT_STEPS)
    files = [file for file, imported in reached.items() if imported and ID_SEPARATOR not in file]
    return [file for file in files if _test_cases(graph, (n.id for n in graph.nodes_in(file)))]


def _is_test(graph: Graph, identifier: str) -> bool:
    node = graph.node(identifier)
    return node is not None and node.is_test


def _test_cases(graph: Graph, nodes: Iterable[str]) -> list[str]:
    """Helpers and fixtures live with tests too, but something calls them."""
    functions = (each for each in nodes if ID_SEPARATOR in each)
    return [each for each in functions if not graph.callers(each) and _is_test(graph, each)]
