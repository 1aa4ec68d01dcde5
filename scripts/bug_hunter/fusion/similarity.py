"""How alike two descriptions are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import hypot

from bug_hunter.fusion.wording import Wording

# (similarity, cosine). Two reviewers who describe one bug in their own words share about a
# fifth of their terms; at a half they say the same thing.
SCALE = ((0.0, 0.0), (0.35, 0.22), (0.88, 0.5), (1.0, 1.0))
OTHER_KIND_FACTOR = 0.4
OTHER_NAMES_FACTOR = 0.4
TEMPLATE_RATIO = 0.7
_ROUNDING_ERROR = 1e-9


def cosine_for(similarity: float) -> float:
    """The least cosine that reaches a threshold on the scale that users see."""
    (left, low), (right, high) = next(ends for ends in pairwise(SCALE) if similarity <= ends[1][0])
    return low + (high - low) * (similarity - left) / (right - left) - _ROUNDING_ERROR


def telling_terms(statements: Sequence[tuple[object, Wording]]) -> list[Mapping[str, float]]:
    """The terms of each (source, wording), weighed by how well they tell bugs apart.

    A term that one reviewer uses for three different bugs is worth a third. Plain inverse
    document frequency would also discount the terms on which many reviewers agree.
    """
    uses = Counter(term for _, wording in statements for term in wording.terms)
    used = {(source, term) for source, wording in statements for term in wording.terms}
    users = Counter(term for _, term in used)
    return [
        {term: weight * users[term] / uses[term] for term, weight in wording.terms.items()}
        for _, wording in statements
    ]


def length_of(terms: Mapping[str, float]) -> float:
    return hypot(*terms.values())


def dot(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    return sum([weight * second[term] for term, weight in first.items() if term in second])


def compatibility(first: Wording, second: Wording) -> float:
    """Under 1 when each text names a kind of bug, or code, that the other does not."""
    factor = 1.0
    if first.kinds and second.kinds and first.kinds.isdisjoint(second.kinds):
        factor *= OTHER_KIND_FACTOR
    if first.names and second.names:
        shared = first.names & second.terms.keys() or second.names & first.terms.keys()
        factor *= 1.0 if shared else OTHER_NAMES_FACTOR
    return factor


def says_the_same(first: Wording, second: Wording, least_cosine: float) -> bool:
    """Whether two findings that one reviewer listed separately plainly repeat each other."""
    cosine = dot(first.terms, second.terms) / (length_of(first.terms) * length_of(second.terms))
    if cosine * compatibility(first, second) < least_cosine:
        return False
    only_first = first.terms.keys() - second.terms.keys()
    only_second = second.terms.keys() - first.terms.keys()
    if not only_first or not only_second:
        return _numbers(first) == _numbers(second) or not (_numbers(first) and _numbers(second))
    if only_first & first.names and only_second & second.names:
        return False
    return not _share_a_template([*first.terms], [*second.terms], len(only_first))


def _numbers(wording: Wording) -> list[str]:
    return [term for term in wording.terms if term.isdigit()]


def _share_a_template(first: list[str], second: list[str], only_first: int) -> bool:
    """Who writes one sentence twice and changes a word means that word."""
    if 2 * (len(first) - only_first) < TEMPLATE_RATIO * (len(first) + len(second)):
        return False  # too few terms in common for any order of them, so spare the import
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity(first, second) >= TEMPLATE_RATIO
