"""Recognising a finding again after a push, a rebase or a rewording.

A finding has three digests, which users have stored, so none of them may change: a `fingerprint`
names it in a verdict, a `line_digest` finds its code in a file, and a `Place` ties a decision to
it. All of them say where a finding is. Whether two there are one bug is for `same_bug` to say.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import product, starmap
from typing import Any, NamedTuple, NotRequired, TypedDict

from bug_hunter.core import json_text
from bug_hunter.core.contracts import SEVERITIES, Bucket, Finding, Severity, Snippet, VerdictItem
from bug_hunter.findings.parameters import SAME_BUG_COSINE, SAME_KIND_COSINE
from bug_hunter.findings.similarity import compatibility, cosine
from bug_hunter.findings.wording import read

NEAR_LINES = 3
_LONGEST_DESCRIPTION = 300
_SHORTEST_DISTINCTIVE_LINE = 8  # a shorter one, such as `}`, is identified by its neighbours
_CONTEXT_LINES = 2
_LINE_BYTES, _FINGERPRINT_BYTES, _PLACE_BYTES = 4, 8, 12
_COMPARED_CHARACTERS = 120  # a snippet's long lines are cut
_COMMENT = re.compile(r"(?:^|\s)(?:#(?![\[!a-z])|#\s*noqa|//|/\*|<!--|-- ).*")


class Bug(NamedTuple):
    """What is claimed at a place."""

    descriptions: Sequence[str]
    rules: Collection[str] = ()


def same_bug(then: Bug, now: Bug, *, strict: bool = False) -> bool:
    """Whether two reviews report one bug at a place. If both name rules, those decide.

    With `strict`, a rewording does not count.
    """
    if then.rules and now.rules:
        return not set(then.rules).isdisjoint(now.rules)
    pairs = product(then.descriptions, now.descriptions)
    if strict:  # a stored description may have been cut
        return any(new.startswith(old) for old, new in pairs)
    return any(old == new or _is_rewording(old, new) for old, new in pairs)


def _is_rewording(description: str, other: str) -> bool:
    first, second = read(description), read(other)
    least = SAME_KIND_COSINE if first.kinds & second.kinds else SAME_BUG_COSINE
    return cosine(first.terms, second.terms) * compatibility(first, second) >= least


def bug_of(findings: Sequence[Finding]) -> Bug:
    rules = {rule for finding in findings if (rule := finding.get("rule"))}
    return Bug(list(dict.fromkeys(finding["description"] for finding in findings)), rules)


def line_digest(redacted_line: str) -> str:
    """The same for any spacing and comment, and empty for a line without code."""
    code = "".join(_COMMENT.sub("", redacted_line).split())[:_COMPARED_CHARACTERS]
    return code and blake2b(code.encode(errors="replace"), digest_size=_LINE_BYTES).hexdigest()


def code_digests(redacted_lines: Iterable[str]) -> list[str]:
    return list(filter(None, map(line_digest, redacted_lines)))


def fingerprints(buckets: Sequence[Bucket]) -> list[str]:
    """A different fingerprint for each bucket.

    Buckets that would share one all get a longer key. If the first kept the short one, the
    second would inherit it, and any dismissal with it, once the first is gone.
    """
    keys = [_short_key(bucket) for bucket in buckets]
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
    return [blake2b(key.encode(), digest_size=_FINGERPRINT_BYTES).hexdigest() for key in keys]


def _number_in_order_of_place(keys: list[str], buckets: Sequence[Bucket]) -> None:
    counts, seen = Counter(keys), Counter[str]()
    alike = [index for index, key in enumerate(keys) if counts[key] > 1]
    for index in sorted(alike, key=lambda i: (buckets[i]["line"], buckets[i]["bucket_id"])):
        seen[keys[index]] += 1
        keys[index] += f"\0{seen[keys[index]]}"


def _short_key(bucket: Bucket) -> str:
    """A finding with a rule represents its bucket, since a rule is exact about place and bug."""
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
    return code if len(code) >= _SHORTEST_DISTINCTIVE_LINE else code + _surroundings(finding)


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
    """The kind of bug and the names from the code, which a rewording tends to keep."""
    wording = read(finding["description"])
    if wording.kinds and wording.names:
        return " ".join(sorted(wording.kinds | wording.names))
    return _terms(finding)


def _terms(finding: Finding) -> str:
    """The terms of the description, without numbers, which are often line numbers."""
    return " ".join(sorted([t for t in read(finding["description"]).terms if not t.isdigit()]))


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
    record: FindingRecord = {
        "fingerprint": item["fingerprint"],
        "review_id": review_id,
        "file": item["file"],
        "line": item["line"],
        "severity": item["severity"],
        "description": findings[0]["description"][:_LONGEST_DESCRIPTION],
        "voters": {each["agent"]: each.get("rule", "") for each in reversed(findings)},
        "code": line_digest(lines.get(item["line"], "")),
        "around": code_digests(lines.values()),
    }
    if "function" in item:
        record["function"] = item["function"]
    return record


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
            and same_bug(_bug_in(then), _bug_in(current[same]))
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
    """Whether a finding's line is unchanged. A model may point a line or two beside it."""
    is_aside = then["code"] in now["around"] and now["code"] in then["around"]
    is_same_line = then["code"] == now["code"] or (is_aside and not _bug_in(then).rules)
    return is_same_line and _may_share_function(then, now)


