"""The review metrics at a terminal. schemas/metrics.json describes what is shown."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from bug_hunter.core.terminal import Terminal, plural
from bug_hunter.reports.phrases import clip_line

Figures = Mapping[str, Any]

_MOST_ROWS = 15
_LONGEST_NAME = 40
_RATE_HEADINGS = ("reported", "accepted", "rejected", "resolved", "false pos.", "to fix")
_UNITS = ((48.0, 1 / 24, "d"), (1.0, 1.0, "h"), (0.0, 60.0, "min"))  # from hours, factor, name


def render_metrics(metrics: Figures, terminal: Terminal) -> str:
    if not (metrics["weeks"] or metrics["weights"]):
        return "No review of this project is remembered yet. Run `bug-hunter review`.\n"
    rules = sorted(metrics["rules"], key=lambda row: -row["rejected"])
    weeks = [
        [*_rates(week), _percent(week["block_rate"]), _dollars(week["cost"])]
        for week in reversed(metrics["weeks"])
    ]
    weights = [
        [row["name"], f"{row['accepted']:,}", f"{row['rejected']:,}", f"{row['weight']:.2f}"]
        for row in metrics["weights"]
    ]
    sections = [
        "\n".join(map(terminal.wrap, _overview(metrics))),
        _table(terminal, ["reviewer", *_RATE_HEADINGS], list(map(_rates, metrics["reviewers"]))),
        _table(terminal, ["rule", *_RATE_HEADINGS], list(map(_rates, rules))),
        _table(terminal, ["week", *_RATE_HEADINGS, "blocked", "cost"], weeks),
        _table(terminal, ["learned weights", "accepted", "rejected", "weight"], weights),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def with_texts(metrics: Figures) -> Figures:
    """Each row gains `text`: its figures as they are printed here. JavaScript rounds otherwise."""
    formats: dict[str, Callable[[float | None], str]] = {
        **dict.fromkeys(("resolution_rate", "false_positive_rate", "block_rate"), _percent),
        "median_hours_to_fix": _span,
        "cost": _dollars,
    }

    def worded(row: Figures) -> Figures:
        return {**row, "text": {key: form(row[key]) for key, form in formats.items() if key in row}}

    tables = {name: list(map(worded, metrics[name])) for name in ("weeks", "reviewers", "rules")}
    advice = metrics["threshold"]
    threshold = advice and {key: f"{advice[key]['threshold']:.2f}" for key in ("best", "current")}
    return {**tables, "total": worded(metrics["total"]), "threshold": threshold}


def _overview(metrics: Figures) -> Iterator[str]:
    total = metrics["total"]
    yield (
        f"{plural(total['reviews'], 'review')}, {plural(total['reported'], 'finding')}: "
        f"{total['accepted']:,} accepted or fixed, {total['rejected']:,} rejected, "
        f"{total['open']:,} open."
    )
    yield (
        f"Resolution rate: {_percent(total['resolution_rate'])} of those reported. "
        f"False positives: {_percent(total['false_positive_rate'])} of those decided."
    )
    yield (
        f"Gate: blocked {total['blocked']:,} of {plural(total['gated'], 'gated review')} "
        f"({_percent(total['block_rate'])}). Incomplete reviews: {total['incomplete']:,}."
    )
    fixed = f"median of {plural(total['fixed'], 'finding')}"
    span = f"{_span(total['median_hours_to_fix'])} ({fixed})"
    yield f"Time to fix: {span if total['fixed'] else 'no fix has been seen yet'}."
    unpriced = f", and {plural(total['unpriced'], 'run')} of unknown price"
    cost = f"{_dollars(total['cost'])}{unpriced if total['unpriced'] else ''}"
    yield f"Cost: {cost} ({plural(total['tokens'], 'token')})."
    yield _threshold(metrics["threshold"])


def _threshold(advice: Figures | None) -> str:
    if advice is None:
        return "Best threshold: too few findings have been accepted and rejected to tell."
    best, current = advice["best"], advice["current"]
    record = f"Best threshold on {plural(advice['decided'], 'decided finding')}: {_point(best)}"
    return f"{record}, as now." if best == current else f"{record}. Now: {_point(current)}."


def _point(point: Figures) -> str:
    rates = f"precision {_percent(point['precision'])}, recall {_percent(point['recall'])}"
    return f"{point['threshold']:.2f} ({rates})"


def _rates(row: Figures) -> list[str]:
    return [
        row["name"],
        *(f"{row[key]:,}" for key in ("reported", "accepted", "rejected")),
        _percent(row["resolution_rate"]),
        _percent(row["false_positive_rate"]),
        _span(row["median_hours_to_fix"]),
    ]


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def _dollars(cost: float | None) -> str:
    return "–" if cost is None else f"${cost:,.2f}"


def _span(hours: float | None) -> str:
    if hours is None:
        return "–"
    return next(f"{hours * factor:.0f} {name}" for least, factor, name in _UNITS if hours >= least)


def _table(terminal: Terminal, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    cells = [
        headings,
        *([clip_line(name, _LONGEST_NAME), *rest] for name, *rest in rows[:_MOST_ROWS]),
    ]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    top, *body = (
        "  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in cells
    )
    if len(top) <= terminal.width:
        lines = [terminal.paint(top, "bold"), *map(terminal.paint, body)]
    else:
        lines = [_stacked(terminal, headings, row) for row in cells[1:]]
    if len(rows) > _MOST_ROWS:
        lines.append(terminal.paint(f"… and {len(rows) - _MOST_ROWS:,} more (--json)", "dim"))
    return "\n".join(lines)


def _stacked(terminal: Terminal, headings: Sequence[str], row: Sequence[str]) -> str:
    """A row of a table that is too wide. No-break spaces keep each figure with its heading."""
    name, *figures = (f"{head} {cell}" for head, cell in zip(headings, row, strict=True))
    text = ", ".join(figure.replace(" ", "\xa0") for figure in figures)
    wrapped = terminal.wrap(text, indent="  ").replace("\xa0", " ")
    return f"{terminal.wrap(name, 'bold')}\n{wrapped}"
