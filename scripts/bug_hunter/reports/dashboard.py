"""The dashboard: every node's curvature, what the memory holds on some, and the review metrics."""

from collections import Counter
from collections.abc import Iterator
from importlib.resources import files

from bug_hunter.core.clock import timestamp_of
from bug_hunter.diagnosis.curvature import CurvatureMap
from bug_hunter.diagnosis.inspection import DEFAULT_ENTRIES, timeline
from bug_hunter.diagnosis.node_report import Describer
from bug_hunter.diagnosis.parameters import HIGH, MEDIUM
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.diagnosis.scan import overview
from bug_hunter.graph import Graph, Node
from bug_hunter.languages import family_of
from bug_hunter.memory.decided import decided_via, is_rejection
from bug_hunter.memory.events import NODE_KINDS, Event
from bug_hunter.memory.project_memory import Memory
from bug_hunter.reports.metrics import Figures, with_texts
from bug_hunter.reports.page import asset, render_page
from bug_hunter.testing.runners import runner_of, usual_command
from bug_hunter.testing.runners.command_lines import package_manager, steps

MOST_RECORDS = 2000
_MOST_FINDINGS = 20
_SCRIPTS = ("tree", "map", "panel", "reviews", "main")
_RECORDED_JAVASCRIPT = ("vitest", "jest", "node")  # the others need `scan --junit`
_OPEN = {"accepted": "open", "borderline": "disputed", "outvoted": "disputed"}  # by outcome
_UNSETTLED = ("came back", "open", "confirmed", "disputed")


def render_dashboard(graph: Graph, metrics: Figures) -> str:
    with open_memory(graph) as memory:
        curvatures = CurvatureMap(memory)
        describer, remembered = Describer(memory, curvatures), _remembered(memory, curvatures)
        summary, findings = overview(memory, curvatures), _Findings(memory)
        records = [_record(memory, describer, findings, n) for n in remembered[:MOST_RECORDS]]
        data = {
            "project": graph.root.name,
            "levels": {"high": HIGH, "medium": MEDIUM},
            "files": list(_files(graph, curvatures)),
            "singularities": summary["singularities"],
            "records": records,
            "omitted": [node.id for node in remembered[MOST_RECORDS:]],
            "formerIds": list(_former_ids(memory)),
            "problems": graph.problems,
            "metrics": with_texts(metrics),
        }
    plotly = files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")
    scripts = [plotly, *(asset(f"dashboard_{name}.js") for name in _SCRIPTS)]
    context = {"project": graph.root.name, "summary": summary, "written": timestamp_of(memory.now)}
    command = "" if summary["last_run"] else _scan_command(graph)
    return render_page("dashboard", scripts, data, scan_command=command, **context)


def _scan_command(graph: Graph) -> str:
    """What records the tests of the language that most files are in."""
    root, families = graph.root, Counter(filter(None, map(family_of, graph.file_hashes)))
    family = max(families, key=families.__getitem__, default="")
    command = usual_command(root, family) if family else ""
    if family == "javascript":
        script = f"{package_manager(root)} run test"
        if any(runner_of(step.line) in _RECORDED_JAVASCRIPT for step in steps(script, root)):
            command = script
        else:
            command = f"npx {command}" if runner_of(command) in _RECORDED_JAVASCRIPT else ""
    return f"bug-hunter scan -- {command}" if command else "bug-hunter scan --junit report.xml"


def _former_ids(memory: Memory) -> Iterator[tuple[str, str]]:
    """Each with today's id, the latest move last."""
    for move in reversed(memory.store.every("move")):
        if (current := memory.lines.current_id(move.node, move.time)) in memory.graph:
            yield move.node, current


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


class _Findings:
    """What has become of the findings in each node."""

    def __init__(self, memory: Memory) -> None:
        self._lines, self._latest = memory.lines, memory.store.latest("review")
        # A review that comes round again records no finding twice, so the reviews tell the time.
        self._last_listed = {
            fingerprint: review
            for review in reversed(memory.store.every("review"))
            for fingerprint in review.data["buckets"].values()
        }

    def of(self, node: Node) -> list[dict[str, object]]:
        """Each as it was last reported. The unsettled ones first, and then the newest."""
        decisions = reversed(self._lines.events("decision", node.id))
        decided = {each.data["fingerprint"]: each for each in decisions}
        latest: dict[str, Event] = {}
        for event in self._lines.events("finding", node.id):
            review = self._last_listed.get(event.subject)
            kept = latest.setdefault(event.subject, event)
            if review and event.data["review_id"] == review.subject != kept.data["review_id"]:
                latest[event.subject] = event
        shown = [
            self._shown(event, decided.get(event.subject), node)
            for event in latest.values()
            if event.data["outcome"] not in ("style", "faint")
        ]
        return sorted(shown, key=lambda each: each["isSettled"] is True)[:_MOST_FINDINGS]

    def _shown(self, finding: Event, decision: Event | None, node: Node) -> dict[str, object]:
        data = finding.data
        is_edited = node.kind != "file" and data["body"] != node.body_hash
        state, note = self._state(finding, decision, is_edited)
        edited = "the code has changed since" if is_edited and state != "fixed" else ""
        return {
            **{key: data[key] for key in ("severity", "type")},
            "description": data["descriptions"][0],
            "state": state,
            "isSettled": state not in _UNSETTLED,
            "facts": list(filter(None, [", ".join(data["agents"]), note, edited])),
        }

    def _state(self, finding: Event, decision: Event | None, is_edited: bool) -> tuple[str, str]:
        """A decision stands until a later review reports the finding in spite of it."""
        outcome = finding.data["outcome"]
        by_vote = _OPEN.get(outcome, outcome.replace("_", " "))
        if decision is None:
            return by_vote, ""
        via, reason = decided_via(decision.data), decision.data["reason"]
        again = "came back" if outcome in _OPEN else by_vote
        if via == "fix":
            review = self._last_listed.get(finding.subject, finding)
            # The memory does not record the same fix of the same code twice.
            is_fixed_again = is_edited and review != self._latest
            if review.time < decision.time or is_fixed_again:
                return "fixed", ""
            return again, "fixed before"
        if not is_rejection(decision):
            return "dismissed" if outcome == "dismissed" else "confirmed", reason
        is_later = finding.time > decision.time or via == "comment"
        if outcome != "dismissed" and is_later and finding.data != decision.data["finding"]:
            return again, f"dismissed before: {reason}" if reason else "dismissed before"
        return "dismissed", reason


def _record(
    memory: Memory, describer: Describer, findings: _Findings, node: Node
) -> dict[str, object]:
    events = timeline(memory, node.id, DEFAULT_ENTRIES + 1)
    return {
        **describer.describe(node),
        "events": events[:DEFAULT_ENTRIES],
        "truncated": len(events) > DEFAULT_ENTRIES,
        "findings": findings.of(node),
    }
