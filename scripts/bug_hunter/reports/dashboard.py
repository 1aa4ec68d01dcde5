"""The dashboard: every node's curvature, what the memory holds on some, and the review metrics."""

from collections.abc import Iterator, Mapping
from importlib.resources import files

from bug_hunter.core.clock import timestamp_of
from bug_hunter.diagnosis.curvature import CurvatureMap
from bug_hunter.diagnosis.inspection import DEFAULT_ENTRIES, timeline
from bug_hunter.diagnosis.node_report import Describer
from bug_hunter.diagnosis.parameters import HIGH, MEDIUM
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.diagnosis.scan import overview
from bug_hunter.graph import Graph, Node
from bug_hunter.memory.events import NODE_KINDS
from bug_hunter.memory.project_memory import Memory
from bug_hunter.reports.page import asset, render_page

MOST_RECORDS = 2000
_MOST_FINDINGS = 20
_SCRIPTS = ("tree", "map", "panel", "reviews", "main")


def render_dashboard(graph: Graph, metrics: Mapping[str, object]) -> str:
    with open_memory(graph) as memory:
        curvatures = CurvatureMap(memory)
        describer, remembered = Describer(memory, curvatures), _remembered(memory, curvatures)
        summary = overview(memory, curvatures)
        data = {
            "project": graph.root.name,
            "levels": {"high": HIGH, "medium": MEDIUM},
            "files": list(_files(graph, curvatures)),
            "singularities": summary["singularities"],
            "records": [_record(memory, describer, node) for node in remembered[:MOST_RECORDS]],
            "omitted": [node.id for node in remembered[MOST_RECORDS:]],
            "problems": graph.problems,
            "metrics": metrics,
        }
    plotly = files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")
    scripts = [plotly, *(asset(f"dashboard_{name}.js") for name in _SCRIPTS)]
    context = {"project": graph.root.name, "summary": summary, "written": timestamp_of(memory.now)}
    return render_page("dashboard", scripts, data, **context)


def _files(graph: Graph, curvatures: CurvatureMap) -> Iterator[tuple[object, ...]]:
    """Rows, not objects: a large project has tens of thousands. dashboard_tree.js reads them."""
    for path in graph.file_hashes:
        if nodes := graph.nodes_in(path):
            rows = [
                (
                    node.name,
                    node.start,
                    node.end - node.start + 1,
                    round(curvatures.curvature(node), 3),
                    curvatures.callers.get(node.id, 0),
                    int(node.is_test or node.language == "other"),
                )
                for node in nodes
            ]
            yield path, rows


def _remembered(memory: Memory, curvatures: CurvatureMap) -> list[Node]:
    """The nodes that have a world line, the highest curvature first."""
    ids = memory.lines.nodes(*NODE_KINDS)
    nodes = filter(None, map(memory.graph.node, ids))
    return sorted(nodes, key=lambda node: (-curvatures.curvature(node), node.id))


def _record(memory: Memory, describer: Describer, node: Node) -> dict[str, object]:
    events = timeline(memory, node.id, DEFAULT_ENTRIES + 1)
    return {
        **describer.describe(node),
        "events": events[:DEFAULT_ENTRIES],
        "truncated": len(events) > DEFAULT_ENTRIES,
        "findings": _findings(memory, node),
    }


def _findings(memory: Memory, node: Node) -> list[dict[str, object]]:
    """Each as it was last reported, with the user's latest decision. The newest first."""
    decisions = reversed(memory.lines.events("decision", node.id))
    latest_decisions = {each.data["fingerprint"]: each.data for each in decisions}
    latest: dict[str, dict[str, object]] = {}
    for event in memory.lines.events("finding", node.id):
        if event.subject not in latest and event.data["outcome"] != "style":
            decision = latest_decisions.get(event.subject)
            latest[event.subject] = {
                **{key: event.data[key] for key in ("severity", "type", "outcome", "agents")},
                "description": event.data["descriptions"][0],
                "decision": decision
                and {"status": decision["status"], "reason": decision["reason"]},
                "edited": node.kind != "file" and event.data["body"] != node.body_hash,
            }
    return list(latest.values())[:_MOST_FINDINGS]
