"""Joining the groups of one bug that reviewers placed apart, or gave different types.

One reviewer names the cause and another the symptom. Place is no help then, so this asks for more:
long descriptions that say the same, or one line with one fix.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, product
from statistics import fmean

from bug_hunter.core.contracts import Finding
from bug_hunter.findings import similarity
from bug_hunter.findings.clustering import Limits, Linkage, promising_pairs, source_of
from bug_hunter.findings.parameters import (
    DETAILED_TERMS,
    FAR_SHARE,
    NEAR_SHARE,
    SHORTEST_TELLING_FIX,
)
from bug_hunter.findings.wording import read

Group = list[Finding]
Margins = dict[tuple[int, int], float]
DUPLICATE = "duplicate"
_MOST_COMPARED = 3  # of a group's findings
# "duplicate of BUG-001" and "dupe", but not "duplicate keys are fine here".
_SAYS_DUPLICATE = (
    r"(?i)(?<!not a )(?<!no )\bdup(?:e|licated?)?(?:\W*$|\s*[:,;(-]| (?:of|finding|report|BUG-))"
    r"|(?<!not the )\bsame (?:\w+ )?as BUG-\d"
)


def calls_it_a_duplicate(decision: Mapping[str, object]) -> bool:
    """Whether a finding was rejected only because another says the same. It was then not wrong."""
    reason = str(decision.get("reason", ""))
    return decision["status"] == "rejected" and bool(reason and re.search(_SAYS_DUPLICATE, reason))


def duplicates(groups: Sequence[Group], limits: Limits) -> list[list[Group]]:
    """The groups of each bug. A reviewer who listed two findings separately meant two bugs."""
    bugs = [[group] for group in groups]
    sources = [set(map(_list_of, group)) for group in groups]

    def join(kept: int, absorbed: int) -> bool:
        if not sources[kept].isdisjoint(sources[absorbed]):
            return False
        bugs[kept] += bugs[absorbed]
        bugs[absorbed] = []
        sources[kept] |= sources[absorbed]
        return True

    if len(set().union(*sources)) > 1:
        Linkage(join).grow(_by_wording(groups, limits) | dict.fromkeys(_by_fix(groups), 1.0))
    return [bug for bug in bugs if bug]


def are_near(first: Finding, second: Finding, window: int) -> bool:
    first, second = sorted((first, second), key=lambda finding: finding["line"])
    gap = second["line"] - max(first["line"], first.get("end_line", 0))
    return first["file"] == second["file"] and gap <= window


def _list_of(finding: Finding) -> object:
    """What stands from an earlier review was not listed beside the reviewer's fresh findings."""
    return source_of(finding), bool(finding.get("standing"))


def _is_exact(finding: Finding) -> bool:
    """A rule or a failing test is about its own place, and a style remark is about no bug."""
    return "rule" in finding or any(map(finding.get, ("proven", "unlocated", "style")))


def _by_wording(groups: Sequence[Group], limits: Limits) -> Margins:
    detailed = {
        index: long[:_MOST_COMPARED]
        for index, group in enumerate(groups)
        if (long := list(filter(_is_detailed, group))) and not any(map(_is_exact, group))
    }
    findings = list(chain.from_iterable(detailed.values()))
    wordings = {id(each): read(each["description"]) for each in findings}
    weighed = similarity.distinctive_terms([(_list_of(f), wordings[id(f)]) for f in findings])
    terms = dict(zip(wordings, weighed, strict=True))

    def likeness(first: Finding, second: Finding) -> float:
        one, other = wordings[id(first)], wordings[id(second)]
        if similarity.share_a_template(one, other):  # one kind of mistake, made twice
            return 0.0
        cosine = similarity.cosine(terms[id(first)], terms[id(second)])
        return cosine * similarity.compatibility(one, other)

    margins, indexes = {}, list(detailed)
    for pair in promising_pairs([terms[id(each[0])] for each in detailed.values()]):
        i, j = indexes[pair[0]], indexes[pair[1]]
        first, second = groups[i][0], groups[j][0]
        if are_near(first, second, limits.line_window):
            # Less has already been asked of two reviewers' findings of one type.
            were_compared = first["type"] == second["type"] and source_of(first) != source_of(
                second
            )
            share = None if were_compared else NEAR_SHARE
        else:
            share = FAR_SHARE if limits.line_window and not _are_twins(first, second) else None
        if share and _list_of(first) != _list_of(second):
            mean = fmean(likeness(*each) for each in product(detailed[i], detailed[j]))
            margins[i, j] = mean - share * limits.any_type
    return margins


def _is_detailed(finding: Finding) -> bool:
    text = finding["description"]
    return len(text) > 3 * DETAILED_TERMS and len(read(text).terms) >= DETAILED_TERMS


def _are_twins(first: Finding, second: Finding) -> bool:
    """Whether both point at nearly the same code, which then needs mending in both places."""
    one, other = _line_of(first), _line_of(second)
    return bool(one and other) and similarity.share_a_template(read(one), read(other))


def _line_of(finding: Finding) -> str:
    if not (snippet := finding.get("snippet")):
        return ""
    numbered = dict(enumerate(snippet["lines"], int(snippet["start"])))
    return numbered.get(finding["line"], "").strip()


def _by_fix(groups: Sequence[Group]) -> Iterator[tuple[int, int]]:
    holders: dict[object, list[tuple[int, Finding]]] = defaultdict(list)
    for index, group in enumerate(groups):
        for finding in group:
            fix = "".join(finding.get("fix_code", "").split())
            if len(fix) >= SHORTEST_TELLING_FIX and not _is_exact(finding):
                holders[finding["file"], finding["line"], fix].append((index, finding))
    for (first, finding), *others in holders.values():
        if (rest := {index for index, _ in others} - {first}) and _is_own_fix(finding):
            yield from ((first, index) for index in sorted(rest))


def _is_own_fix(finding: Finding) -> bool:
    """General advice, such as "check the input", would fit any bug."""
    subject = read(_line_of(finding) or finding["description"]).terms
    return not subject.keys().isdisjoint(read(finding["fix_code"]).terms)
