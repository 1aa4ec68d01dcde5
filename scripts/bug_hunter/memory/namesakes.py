"""Matching a stored failure to its own test, among tests that have the same title."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from bug_hunter.memory.events import Event, digest
from bug_hunter.testing.results import Outcome, TestResult, one_per_id, title_of, with_place


def marks_of(result: TestResult) -> dict[str, object]:
    """The fields that a stored failure needs, so that `Outcomes` can find its test again."""
    return {"place": " ".join(_hashed(result.place)), "copies": result.copies}


def _hashed(place: Iterable[str]) -> list[str]:
    return [digest(part).hex()[:8] if part else "-" for part in place]


class Outcomes:
    def __init__(self, results: Iterable[TestResult]) -> None:
        self._by_title: dict[str, list[TestResult]] = defaultdict(list)
        for result in results:
            self._by_title[title_of(result.id)].append(result)

    def has_title_of(self, failure: Event) -> bool:
        return title_of(failure.subject) in self._by_title

    def of(self, failure: Event) -> Outcome | None:
        """The outcome in this run of the test that failed. None if that test did not run."""
        same = one_per_id(
            replace(each, id="")
            for each in self._by_title.get(title_of(failure.subject), ())
            if _is_same_place(each, failure)
        )
        if not same:
            return None
        is_whole = same[0].copies >= failure.data.get("copies", 1)
        return same[0].outcome if is_whole or same[0].outcome != "passed" else None


def beside_open(results: Iterable[TestResult], failing: Mapping[str, Event]) -> list[TestResult]:
    """Add its place to an id that an open failure of another test already has."""
    return [
        with_place(each)
        if each.id in failing and not _is_same_place(each, failing[each.id])
        else each
        for each in results
    ]


def _is_same_place(result: TestResult, failure: Event) -> bool:
    """A part of the place that either report leaves out counts as equal."""
    pairs = zip(str(failure.data.get("place") or "").split(), _hashed(result.place), strict=False)
    return all(then == now or "-" in (then, now) for then, now in pairs)
