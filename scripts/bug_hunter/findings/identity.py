"""Knowing a finding again after a push, a rebase or a rewording."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import NotRequired, TypedDict

from bug_hunter.core.contracts import SEVERITIES, Bucket, Finding, Severity, Snippet, VerdictItem
from bug_hunter.findings.similarity import compatibility, cosine
from bug_hunter.findings.wording import read

_COMPARED_CHARACTERS = 120  # a snippet's long lines are cut
_COMMENT = re.compile(r"(?:^|\s)(?:#(?![\[!a-z])|#\s*noqa|//|/\*|<!--|-- ).*")


def line_digest(redacted_line: str) -> str:
    """The same for any spacing and comment, and empty for a line without code."""
    code = "".join(_COMMENT.sub("", redacted_line).split())[:_COMPARED_CHARACTERS]
    return code and blake2b(code.encode(errors="replace"), digest_size=4).hexdigest()


def code_digests(redacted_lines: Iterable[str]) -> list[str]:
    return list(filter(None, map(line_digest, redacted_lines)))


DIGEST_BYTES = 8
TELLING_LENGTH = 8  # a shorter line, such as `}` or `try:`, is known by its neighbours
# Between two wordings of one bug on one line. Less will do if both name the same kind of bug.
_LEAST_COSINE, _LEAST_COSINE_OF_ONE_KIND = 0.25, 0.1


def same_bug(description: str, other: str) -> bool:
    """Whether two descriptions of one place, from different reviews, tell of the same bug."""
    first, second = read(description), read(other)
    least = _LEAST_COSINE_OF_ONE_KIND if first.kinds & second.kinds else _LEAST_COSINE
    return cosine(first.terms, second.terms) * compatibility(first, second) >= least


def fingerprints(buckets: Sequence[Bucket]) -> list[str]:
    """One for each bucket, all different.

    Buckets that would share one all get a longer basis. If the first kept the short one, the
    second would inherit it, and any dismissal with it, once the first is gone.
    """
    keys = [_basis(bucket) for bucket in buckets]
    for refine in (_surroundings, _gist, _terms):
        shared = {key for key, count in Counter(keys).items() if count > 1}
        if not shared:
            break
        keys = [
            f"{key}\0{refine(bucket['findings'][0])}" if key in shared else key
            for key, bucket in zip(keys, buckets, strict=True)
        ]
    else:
        _number_in_order_of_place(keys, buckets)
    return [blake2b(key.encode(), digest_size=DIGEST_BYTES).hexdigest() for key in keys]


def _number_in_order_of_place(keys: list[str], buckets: Sequence[Bucket]) -> None:
    counts, seen = Counter(keys), Counter[str]()
    alike = [index for index, key in enumerate(keys) if counts[key] > 1]
    for index in sorted(alike, key=lambda i: (buckets[i]["line"], buckets[i]["bucket_id"])):
        seen[keys[index]] += 1
        keys[index] += f"\0{seen[keys[index]]}"


def _basis(bucket: Bucket) -> str:
    """A rule is exact about the place and the bug, so it speaks for a bucket that has one."""
    findings = bucket["findings"]
    ruled = [finding for finding in findings if "rule" in finding]
    lead = min(ruled, key=lambda finding: finding["rule"]) if ruled else findings[0]
    return f"{bucket['file']}\0{lead.get('rule') or lead['type']}\0{_code(lead) or _gist(lead)}"


def _code(finding: Finding) -> str:
    """The code at the finding's place, without spaces; empty if it is not known."""
    if not (snippet := finding.get("snippet")) or finding["line"] < snippet["start"]:
        return ""
    first = _index(finding, snippet)
    # Where a model says that a bug ends varies from run to run.
    more = max(int(finding.get("end_line", 0) - finding["line"]), 0) if "rule" in finding else 0
    code = _squeezed("".join(snippet["lines"][first : first + more + 1]))
    return code if len(code) >= TELLING_LENGTH else code + _surroundings(finding)


def _surroundings(finding: Finding) -> str:
    """The nearest line of code on either side."""
    if not (snippet := finding.get("snippet")):
        return ""
    index = max(_index(finding, snippet), 0)
    sides = reversed(snippet["lines"][:index]), snippet["lines"][index + 1 :]
    return "\0".join(next(filter(None, map(_squeezed, side)), "") for side in sides)


def _index(finding: Finding, snippet: Snippet) -> int:
    return int(finding["line"] - snippet["start"])  # JSON Schema takes 12.0 for an integer


def _squeezed(code: str) -> str:
    return "".join(code.split())


def _gist(finding: Finding) -> str:
    """What rewording tends to leave alone: the kind of bug, and the names from the code."""
    wording = read(finding["description"])
    if wording.kinds and wording.names:
        return " ".join(sorted(wording.kinds | wording.names))
    return _terms(finding)


def _terms(finding: Finding) -> str:
    """Without numbers, which are often those of lines."""
    return " ".join(sorted([t for t in read(finding["description"]).terms if not t.isdigit()]))


LONGEST_DESCRIPTION = 300
NEAR_LINES = 3


class FindingRecord(TypedDict):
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


def record_of(
    item: VerdictItem, review_id: str, nearby: Mapping[int, str] | None = None
) -> FindingRecord:
    """`nearby` are redacted lines around it, for a finding that was reviewed without its code."""
    findings = item["findings"]
    shown = next((each for each in findings if "snippet" in each), None)
    lines = nearby or {}
    if shown:
        lines = dict(enumerate(shown["snippet"]["lines"], shown["snippet"]["start"]))
    sighting: FindingRecord = {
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
    earlier: Sequence[FindingRecord],
    current: Sequence[FindingRecord],
    file_of: Callable[[FindingRecord], str | None] = lambda _: None,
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
    then: FindingRecord,
    file: str | None,
    current: Sequence[FindingRecord],
    by_place: dict[str, list[int]],
) -> Iterator[tuple[int, float]]:
    indexes = by_place[file] if file else {*by_place[then["file"]], *by_place[then["code"]]}
    moved: FindingRecord = {**then, "file": file or then["file"]}
    return ((new, likeness) for new in indexes if (likeness := _likeness(moved, current[new])))


def is_unedited(then: FindingRecord, now: FindingRecord) -> bool:
    """Whether what was said of a finding still holds. A model may point a line or two aside."""
    is_aside = then["code"] in now["around"] and now["code"] in then["around"]
    is_same_line = then["code"] == now["code"] or (is_aside and not _rules(then))
    return is_same_line and _may_share_function(then, now)


def _may_share_function(then: FindingRecord, now: FindingRecord) -> bool:
    """The same line in another function is a look-alike."""
    return "function" not in then or "function" not in now or then["function"] == now["function"]


def _likeness(then: FindingRecord, now: FindingRecord) -> float:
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


def _same_kind(then: FindingRecord, now: FindingRecord) -> bool:
    if _rules(then) and _rules(now):
        return not _rules(then).isdisjoint(_rules(now))
    first, second = then["description"], now["description"]
    return first == second or same_bug(first, second)


def _rules(sighting: FindingRecord) -> set[str]:
    return set(filter(None, sighting["voters"].values()))
