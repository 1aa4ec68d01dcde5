"""A scan, for the terminal."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime

from bug_hunter.core.terminal import Style, Terminal, plural
from bug_hunter.diagnosis.briefing_format import LIKELY
from bug_hunter.diagnosis.node_report import Evidence, FailingTest, NodeReport, SinceLastPass
from bug_hunter.diagnosis.scan import Overview, RunSummary, Scan
from bug_hunter.reports.phrases import clip, clip_line, some_of

LEVEL_STYLES: dict[str, Style] = {"high": "red", "medium": "yellow", "low": "dim"}
LABEL_WIDTH = 13
INDENT = " " * LABEL_WIDTH
_BAR_CELLS = 10
_LEAST_PERCENT = 0.01
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_DIFF_STYLES: dict[str, Style] = {"+": "green", "-": "red"}
_TESTS_SHOWN = 3
_DIFF_SHOWN = 10
_NAMES_SHOWN = 3
_WIDEST_NAME = 40
_GAUGE_WIDTH = 18  # with the rank before it


def ago(timestamp: str) -> str:
    seconds = time.time() - datetime.fromisoformat(timestamp).timestamp()
    spans = (
        f"{plural(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size
    )
    return next(spans, "just now")


def short_name(node_id: str) -> str:
    file, _, name = node_id.partition("::")
    return name or file


def project_size(summary: Overview) -> str:
    return f"{plural(summary['total_nodes'], 'node')} in {plural(summary['total_files'], 'file')}"


def place(node: NodeReport) -> str:
    suspect = node["evidence"]["suspect_line"] if "evidence" in node else None
    return f"{node['file']}:{suspect['line'] if suspect else node['line']}"


def title(node: NodeReport) -> str:
    is_code = node["kind"] == "file" and node["language"] != "other"
    return f"{node['name']} (top level)" if is_code else node["name"]


def gauge(terminal: Terminal, node: NodeReport) -> str:
    """A suspect's confidence as a percentage; for other nodes, the curvature."""
    confidence = _confidence(node)
    value = node["curvature"] if confidence is None else confidence
    figure = f"{value:.2f}" if confidence is None else _percent(value)
    filled, style = round(value * _BAR_CELLS), LEVEL_STYLES[node["level"]]
    bar = terminal.paint("█" * filled, style) + terminal.paint("·" * (_BAR_CELLS - filled), "dim")
    return f"{bar} {terminal.paint(figure.rjust(4), style)}"


def _confidence(node: NodeReport) -> float | None:
    return node["confidence"] if "evidence" in node else None


def _percent(confidence: float) -> str:
    return f"{confidence:.0%}" if confidence >= _LEAST_PERCENT else "<1%"


def tags(node: NodeReport) -> str:
    is_likely = (_confidence(node) or 0) >= LIKELY
    role = "likely cause" if is_likely else "suspect" if "evidence" in node else ""
    return f"{role}, singularity" if node["is_singularity"] else role


def row(terminal: Terminal, label: str, text: str, *styles: Style) -> str:
    """A label, and text that wraps beside it."""
    body = terminal.wrap(text, *styles, indent=INDENT)[LABEL_WIDTH:]
    return terminal.paint(f"   {label}".ljust(LABEL_WIDTH), "dim") + body


def diff_lines(terminal: Terminal, diff: Sequence[str], most: int) -> Iterator[str]:
    code = [line[1:].expandtabs(4) for line in diff if not line.startswith(" …")]
    margin = min((len(each) - len(each.lstrip()) for each in code), default=0)
    room = terminal.width - LABEL_WIDTH
    for line in diff[:most]:
        is_gap = line.startswith(" …")
        text = line.strip() if is_gap else f"{line[0]} {line[1:].expandtabs(4)[margin:]}"
        yield INDENT + terminal.paint(clip(text, room), _DIFF_STYLES.get(line[0], "dim"))
    if len(diff) > most:
        yield INDENT + terminal.paint(f"… {plural(len(diff) - most, 'more line')}", "dim")


def _unloaded(run: RunSummary) -> int:
    return int(str(run.get("unloaded", 0)))