def _may_share_function(then: FindingRecord, now: FindingRecord) -> bool:
    """An equal line in another function is another finding."""
    return "function" not in then or "function" not in now or then["function"] == now["function"]


def _likeness(then: FindingRecord, now: FindingRecord) -> float:
    """How well two records match. It is zero for different findings."""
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
    if placed and same_bug(_bug_in(then), _bug_in(now)):
        return 1 + same_line + same_function + overlap
    # Reworded past recognition. If it also got worse, it is more likely another bug.
    no_worse = SEVERITIES.index(now["severity"]) >= SEVERITIES.index(then["severity"])
    return 1 / 2 if then["fingerprint"] == now["fingerprint"] and no_worse else 0


def _bug_in(record: FindingRecord) -> Bug:
    return Bug([record["description"]], set(filter(None, record["voters"].values())))


class Place(NamedTuple):
    """Where a finding is, in terms that survive moved lines and renames."""

    node: str
    code: str  # changes when the code that the finding is about does
    anchor: str  # distinguishes its line from the node's other lines


def place_in_function(node: str, body_hash: str, lines: Sequence[str], index: int) -> Place:
    """`lines` begin with the function and have no indentation. `index` is the finding's."""
    own = lines[index : index + 1]
    return Place(node, body_hash, _place_digest([own, lines[:index].count("".join(own))]))


def place_in_file(item: VerdictItem, lines: Sequence[str], index: int) -> Place:
    """Outside a function, only the nearest lines count as the finding's code."""
    own, context = lines[index : index + 1], _context(lines, index)
    # Equal blocks in one file are told apart by their order.
    earlier = (n for n in range(min(index, len(lines))) if own and lines[n] == own[0])
    repeats = sum(_context(lines, n) == context for n in earlier)
    anchor = _place_digest([own, repeats] if repeats else own or item["line"])
    return Place(item["file"], _place_digest(context), anchor)


def _context(lines: Sequence[str], index: int) -> list[Sequence[str]]:
    before = list(filter(None, lines[max(0, index - _CONTEXT_LINES) : index]))
    after = list(filter(None, lines[index + 1 : index + 1 + _CONTEXT_LINES]))
    return [before, lines[index : index + 1], after]


def _place_digest(value: object) -> str:
    return blake2b(json_text.dumps(value), digest_size=_PLACE_BYTES).hexdigest()


def items_meant(
    decided: Mapping[str, Any], place: Place, items: Sequence[VerdictItem]
) -> list[VerdictItem]:
    """Of the items at a place, those that a decision is about.

    `decided` is its finding, as in schemas/memory_finding.json. A review lists a bug once, so if
    several items fit, the one with the closest wording is meant.
    """
    if (decided["body"], decided["anchor"]) != (place.code, place.anchor):
        return []
    fitting = [item for item in items if _fits_decision(decided, item)]
    if len(fitting) < 2:
        return fitting
    from rapidfuzz.fuzz import token_sort_ratio  # rarely needed, and slow to import

    def closeness(item: VerdictItem) -> float:
        pairs = product(decided["descriptions"], bug_of(item["findings"]).descriptions)
        return max(starmap(token_sort_ratio, pairs))

    best = max(map(closeness, fitting))
    return [item for item in fitting if closeness(item) == best]


def _fits_decision(decided: Mapping[str, Any], item: VerdictItem) -> bool:
    findings = item["findings"]
    if became_critical := item["severity"] == "critical" != decided["severity"]:
        # The dismissed finding may have been merged with a new one, which nobody has seen.
        findings = [each for each in findings if each["severity"] == "critical"] or findings
    then, now = Bug(decided["descriptions"], decided["rules"]), bug_of(findings)
    has_its_type = decided["type"] in item.get("types", [item["primary_type"]])
    # Similar words are too little to hide what has since been proven, or is now critical.
    strict = became_critical or any(each.get("proven") for each in findings)
    return bool(has_its_type or (then.rules and now.rules)) and same_bug(then, now, strict=strict)
