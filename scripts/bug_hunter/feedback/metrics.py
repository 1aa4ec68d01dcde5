"""Statistics on past reviews, from the findings and decisions in the memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypedDict, TypeVar

from bug_hunter.feedback.decisions import latest_decisions, voters_key
from bug_hunter.feedback.history import load_history
from bug_hunter.feedback.tracking import SHOWN
from bug_hunter.findings.duplicates import calls_it_a_duplicate
from bug_hunter.findings.weights import rule_key
from bug_hunter.memory.decided import decided_via
from bug_hunter.memory.events import Event
from bug_hunter.memory.store import Store, open_store

FEWEST_DECIDED = 10
_STEPS = 100

Decided = Sequence[tuple[float, bool]]  # a score, and whether the finding was real

_HOUR = 3600
_T = TypeVar("_T")


class Point(TypedDict):
    threshold: float
    precision: float | None
    recall: float
    f1: float


class Advice(TypedDict):
    decided: int
    current: Point
    best: Point


def advise(decided: Decided, current: float) -> Advice | None:
    """Find the threshold with the highest F1. Of equal ones, the nearest to the current wins."""
    if len(decided) < FEWEST_DECIDED or len({real for _, real in decided}) == 1:
        return None
    thresholds = [current, *(step / _STEPS for step in range(_STEPS + 1))]
    points = [_point(decided, threshold) for threshold in thresholds]
    best = max(points, key=lambda point: (point["f1"], -abs(point["threshold"] - current)))
    return {"decided": len(decided), "current": points[0], "best": best}


def _point(decided: Decided, threshold: float) -> Point:
    passed = [real for score, real in decided if score >= threshold]
    right, real_ones = sum(passed), sum(real for _, real in decided)
    return {
        "threshold": threshold,
        "precision": round(right / len(passed), 4) if passed else None,
        "recall": round(right / real_ones, 4),
        "f1": round(2 * right / (len(passed) + real_ones), 4),
    }


class Row(TypedDict):
    """schemas/metrics.json describes each figure."""

    name: str
    reported: int
    accepted: int
    rejected: int
    open: int
    fixed: int
    resolution_rate: float | None
    false_positive_rate: float | None
    median_hours_to_fix: float | None


class Period(Row):
    reviews: int
    gated: int
    blocked: int
    incomplete: int
    block_rate: float | None
    cost: float
    unpriced: int
    tokens: int


class Weight(TypedDict):
    name: str
    accepted: int
    rejected: int
    weight: float


class Metrics(TypedDict):
    total: Period
    weeks: list[Period]
    reviewers: list[Row]
    rules: list[Row]
    threshold: Advice | None
    weights: list[Weight]


class _TrackedFinding(NamedTuple):
    """One finding, over all the reviews that reported it."""

    first_seen: float
    score: float
    voters: dict[str, str]
    status: str | None
    hours_to_fix: float | None


def metrics(root: Path, history: Path | None = None) -> Metrics:
    with open_store(root) as store:
        cases, runs, last = _cases(store), store.every("tally"), store.latest("review")
    cases_by_week = _grouped(cases, lambda case: [_week(case.first_seen)])
    runs_by_week = _grouped(runs, lambda run: [_week(run.time)])
    decided = [(case.score, case.status == "accepted") for case in cases if case.status]
    return {
        "total": _period("total", cases, runs),
        "weeks": [
            _period(week, cases_by_week[week], runs_by_week[week])
            for week in sorted({*cases_by_week, *runs_by_week})
        ],
        "reviewers": _rows(_grouped(cases, lambda case: case.voters)),
        "rules": _rows(_grouped(cases, _rules)),
        "threshold": advise(decided, last.data["threshold"]) if last else None,
        "weights": _weights(history) if history else [],
    }


def _cases(store: Store) -> list[_TrackedFinding]:
    latest, cases = latest_decisions(store), []
    for name, events in _grouped(store.every("finding"), lambda event: [event.subject]).items():
        decision, first = latest.get(name), events[-1]
        if decision is None and not any(event.data["outcome"] in SHOWN for event in events):
            continue
        if decision and calls_it_a_duplicate(decision.data):
            continue
        voters = store.document(voters_key(name)) or dict.fromkeys(first.data["agents"], "")
        is_fixed = decision is not None and decided_via(decision.data) == "fix"
        hours = max(decision.time - first.time, 0) / _HOUR if decision and is_fixed else None
        # Its first score: a decision moves the weights, and so every later one.
        status = decision.data["status"] if decision else None
        cases.append(_TrackedFinding(first.time, first.data["score"], voters, status, hours))
    return cases


def _grouped(values: Iterable[_T], keys: Callable[[_T], Iterable[str]]) -> dict[str, list[_T]]:
    groups: dict[str, list[_T]] = defaultdict(list)
    for value in values:
        for key in keys(value):
            groups[key].append(value)
    return groups


def _rules(case: _TrackedFinding) -> list[str]:
    return [rule_key(reviewer, rule) for reviewer, rule in case.voters.items() if rule]


def _week(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%G-W%V}"


def _rows(groups: dict[str, list[_TrackedFinding]]) -> list[Row]:
    rows = (_row(name, cases) for name, cases in groups.items())
    return sorted(rows, key=lambda row: (-row["reported"], row["name"]))


def _row(name: str, cases: Sequence[_TrackedFinding]) -> Row:
    accepted = sum(case.status == "accepted" for case in cases)
    rejected = sum(case.status == "rejected" for case in cases)
    hours = [case.hours_to_fix for case in cases if case.hours_to_fix is not None]
    return {
        "name": name,
        "reported": len(cases),
        "accepted": accepted,
        "rejected": rejected,
        "open": len(cases) - accepted - rejected,
        "fixed": len(hours),
        "resolution_rate": _share(accepted, len(cases)),
        "false_positive_rate": _share(rejected, accepted + rejected),
        "median_hours_to_fix": round(median(hours), 4) if hours else None,
    }


def _period(name: str, cases: Sequence[_TrackedFinding], runs: Sequence[Event]) -> Period:
    """A review that was run twice counts once, but both runs add to the cost."""
    reviews = _grouped(runs, lambda run: [run.data["review_id"]]).values()
    gated, blocked = (
        sum(any(run.data[key] for run in repeats) for repeats in reviews)
        for key in ("gated", "blocked")
    )
    return {
        **_row(name, cases),
        "reviews": len(reviews),
        "gated": gated,
        "blocked": blocked,
        "incomplete": sum(repeats[0].data["incomplete"] for repeats in reviews),
        "block_rate": _share(blocked, gated),
        "cost": round(sum(run.data["cost"] or 0.0 for run in runs), 4),
        "unpriced": sum(run.data["cost"] is None for run in runs),
        "tokens": sum(run.data["tokens"] for run in runs),
    }


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def _weights(path: Path) -> list[Weight]:
    """The weights come from the history, which also has decisions that name no finding."""
    history = load_history(path)
    weights = history.weights()
    return [
        Weight(
            name=name, accepted=each["accepted"], rejected=each["rejected"], weight=weights[name]
        )
        for name, each in sorted(history.data["persona"].items())
    ]
