"""Knowing a finding again after a push, a rebase or a rewording."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import TypedDict

from bug_hunter.core.contracts import SEVERITIES, Severity, VerdictItem
from bug_hunter.fusion.fingerprints import same_bug

LONGEST_DESCRIPTION = 300
NEAR_LINES = 3
_COMPARED_CHARACTERS = 120  # a snippet's long lines are cut
_COMMENT = re.compile(r"(?:^|\s)(?:#(?![\[!a-z])|#\s*noqa|//|/\*|<!--|-- ).*")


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


def sighting_of(
    item: VerdictItem, review_id: str, nearby: Mapping[int, str] | None = None
) -> Sighting:
    """`nearby` are redacted lines around it, for a finding that was reviewed without its code."""
    findings = item["findings"]
    shown = next((each for each in findings if "snippet" in each), None)
    lines = nearby or {}
    if shown:
        lines = dict(enumerate(shown["snippet"]["lines"], shown["snippet"]["start"]))
    return {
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


def line_digest(redacted_line: str) -> str:
    """The same for any spacing and comment, and empty for a line without code."""
    code = "".join(_COMMENT.sub("", redacted_line).split())[:_COMPARED_CHARACTERS]
    return code and blake2b(code.encode(errors="replace"), digest_size=4).hexdigest()


def code_digests(redacted_lines: Iterable[str]) -> list[str]:
    return list(filter(None, map(line_digest, redacted_lines)))


def match(earlier: Sequence[Sighting], current: Sequence[Sighting]) -> dict[int, int]:
    """For each earlier finding that is still reported, its index among the current ones."""
    by_fingerprint = {now["fingerprint"]: index for index, now in enumerate(current)}
    pairs: dict[int, int] = {}
    for index, then in enumerate(earlier):
        same = by_fingerprint.get(then["fingerprint"])
        if same is not None and _same_kind(then, current[same]):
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
        for new in {*candidates[then["file"]], *candidates[then["code"]]}
        if (likeness := _likeness(then, current[new]))
    ]
    for _, old, new in sorted(scored, reverse=True):
        if -old not in pairs and -new not in taken:
            pairs[-old] = -new
            taken.add(-new)
    return pairs


def is_unedited(then: Sighting, now: Sighting) -> bool:
    """Whether what was said of a finding still holds. A model may point a line or two aside."""
    is_aside = then["code"] in now["around"] and now["code"] in then["around"]
    return then["code"] == now["code"] or (is_aside and not _rules(then))


def _likeness(then: Sighting, now: Sighting) -> float:
    """Zero for different findings."""
    same_line = bool(then["code"]) and then["code"] == now["code"]
    overlap = len(set(then["around"]) & set(now["around"])) / max(len(set(then["around"])), 1)
    if then["file"] != now["file"]:
        placed = then["around"] == now["around"]
    else:
        placed = same_line or overlap >= 1 / 2 or abs(then["line"] - now["line"]) <= NEAR_LINES
    if placed and _same_kind(then, now):
        return 1 + same_line + overlap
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
