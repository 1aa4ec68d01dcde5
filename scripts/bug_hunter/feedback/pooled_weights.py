"""A rule's weight starts from its precision in the pool, until the project has its own record."""

from collections.abc import Mapping
from pathlib import Path

from bug_hunter.core.contracts import (
    SEVERITIES,
    Buckets,
    Verdict,
    VerdictItem,
    all_items,
    with_items,
)
from bug_hunter.core.errors import InputError
from bug_hunter.feedback.history import PRIOR_DECISIONS, load_history
from bug_hunter.feedback.review_paths import review_paths_at
from bug_hunter.findings.reranking import with_notes
from bug_hunter.findings.verdict import decide
from bug_hunter.findings.weights import HIGHEST_WEIGHT, LOWEST_WEIGHT, NEUTRAL_WEIGHT, rule_key
from bug_hunter.memory.sharing.pool import Tallies, pool_of

_RANGE = HIGHEST_WEIGHT - LOWEST_WEIGHT


def with_pooled_precision(verdict: Verdict, buckets: Buckets, root: Path, folder: Path) -> Verdict:
    """Vote again with the pool. Whatever could gate keeps the vote that it had without it."""
    pool = pool_of(root)
    if pool is None or not pool["rules"]:
        return verdict
    try:
        decided = _own_decisions(review_paths_at(folder, root).history)
    except InputError as error:
        return with_notes(verdict, f"The pool was not used: {error}")
    weights = dict(verdict["weights"])
    for rule, counts in pool["rules"].items():
        own = weights.get(rule, weights.get(rule.partition("/")[0], NEUTRAL_WEIGHT))
        weights[rule] = pooled_weight(own, decided.get(rule, 0), counts)
    again = decide(buckets, verdict["threshold"], weights)
    pooled = {item["bucket_id"]: item for item in all_items(again)}
    gated = SEVERITIES[: SEVERITIES.index(verdict.get("fail_on_severity", "critical")) + 1]
    items = (
        item
        if item["severity"] in gated
        else _moved(item, pooled[item["bucket_id"]], pool["rules"])
        for item in all_items(verdict)
    )
    return with_items(verdict, items)


def pooled_weight(own: float, decided: int, pooled: Mapping[str, int]) -> float:
    """The pool shifts the prior, so its effect fades with each of the project's own decisions."""
    accepted, rejected = pooled.get("accepted", 0), pooled.get("rejected", 0)
    lean = _RANGE / 2 * (accepted - rejected) / (accepted + rejected + PRIOR_DECISIONS)
    weight = own + lean * PRIOR_DECISIONS / (PRIOR_DECISIONS + decided)
    return round(min(max(weight, LOWEST_WEIGHT), HIGHEST_WEIGHT), 2)


def _own_decisions(history_path: Path) -> dict[str, int]:
    history = load_history(history_path)
    return {
        rule_key(reviewer, rule): totals["accepted"] + totals["rejected"]
        for reviewer, rules in history.data["rules"].items()
        for rule, totals in rules.items()
    }


def _moved(own: VerdictItem, pooled: VerdictItem, tallies: Tallies) -> VerdictItem:
    if pooled["score"] == own["score"]:
        return own
    rules = {rule_key(each["agent"], each.get("rule", "")) for each in own["findings"]}
    reasons = [
        f"In the hub's pool, {rule} was accepted {tallies[rule].get('accepted', 0)} of "
        f"{sum(tallies[rule].values())} times. Without the pool the score is {own['score']:g}."
        for rule in sorted(rules & tallies.keys())
    ]
    return {**pooled, "score_reasons": [*reasons, *pooled["score_reasons"]]}
