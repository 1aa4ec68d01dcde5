"""A project's own experience, and the advice that it gives together with the pool's."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from bug_hunter.memory.curvature import HIGH, Field, pressed_curvature
from bug_hunter.memory.events import Event
from bug_hunter.memory.evidence import NodeReport
from bug_hunter.memory.sharing.experience import Experience, experience_of, rule_outcomes
from bug_hunter.memory.sharing.patterns import PATTERNS, pattern_of
from bug_hunter.memory.store import Store, open_store

POOLED_FIXES = 12  # the pool counts as at most this many of the project's own
_FEWEST_FIXES = 5
_PATTERNS_NAMED = 3


def own_experience(root: Path) -> Experience:
    with open_store(root) as store:
        decisions = [event.data for event in store.every("decision")]
        return experience_of(rule_outcomes(decisions), _fix_patterns(store))


def _fix_patterns(store: Store) -> dict[str, Counter[str]]:
    patterns: dict[str, Counter[str]] = defaultdict(Counter)
    for fix in store.every("fix"):
        if fix.node and (pattern := pattern_of(fix.data["diff"])):
            patterns[_shape_before(store, fix)][pattern] += 1
    return patterns


def _shape_before(store: Store, fix: Event) -> str:
    for pressure in store.on_node("pressure", fix.node, until=fix.time, limit=1):
        if pressure.data["direct"]:
            return "direct"
        if pressed_curvature(pressure.data["weight"]) >= HIGH:
            return "singularity"
    return "pressed"


def expected_patterns(own: Mapping[str, int], pooled: Mapping[str, int]) -> dict[str, float]:
    """Fixes by pattern, the commonest first."""
    share = min(1.0, POOLED_FIXES / max(sum(pooled.values()), 1))
    counts = {each: own.get(each, 0) + share * pooled.get(each, 0) for each in PATTERNS}
    return dict(sorted(counts.items(), key=lambda pair: -pair[1]))


def add_usual_fixes(
    nodes: Sequence[NodeReport], store: Store, field: Field, pool: Experience
) -> None:
    """Advise on the first suspect. Where it was fixed before, that fix says more."""
    if not nodes or "evidence" not in (node := nodes[0]) or "last_fix" in node:
        return
    is_direct = field.pressures[node["id"]][0].event.data["direct"]
    shape = "direct" if is_direct else "singularity" if node["is_singularity"] else "pressed"
    counts = expected_patterns(_fix_patterns(store)[shape], pool["fixes"].get(shape, {}))
    if (total := sum(counts.values())) >= _FEWEST_FIXES:
        usual = [f"{PATTERNS[each]} ({n / total:.0%})" for each, n in counts.items() if n]
        text = f"fixes in such places, here and in the pool, {', '.join(usual[:_PATTERNS_NAMED])}"
        node["advice"].append({"rule": "usual_fix", "text": text})