def outcome(terminal: Terminal, run: RunSummary) -> str:
    counts: list[tuple[int, str, Style]] = [
        (run["failed"], "failed", "red"),
        (run["passed"], "passed", "green"),
        (run["flaky"], "flaky", "yellow"),
        (run["skipped"], "skipped", "dim"),
    ]
    parts = [terminal.paint(f"{count:,} {word}", style) for count, word, style in counts if count]
    if unloaded := _unloaded(run):
        parts.insert(0, terminal.paint(f"{plural(unloaded, 'file')} could not be loaded", "red"))
    return ", ".join(parts) or "no tests ran"


def render_scan(scan: Scan, terminal: Terminal) -> str:
    suspects = [node for node in scan["nodes"] if "evidence" in node]
    leading = [node for node in suspects if node["level"] == "high"] or suspects[:1]
    others = [node for node in suspects if node not in leading]
    sections = [
        _heading(scan, terminal),
        *(_card(rank, node, terminal) for rank, node in enumerate(leading, 1)),
        _table("Other suspects", others, terminal, first=len(leading) + 1),
        _unplaced(scan["unplaced_failures"], terminal),
        () if suspects else _without_suspects(scan, terminal),
        _footer(scan, terminal),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _heading(scan: Scan, terminal: Terminal) -> Iterator[str]:
    size, run = terminal.paint(f" · {project_size(scan)}", "dim"), scan["last_run"]
    if run is None:
        yield terminal.paint("No test run on record", "bold") + size
        return
    when = "Tests:" if scan["recorded"] else f"Last run, {ago(run['at'])}:"
    yield f"{terminal.paint(when, 'bold')} {outcome(terminal, run)}{size}"
    for fix in run["fixed"][:_TESTS_SHOWN]:
        text = f"Fixed: the change to {fix['node']} made {plural(fix['tests'], 'test')} pass."
        yield terminal.wrap(text, "green")
    if (earlier := scan["failing_tests"] - run["failed"] - _unloaded(run)) > 0:
        text = f"{plural(earlier, 'test')} failed in an earlier run and did not pass since."
        yield terminal.wrap(text, "yellow")


def _card(rank: int, node: NodeReport, terminal: Terminal) -> Iterator[str]:
    name = terminal.paint(title(node), "bold")
    styled_tag = terminal.paint(tags(node), LEVEL_STYLES[node["level"]])
    yield f"{rank:<2} {gauge(terminal, node)}  {name}  {styled_tag}"
    yield from details(node, terminal)


def details(node: NodeReport, terminal: Terminal) -> Iterator[str]:
    yield row(terminal, "at", place(node), "cyan")
    if "evidence" in node:
        yield from _evidence(node["evidence"], terminal)
    if fix := node.get("last_fix"):
        yield row(terminal, "last fix", f"{ago(fix['at'])}, for {fix['tests'][0]}")
        yield from diff_lines(terminal, fix["diff"], _DIFF_SHOWN)
    for advice in node["advice"]:
        yield row(terminal, "advice", advice["text"], "yellow")


def _evidence(evidence: Evidence, terminal: Terminal) -> Iterator[str]:
    if (line := evidence["suspect_line"]) and line["text"]:
        yield INDENT + terminal.paint(clip_line(line["text"], terminal.width - LABEL_WIDTH), "bold")
    if evidence["edited_since"]:
        yield row(terminal, "edited", "since these failures: run the tests again", "yellow")
    if evidence["reasons"]:
        yield row(terminal, "why", " ".join(evidence["reasons"]))
    yield row(terminal, "failing", f"{plural(evidence['test_count'], 'test')} through it")
    yield from _tests(evidence["tests"][:_TESTS_SHOWN], terminal)
    if len(evidence["path"]) > 1:
        yield row(terminal, "path", " → ".join(map(short_name, evidence["path"])))
    if since := evidence["changed_since_pass"]:
        yield row(terminal, "changed", _changed(since))
        yield from diff_lines(terminal, since["diff"], _DIFF_SHOWN)


def _tests(tests: Sequence[FailingTest], terminal: Terminal) -> Iterator[str]:
    room, shown_messages = terminal.width - LABEL_WIDTH, set()
    for test in tests:
        yield INDENT + terminal.paint(clip_line(test["id"] + " (flaky)" * test["flaky"], room))
        if test["message"] and test["message"] not in shown_messages:
            shown_messages.add(test["message"])
            yield f"{INDENT}  {terminal.paint(clip_line(test['message'], room - 2), 'dim')}"


def _changed(since: SinceLastPass) -> str:
    names = [short_name(node) for node in since["nodes"]]
    when = f"since they last passed ({ago(since['passed_at'])})"
    if not names:
        return f"nothing {when}: suspect the environment, or a flaky test"
    if since["includes_this"]:
        return f"{when}: {some_of(['this code', *names[1:]], _NAMES_SHOWN, since['node_count'])}"
    return f"{when}: {some_of(names, _NAMES_SHOWN, since['node_count'])}"


def _table(
    heading: str, nodes: Sequence[NodeReport], terminal: Terminal, first: int = 1
) -> Iterator[str]:
    if not nodes:
        return
    yield terminal.paint(heading, "bold")
    width = min(_WIDEST_NAME, max(len(title(node)) for node in nodes))
    room = terminal.width - _GAUGE_WIDTH - width - len("    ")
    fits = all(len(place(node)) <= room for node in nodes)
    for rank, node in enumerate(nodes, first):
        name, where = clip_line(title(node), width), place(node)
        start = f"{rank:<2} {gauge(terminal, node)}  {terminal.paint(name)}"
        gap = " " * (width - len(name) + 2) if fits else f"\n{INDENT}"
        facts = _facts(node) if len(f"{where}  {_facts(node)}") <= room else ""
        remark = facts and f"  {terminal.paint(facts, 'dim')}"
        yield f"{start}{gap}{terminal.paint(where, 'cyan')}{remark}"


def _facts(node: NodeReport) -> str:
    if "evidence" in node:
        return plural(node["evidence"]["test_count"], "test")
    callers = plural(node["callers"], "caller") if node["callers"] else ""
    return ", ".join(filter(None, (callers, "fixed before" if node["fixes"] else "")))


def _unplaced(tests: Sequence[FailingTest], terminal: Terminal) -> Iterator[str]:
    if tests:
        yield terminal.paint("Failures that lead to none of the project's code", "bold")
        yield from (line[LABEL_WIDTH - 3 :] for line in _tests(tests, terminal))


def _without_suspects(scan: Scan, terminal: Terminal) -> Iterator[str]:
    if scan["recorded"]:
        if not scan["failing_tests"] and not scan["incomplete"]:
            yield "No code is under pressure."
        return
    exposed = [node for node in scan["nodes"] if node["curvature"] > 0]
    yield from _table("Most exposed by callers and history", exposed, terminal)


def _footer(scan: Scan, terminal: Terminal) -> Iterator[str]:
    if flaky := scan["flaky_tests"]:
        yield terminal.wrap(f"Flaky: {some_of(flaky, _NAMES_SHOWN)}", "yellow")
    if any(_confidence(node) is not None for node in scan["nodes"]):
        yield terminal.wrap("A percentage is the chance that the fault is in that code.", "dim")
    problems = scan["problems"]
    if scan["failing_tests"]:  # The others have no bearing on these failures.
        listed = {node["file"] for node in scan["nodes"]}
        problems = {file: problem for file, problem in problems.items() if file in listed}
    if problems:
        named = [f"{file} ({problem})" for file, problem in problems.items()]
        text = f"Not fully read: {some_of(named, _NAMES_SHOWN)}"
        yield terminal.wrap(text, "dim")
    yield from (terminal.wrap(note, "dim") for note in scan["notes"])
    if scan["last_run"] is None:
        yield "To find the cause of a failure, record a run:"
        yield terminal.paint("  bug-hunter scan -- python -m pytest", "cyan")
        yield terminal.paint("  bug-hunter scan --junit report.xml", "cyan")
