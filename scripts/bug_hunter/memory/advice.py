"""The three experience rules."""

from itertools import pairwise
from typing import Literal, TypedDict

from bug_hunter.memory.events import Event
from bug_hunter.memory.project import Memory

_LOOK_UPSTREAM_RUNS = 3
_ASK_A_PERSON_RUNS = 5
_SETTLED_AFTER_RUNS = 3  # a fix that is followed at once by the next failure settled nothing
_SERIOUS_WEIGHT = 0.5  # a failing test runs much code that it says nothing about
_RUNS_READ = 50


class Advice(TypedDict):
    rule: Literal["look_upstream", "show_fix", "ask_a_person", "usual_fix"]
    text: str


def advice_for(memory: Memory, node: str) -> list[Advice]:
    """Failures count by the run, since one bug can fail many tests at once."""
    fix = memory.lines.latest("fix", node)
    runs = _unsettled_runs(memory, node)
    unfixed = [run for run in runs if fix is None or run.time > fix.time]
    advice: list[Advice] = []
    if len(runs) >= _ASK_A_PERSON_RUNS:
        text = f"{_count(runs)} failing runs without settling: stop and ask a person"
        advice.append({"rule": "ask_a_person", "text": text})
    if len(unfixed) >= _LOOK_UPSTREAM_RUNS:
        text = f"{_count(unfixed)} failing runs and no fix: look upstream"
        advice.append({"rule": "look_upstream", "text": f"{text}, at its inputs and what it calls"})
    elif fix and unfixed:
        advice.append({"rule": "show_fix", "text": "it was stable since a fix: try that fix again"})
    elif fix:
        text = "stable since its last fix: if it fails again, start from that fix"
        advice.append({"rule": "show_fix", "text": text})
    return advice


def _count(runs: list[Event]) -> str:
    return f"{len(runs)}{'+' if len(runs) == _RUNS_READ else ''}"


def _unsettled_runs(memory: Memory, node: str) -> list[Event]:
    """The failing runs of the node's present trouble, newest first. None if that is over."""
    runs = [
        run
        for run in memory.lines.events("pressure", node, limit=_RUNS_READ)
        if not run.data["flaky"] and (run.data["direct"] or run.data["weight"] >= _SERIOUS_WEIGHT)
    ]
    if not runs or not memory.store.is_failing(runs[0].data["first_test"]):
        return []
    for count, (later, earlier) in enumerate(pairwise(runs), 1):
        if later.data["streak"] == 1 and _is_long_gap(memory, earlier.time, later.time):
            return runs[:count]
    return runs


def _is_long_gap(memory: Memory, since: float, until: float) -> bool:
    runs = memory.store.on_node("run", "", since=since, until=until, limit=_SETTLED_AFTER_RUNS + 1)
    return len(runs) > _SETTLED_AFTER_RUNS  # the failing run at `until` is among them
