"""Classifying fixes by the kind of edit, and advising on the usual kind for a suspect."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from bug_hunter.diagnosis.curvature import CurvatureMap, fresh_curvature
from bug_hunter.diagnosis.node_report import NodeReport
from bug_hunter.diagnosis.parameters import HIGH
from bug_hunter.memory.events import Event
from bug_hunter.memory.sharing.pool import Experience, experience_of, rule_outcomes
from bug_hunter.memory.store import Store, open_store

PATTERNS = {
    "guard": "added a check",
    "condition": "changed a condition",
    "error_handling": "changed error handling",
    "waiting": "changed waiting or locking",
    "operator": "changed an operator",
    "value": "changed a literal",
    "name": "used another name",
    "return": "changed what is returned",
    "call": "changed a call",
    "addition": "added a step",
    "removal": "removed code",
    "rewrite": "rewrote the logic",
}
_MOST_LINES = 12  # changed; beyond that it is no single kind of edit
_POOLED_FIXES = 12  # the pool counts as at most this many of the project's own
_FEWEST_FIXES = 5
_PATTERNS_NAMED = 3
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|\w+|[-+*/%<>=!&|^?]+|\S""")
_COMMENT = re.compile(r"\s*(#|//|/\*|\*(\s|/|$)|$)")
_LITERAL = re.compile(r"""["'\d]|([Tt]rue|[Ff]alse|None|null|nil|undefined)$""")
_OPERATOR = re.compile(r"[-+*/%<>=!&|^?]+$|(and|or|not|is|in)$")
_BRANCHES = {"if", "elif", "while", "case"}
_ERRORS = {"try", "except", "catch", "finally", "recover", "map_err"}
_WAITS = {"await", "async", "synchronized", "lock", "Lock", "RLock", "Unlock", "Wait"}


def pattern_of(diff: Sequence[str]) -> str | None:
    """The kind of edit that a diff makes. None if it changes no code."""
    old, new = _code(diff, "-"), _code(diff, "+")
    before, after = _tokens(old), _tokens(new)
    removed, added = before - after, after - before
    if not (removed or added):
        return None
    if len(old) + len(new) > _MOST_LINES:
        return "rewrite"
    changed = {*removed, *added}
    fits = {
        "error_handling": changed & _ERRORS,
        "waiting": changed & _WAITS,
        "guard": "if" in added,
        "removal": not new,
        "addition": not old,
        "condition": any(_BRANCHES.intersection(_TOKEN.findall(line)) for line in old),
        "operator": all(map(_OPERATOR.match, changed)),
        "value": all(map(_LITERAL.match, changed)),
        "name": all(map(str.isidentifier, changed)),
        "return": "return" in before,
        "call": "(" in after,
    }
    return next((pattern for pattern, applies in fits.items() if applies), "rewrite")


def _code(diff: Sequence[str], sign: str) -> list[str]:
    return [line[1:] for line in diff if line.startswith(sign) and not _COMMENT.match(line[1:])]


def _tokens(lines: list[str]) -> Counter[str]:
    return Counter(token for line in lines for token in _TOKEN.findall(line))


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
    """How the fixed node had shown up in the failures, in the words of the hub's schema."""
    for pressure in store.on_node("pressure", fix.node, until=fix.time, limit=1):
        if pressure.data["direct"]:
            return "direct"
        if fresh_curvature(pressure.data["weight"]) >= HIGH:
            return "singularity"
    return "pressed"


def expected_patterns(own: Mapping[str, int], pooled: Mapping[str, int]) -> dict[str, float]:
    """Fixes by pattern, the commonest first."""
    share = min(1.0, _POOLED_FIXES / max(sum(pooled.values()), 1))
    counts = {each: own.get(each, 0) + share * pooled.get(each, 0) for each in PATTERNS}
    return dict(sorted(counts.items(), key=lambda pair: -pair[1]))


def add_usual_fixes(
    nodes: Sequence[NodeReport], store: Store, curvatures: CurvatureMap, pool: Experience
) -> None:
    """Add advice to the first suspect, unless it has an earlier fix of its own to show."""
    if not nodes or "evidence" not in (node := nodes[0]) or "last_fix" in node:
        return
    is_direct = curvatures.pressures[node["id"]][0].event.data["direct"]
    shape = "direct" if is_direct else "singularity" if node["is_singularity"] else "pressed"
    counts = expected_patterns(_fix_patterns(store)[shape], pool["fixes"].get(shape, {}))
    if (total := sum(counts.values())) >= _FEWEST_FIXES:
        usual = [f"{PATTERNS[each]} ({n / total:.0%})" for each, n in counts.items() if n]
        text = f"fixes in such places, here and in the pool, {', '.join(usual[:_PATTERNS_NAMED])}"
        node["advice"].append({"rule": "usual_fix", "text": text})
