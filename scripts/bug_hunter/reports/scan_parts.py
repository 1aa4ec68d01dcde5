"""The pieces that the terminal views of the memory share."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime

from bug_hunter.core.terminal import Style, Terminal, plural
from bug_hunter.memory.evidence import NodeReport
from bug_hunter.memory.scanning import RunSummary

LEVEL_STYLES: dict[str, Style] = {"high": "red", "medium": "yellow", "low": "dim"}
LABEL_WIDTH = 13
INDENT = " " * LABEL_WIDTH
_BAR_CELLS = 10
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_DIFF_STYLES: dict[str, Style] = {"+": "green", "-": "red"}


def ago(timestamp: str) -> str:
    seconds = time.time() - datetime.fromisoformat(timestamp).timestamp()
    spans = (
        f"{plural(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size
    )
    return next(spans, "just now")


def clip(text: str, width: int) -> str:
    """One line of at most `width` characters."""
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: max(1, width - 1)]}…"


def short_name(node_id: str) -> str:
    file, _, name = node_id.partition("::")
    return name or file


def listing(names: Sequence[str], total: int, shown: int = 3) -> str:
    rest = total - len(names[:shown])
    return ", ".join(names[:shown]) + (f" and {rest:,} more" if rest > 0 else "")


def place(node: NodeReport) -> str:
    suspect = node["evidence"]["suspect_line"] if "evidence" in node else None
    return f"{node['file']}:{suspect['line'] if suspect else node['line']}"


def title(node: NodeReport) -> str:
    is_code = node["kind"] == "file" and node["language"] != "other"
    return f"{node['name']} (top level)" if is_code else node["name"]


def gauge(terminal: Terminal, node: NodeReport) -> str:
    filled, style = round(node["curvature"] * _BAR_CELLS), LEVEL_STYLES[node["level"]]
    bar = terminal.paint("█" * filled, style) + terminal.paint("·" * (_BAR_CELLS - filled), "dim")
    return f"{bar} {terminal.paint(format(node['curvature'], '.2f'), style)}"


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
        cut = text if len(text) <= room else f"{text[: room - 1]}…"
        yield INDENT + terminal.paint(cut, _DIFF_STYLES.get(line[0], "dim"))
    if len(diff) > most:
        yield INDENT + terminal.paint(f"… {plural(len(diff) - most, 'more line')}", "dim")


def outcome(terminal: Terminal, run: RunSummary) -> str:
    counts: list[tuple[int, str, Style]] = [
        (run["failed"], "failed", "red"),
        (run["passed"], "passed", "green"),
        (run["flaky"], "flaky", "yellow"),
        (run["skipped"], "skipped", "dim"),
    ]
    parts = [terminal.paint(f"{count:,} {word}", style) for count, word, style in counts if count]
    return ", ".join(parts) or "no tests ran"
