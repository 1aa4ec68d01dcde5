"""Knowing a finding again after a push, a rebase or a rewording."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NotRequired, TypedDict

from bug_hunter.core.contracts import SEVERITIES, Severity, VerdictItem
from bug_hunter.core.line_digests import code_digests, line_digest
from bug_hunter.fusion.fingerprints import same_bug

LONGEST_DESCRIPTION = 300
NEAR_LINES = 3


class Sighting(TypedDict):
    """A finding as one review saw it. It is stored, in the memory and in pull requests."""

    fingerprint: str
    review_id: str
    file: str
    line: int
    severity: Severity
    description: str
    voters: dict[str, str]  # each reviewer, and its rule or ""
    code: str  # the digest of its line; empty if that is not known
    around: list[str]  # the digests of the code around it, its own line included
    function: NotRequired[str]  # empty outside any; missing if the graph was not asked


def sighting_of(
    item: VerdictItem, review_id: str, nearby: Mapping[int, str] | None = None
) -> Sighting:
    """`nearby` are redacted lines around it, for a finding that was reviewed without its code."""
    findings = item["findings"]
    shown = next((each for each in findings if "snippet" in each), None)
    lines = nearby or {}
    if shown:
        lines = dict(enumerate(shown["snippet"]["lines"], shown["snippet"]["start"]))
    sighting: Sighting = {
        "fingerprint": item["fingerprint"],
        "review_id": review_id,
        "file": item["file"],
        "line": item["line"],
        "severity": item["severity"],
        "description": findings[0]["description"][:LONGEST_DESCRIPTION],
        "voters": {each["agent"]: each.get("rule", "") for each in reversed(findings)},
        "code": line_digest(lines.get(item["line"], "")),
        "around": code_digests(lines.values()),
    }
    if "function" in item:
        sighting["function"] = item["function"]
    return sighting


def match(
    earlier: Sequence[Sighting],
    current: Sequence[Sighting],
    file_of: Callable[[Sighting], str | None] = lambda _: None,
) -> dict[int, int]:
    """For each earlier finding that is still reported, its index among the current ones.

    `file_of` tells which file now holds an earlier finding's code, if that is known.
    """
    by_fingerprint = {now["fingerprint"]: index for index, now in enumerate(current)}
    pairs: dict[int, int] = {}
    for index, then in enumerate(earlier):
        same = by_fingerprint.get(then["fingerprint"])
        if (
            same is not None
            and _same_kind(then, current[same])
            and _may_share_function(then, current[same])
        ):
            pairs[index] = by_fingerprint.pop(then["fingerprint"])
    taken = set(pairs.values())
    # A renamed file keeps its lines.
    candidates: dict[str, list[int]] = defaultdict(list)
    for index in set(range(len(current))) - taken:
        for key in filter(None, (current[index]["file"], current[index]["code"])):
            candidates[key].append(index)
    scored = [
        (likeness, -old, -new)
        for old, then in enumerate(earlier)
        if old not in pairs
        for new, likeness in _alike(then, file_of(then), current, candidates)
    ]
    for _, old, new in sorted(scored, reverse=True):
        if -old not in pairs and -new not in taken:
            pairs[-old] = -new
            taken.add(-new)
    return pairs


def _alike(
    then: Sighting, file: str | None, current: Sequence[Sighting], by_place: dict[str, list[int]]
) -> Iterator[tuple[int, float]]:
    indexes = by_place[file] if file else {*by_place[then["file"]], *by_place[then["code"]]}
    moved: Sighting = {**then, "file": file or then["file"]}
    return ((new, likeness) for new in indexes if (likeness := _likeness(moved, current[new])))


def is_unedited(then: Sighting, now: Sighting) -> bool:
    """Whether what was said of a finding still holds. A model may point a line or two aside."""
    is_aside = then["code"] in now["around"] and now["code"] in then["around"]
    is_same_line = then["code"] == now["code"] or (is_aside and not _rules(then))
    return is_same_line and _may_share_function(then, now)


def _may_share_function(then: Sighting, now: Sighting) -> bool:
    """The same line in another function is a look-alike."""
    return "function" not in then or "function" not in now or then["function"] == now["function"]


def _likeness(then: Sighting, now: Sighting) -> float:
    """Zero for different findings."""
    same_line = bool(then["code"]) and then["code"] == now["code"]
    before, after = set(then["around"]), set(now["around"])
    overlap = len(before & after) / max(len(before), 1)
    same_function = bool(then.get("function")) and then["function"] == now.get("function")
    if then["file"] != now["file"]:
        placed = then["around"] == now["around"]
    else:
        is_near = overlap >= 1 / 2 or abs(then["line"] - now["line"]) <= NEAR_LINES
        # The very same words, beside some of the same code, are the finding after a rewrite.
        same_words = overlap > 0 and then["description"] == now["description"]
        placed = same_line or same_function or is_near or same_words
    if placed and _same_kind(then, now):
        return 1 + same_line + same_function + overlap
    # Reworded past recognition. If it also got worse, it is more likely another bug.
    no_worse = SEVERITIES.index(now["severity"]) >= SEVERITIES.index(then["severity"])
    return 1 / 2 if then["fingerprint"] == now["fingerprint"] and no_worse else 0


def _same_kind(then: Sighting, now: Sighting) -> bool:
    if _rules(then) and _rules(now):
        return not _rules(then).isdisjoint(_rules(now))
    first, second = then["description"], now["description"]
    return first == second or same_bug(first, second)


def _rules(sighting: Sighting) -> set[str]:
    return set(filter(None, sighting["voters"].values()))
