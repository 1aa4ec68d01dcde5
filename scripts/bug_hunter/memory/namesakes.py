"""Telling tests with one title apart, so that none passes in the place of another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from bug_hunter.memory.events import Event, digest
from bug_hunter.redaction import redact_text
from bug_hunter.testing.results import Outcome, TestResult, one_per_id

_PLACE = " · in "


def told_apart(results: Sequence[TestResult]) -> list[TestResult]:
    """A title that a run has in several places gets its place added."""
    places = Counter(test for test, _ in {(each.id, each.place) for each in results})
    return [
        _with_place(each) if places[each.id] > 1 and any(each.place) else each for each in results
    ]


def title_of(test: str) -> str:
    return test.partition(_PLACE)[0]


def marks_of(result: TestResult) -> dict[str, object]:
    """What a failure records, for `Outcomes` to know its test by."""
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
        """How the very test that failed went in this run. None if it was not in it."""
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
    """A failure must not take the id of a namesake that failed in another run."""
    return [
        _with_place(each)
        if each.id in failing and not _is_same_place(each, failing[each.id])
        else each
        for each in results
    ]


def _with_place(result: TestResult) -> TestResult:
    place = redact_text(" ".join(filter(None, result.place)))
    return replace(result, id=f"{result.id}{_PLACE}{place}")


def _is_same_place(result: TestResult, failure: Event) -> bool:
    """What one of the two reports does not say is taken to be the same."""
    pairs = zip(str(failure.data.get("place") or "").split(), _hashed(result.place), strict=False)
    return all(then == now or "-" in (then, now) for then, now in pairs)
