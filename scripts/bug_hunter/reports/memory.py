"""The memory's status and a node's world line, for the terminal."""

from collections.abc import Iterator
from datetime import datetime

from bug_hunter.core.terminal import Style, Terminal, plural
from bug_hunter.diagnosis.inspection import Entry, Status, WorldLine
from bug_hunter.memory.sharing.pool import HubStatus
from bug_hunter.reports.phrases import clip_line, some_of
from bug_hunter.reports.scan import (
    INDENT,
    LABEL_WIDTH,
    ago,
    details,
    diff_lines,
    gauge,
    outcome,
    project_size,
    row,
    tags,
    title,
)

_KIND_STYLES: dict[str, Style] = {"failure": "red", "downstream": "yellow", "fix": "green"}
_HISTORY_DIFF_SHOWN = 40
_STATUS_NAMES_SHOWN = 3


class SharedStatus(Status):
    hub: HubStatus


def render_status(status: SharedStatus, terminal: Terminal) -> str:
    return "\n".join([*_status(status, terminal), *_hub(status["hub"], terminal)]) + "\n"


def _hub(hub: HubStatus, terminal: Terminal) -> Iterator[str]:
    if hub["url"] is None:
        yield row(terminal, "hub", "none: nothing is shared")
        return
    state = "sharing is on" if hub["sharing"] else "sharing is off (`bug-hunter sync yes`)"
    yield row(terminal, "hub", f"{hub['url']}, {state}")
    if hub["synced_at"]:
        pool = (
            f"{plural(hub['pooled_rules'], 'rule')}, {plural(hub['pooled_fixes'], 'fix pattern')}"
        )
        yield row(terminal, "pool", f"{pool}, synced {ago(hub['synced_at'])}")
    elif hub["sharing"]:
        yield row(terminal, "pool", "none yet (`bug-hunter sync`)")
    if hub["problem"]:
        yield row(terminal, "last sync", hub["problem"], "yellow")


def _status(status: Status, terminal: Terminal) -> Iterator[str]:
    yield row(terminal, "code", project_size(status))
    if run := status["last_run"]:
        yield row(terminal, "last run", f"{ago(run['at'])}:") + f" {outcome(terminal, run)}"
        failures = plural(status["total_failures_recorded"], "failure")
        fixed = f"{status['total_fixes_recorded']:,} fixed"
        yield row(terminal, "tests", f"{plural(status['total_runs'], 'run')}, {failures}, {fixed}")
    else:
        yield row(terminal, "tests", "none recorded: try `bug-hunter scan -- TEST_COMMAND`")
    if status["failing_tests"]:
        text = f"{plural(status['failing_tests'], 'test')}, {plural(status['high_risk'], 'node')}"
        yield row(terminal, "failing", f"{text} at high risk", "red")
    for label, names in ("suspects", status["singularities"]), ("flaky", status["flaky_tests"]):
        if names:
            yield row(terminal, label, some_of(names, _STATUS_NAMES_SHOWN), "yellow")
    counts = (
        plural(status["total_reviews"], "review"),
        plural(status["total_findings"], "finding"),
        plural(status["total_decisions"], "decision"),
    )
    yield row(terminal, "reviews", ", ".join(counts))
    off = "ordinary runs are not recorded (`bug-hunter scan --record on`)"
    yield row(terminal, "pytest", "every run is recorded" if status["recording"] else off)
    stored = f"{status['store']} ({status['store_bytes'] // 1000:,} kB, sound)"
    yield row(terminal, "memory", stored if status["store"] else "empty")


def render_history(line: WorldLine, terminal: Terminal) -> str:
    return "\n".join(_history(line, terminal)) + "\n"


def _history(line: WorldLine, terminal: Terminal) -> Iterator[str]:
    node = line["node"].copy()
    node.pop("last_fix", None)  # It is among the events.
    tag = terminal.paint(f"  {tags(node)}", "red") if "evidence" in node else ""
    yield f"{terminal.paint(title(node), 'bold')}  {gauge(terminal, node)}{tag}"
    yield from details(node, terminal)
    record = f"{node['downstream_failures']:,} downstream, {node['fixes']:,} fixed"
    yield row(terminal, "record", f"{plural(node['failures'], 'direct failure')}, {record}")
    if line["commits"]:
        yield row(
            terminal,
            "git",
            f"{plural(line['commits'], 'commit')}, {line['fix_commits']:,} to fix a bug",
        )
    yield ""
    for entry in line["events"]:
        yield from _entry(entry, terminal)
    if line["truncated"]:
        yield terminal.paint("Older events are left out; raise --limit to see them.", "dim")
    if not line["events"]:
        yield "No failure, fix or finding is on record here."


def _entry(entry: Entry, terminal: Terminal) -> Iterator[str]:
    when = datetime.fromisoformat(entry["at"]).astimezone().strftime("%Y-%m-%d %H:%M")
    kind = terminal.paint(entry["kind"], _KIND_STYLES.get(entry["kind"], "blue"))
    room = terminal.width - len(f"{when}  {entry['kind']}: ")
    summary = terminal.paint(clip_line(entry["summary"], room))
    yield f"{terminal.paint(when, 'dim')}  {kind}: {summary}"
    if entry["detail"]:
        yield INDENT + terminal.paint(
            clip_line(entry["detail"], terminal.width - LABEL_WIDTH), "dim"
        )
    yield from diff_lines(terminal, entry["diff"], _HISTORY_DIFF_SHOWN)
