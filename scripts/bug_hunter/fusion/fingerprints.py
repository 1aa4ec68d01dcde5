"""Names for buckets that stay the same from one review to the next."""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

from bug_hunter.core.contracts import Bucket, Finding, Snippet
from bug_hunter.fusion.similarity import compatibility, cosine
from bug_hunter.fusion.wording import read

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
