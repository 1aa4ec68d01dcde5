"""Finding the user's remembered decision on each item of a verdict."""

from collections.abc import Iterator, Mapping
from itertools import product, starmap
from typing import Any

from bug_hunter.core.contracts import VerdictItem
from bug_hunter.feedback.ignores import BY_COMMENT
from bug_hunter.findings.identity import same_bug
from bug_hunter.memory.decided import Decisions
from bug_hunter.memory.events import Event
from bug_hunter.memory.project_memory import Memory
from bug_hunter.memory.reviews import Place, Places, rules_of


class RememberedDecisions:
    def __init__(self, memory: Memory, items: list[VerdictItem]) -> None:
        self._places = Places(memory.graph)
        self._at: dict[Place, list[VerdictItem]] = {}
        for item in items:
            self._at.setdefault(self._places.of(item), []).append(item)
        self.in_code = Decisions(memory).on

    def node_of(self, item: VerdictItem) -> str:
        return self._places.of(item).node

    def on(self, item: VerdictItem) -> Event | None:
        """The latest decision on an item whose code has not changed since."""
        place = self._places.of(item)
        # An ignore comment counts while it is in the code, not because it once was.
        lasting = (
            d for d in self.in_code(place.node) if not d.data["reason"].startswith(BY_COMMENT)
        )
        return next((d for d in lasting if self._means(d, item, place)), None)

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
