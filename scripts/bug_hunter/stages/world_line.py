"""Applying the user's earlier decisions, and ranking findings by the record of their code."""

from collections.abc import Iterator, Mapping
from itertools import product, starmap
from typing import Any

from bug_hunter.core.contracts import Verdict, VerdictItem
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.terminal import plural
from bug_hunter.diagnosis.node_report import advice_for
from bug_hunter.feedback.ignores import BY_COMMENT
from bug_hunter.findings.identity import same_bug
from bug_hunter.findings.reranking import Boost, noting, reranked
from bug_hunter.graph import Graph
from bug_hunter.memory.decided import Decisions
from bug_hunter.memory.events import Event
from bug_hunter.memory.project_memory import Memory, open_memory
from bug_hunter.memory.reviews import Place, Places, rules_of

_CONFIRMED_BOOST, _DISMISSED_BOOST, _UNSETTLED_BOOST = 0.15, -0.1, 0.1


def world_line(verdict: Verdict, graph: Graph) -> Verdict:
    places = Places(graph)
    try:
        with open_memory(graph) as memory:
            everything = [*verdict["accepted"], *verdict["rejected"]]
            record = _Record(memory, places, everything)
            was_accepted = {item["bucket_id"] for item in verdict["accepted"]}
            items = [_with_function(record.decided(item), graph) for item in everything]
            stands = {
                item["bucket_id"]: item["outcome"] == "accepted"
                or (item["bucket_id"] in was_accepted and item["outcome"] != "dismissed")
                for item in items
            }
            decided: Verdict = {
                **verdict,
                "accepted": [item for item in items if stands[item["bucket_id"]]],
                "rejected": [item for item in items if not stands[item["bucket_id"]]],
            }
            return reranked(decided, "world_line", record.boosts)
    except BugHunterError as error:
        return noting(verdict, error)


def _with_function(item: VerdictItem, graph: Graph) -> VerdictItem:
    """By this, an answer on a pull request tells its finding from a look-alike."""
    node = graph.node_at(item["file"], item["line"])
    return {**item, "function": "" if node.kind == "file" else node.name} if node else item


class _Record:
    def __init__(self, memory: Memory, places: Places, items: list[VerdictItem]) -> None:
        self._memory, self._places = memory, places
        self._at: dict[Place, list[VerdictItem]] = {}
        for item in items:
            self._at.setdefault(places.of(item), []).append(item)
        self._on = Decisions(memory).on

    def decided(self, item: VerdictItem) -> VerdictItem:
        """The item as the user's last word on it leaves it."""
        place = self._places.of(item)
        # A comment holds while it stands there and is trusted, not because it once did.
        words = (d for d in self._on(place.node) if not d.data["reason"].startswith(BY_COMMENT))
        decision = next((d for d in words if self._means(d, item, place)), None)
        if decision is None:
            return item
        reason = f": {decision.data['reason']}" if decision.data["reason"] else ""
        reasons = [r for r in item["score_reasons"] if not r.startswith(("Dismissed", "Accepted"))]
        if decision.data["status"] == "rejected":
            reasons.append(f"Dismissed by the user, and its code has not changed since{reason}")
            return {**item, "outcome": "dismissed", "disputed": False, "score_reasons": reasons}
        if item["disputed"] or item["outcome"] in ("dismissed", "refuted"):
            reasons.append(f"Accepted by the user{reason}")
            return {**item, "outcome": "accepted", "disputed": False, "score_reasons": reasons}
        return item

    def boosts(self, item: VerdictItem) -> list[Boost]:
        if item["outcome"] == "dismissed":
            return []
        node = self._places.of(item).node
        last_words = {d.data["fingerprint"]: d.data for d in reversed(self._on(node))}.values()
        confirmed = sum(word["status"] == "accepted" for word in last_words)
        dismissed = sum(
            word["status"] == "rejected" and word["finding"]["type"] == item["primary_type"]
            for word in last_words
        )
        boosts = [
            Boost(_UNSETTLED_BOOST, advice["text"])
            for advice in advice_for(self._memory, node)
            if advice["rule"] != "show_fix"
        ]
        if confirmed:
            reason = f"the user accepted {plural(confirmed, 'finding')} in this code"
            boosts.append(Boost(_CONFIRMED_BOOST * confirmed / (confirmed + 1), reason))
        if dismissed:
            noun = f"{item['primary_type']} finding"
            reason = f"ranked lower: the user dismissed {plural(dismissed, noun)} in this code"
            boosts.append(Boost(_DISMISSED_BOOST * dismissed / (dismissed + 1), reason))
        return boosts

    def _means(self, decision: Event, item: VerdictItem, place: Place) -> bool:
        """A review lists a bug once, so of the findings that fit a decision the closest is it."""
        if not _is_about(decision, item, place):
            return False
        rivals = [o for o in self._at[place] if o is not item and _is_about(decision, o, place)]
        return all(_likeness(decision, item) >= _likeness(decision, rival) for rival in rivals)


def _is_about(decision: Event, item: VerdictItem, place: Place) -> bool:
    """The same bug, on the same line of the same code. A line can hold two bugs."""
    finding: Mapping[str, Any] = decision.data["finding"]
    if (finding["body"], finding["anchor"]) != (place.code, place.anchor):
        return False
    if is_graver := item["severity"] == "critical" != finding["severity"]:
        # The dismissed finding may have been merged with a new one, which nobody has seen.
        critical = [each for each in item["findings"] if each["severity"] == "critical"]
        item = {**item, "findings": critical or item["findings"]}
    if (rules := rules_of(item)) and finding["rules"]:
        return not rules.isdisjoint(finding["rules"])
    if finding["type"] not in item.get("types", [item["primary_type"]]):
        return False
    pairs = _descriptions(decision, item)
    # Similar words are too little to hide what has since been proven, or is now critical.
    if is_graver or any(each.get("proven") for each in item["findings"]):
        return any(now.startswith(then) for then, now in pairs)
    return any(starmap(same_bug, pairs))


def _likeness(decision: Event, item: VerdictItem) -> float:
    from rapidfuzz.fuzz import token_sort_ratio

    return max(starmap(token_sort_ratio, _descriptions(decision, item)), default=0.0)


def _descriptions(decision: Event, item: VerdictItem) -> Iterator[tuple[str, str]]:
    earlier = decision.data["finding"]["descriptions"]
    return product(earlier, (each["description"] for each in item["findings"]))
