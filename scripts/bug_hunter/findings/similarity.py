"""Measuring how alike two descriptions are.

It compares words. Paraphrases with no term in common stay apart, and two short findings on one line
that share most of their words can be taken for one.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import hypot

from bug_hunter.findings.parameters import (
    FEW_STATEMENTS,
    OTHER_KIND_FACTOR,
    PARAPHRASE_COSINE,
    REPEAT_COSINE,
    REPEAT_NOVELTY,
    TEMPLATE_RATIO,
    USE_EXPONENT,
)
from bug_hunter.findings.wording import Wording, common_terms

# Pairs of (similarity, cosine). The threshold flags take a similarity; 0.35 and 0.88 are defaults.
SCALE = ((0.0, 0.0), (0.35, PARAPHRASE_COSINE), (0.88, REPEAT_COSINE), (1.0, 1.0))
_ROUNDING_ERROR = 1e-9


def cosine_for(similarity: float) -> float:
    """The least cosine that reaches a threshold on the scale that users see."""
    (left, low), (right, high) = next(ends for ends in pairwise(SCALE) if similarity <= ends[1][0])
    return low + (high - low) * (similarity - left) / (right - left) - _ROUNDING_ERROR


def distinctive_terms(statements: Sequence[tuple[object, Wording]]) -> list[dict[str, float]]:
    """The terms of each (source, wording), weighed by how well they tell bugs apart.

    A term that one reviewer uses for three different bugs is worth about a third. Plain inverse
    document frequency would discount the very terms on which reviewers agree. While there are
    too few statements to count, a list of common words stands in.
    """
    worth = dict.fromkeys(common_terms(), len(statements) / (len(statements) + FEW_STATEMENTS))
    if len({source for source, _ in statements}) < len(statements):
        uses = Counter(term for _, wording in statements for term in wording.terms)
        used = {(source, term) for source, wording in statements for term in wording.terms}
        for term, users in Counter(term for _, term in used).items():
            if uses[term] > 1:
                worth[term] = worth.get(term, 1.0) * users / uses[term] ** USE_EXPONENT
    weighed = [wording.terms.copy() for _, wording in statements]
    for terms in weighed:
        for term in terms.keys() & worth.keys():
            terms[term] *= worth[term]
    return weighed


def length_of(terms: Mapping[str, float]) -> float:
    return hypot(*terms.values())


def dot(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    return sum([weight * second[term] for term, weight in first.items() if term in second])


def cosine(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    return dot(first, second) / (length_of(first) * length_of(second))


def compatibility(first: Wording, second: Wording) -> float:
    """From 0 to 1: how far shared wording can be taken for a shared bug."""
    both_name_a_kind = first.kinds and second.kinds
    if both_name_a_kind and first.kinds.isdisjoint(second.kinds):
        return OTHER_KIND_FACTOR
    if first.targets and second.targets and first.targets.isdisjoint(second.targets):
        return 0.0
    if not (_adds_only_names(first, second) and _adds_only_names(second, first)):
        return 1.0
    # "`a` is None" and "`b` is None" are two bugs; "injection in `f`" and "injection by `x`" one.
    return 1.0 if both_name_a_kind and first.prose() != second.prose() else 0.0


def _adds_only_names(wording: Wording, other: Wording) -> bool:
    if not (names := " ".join(wording.names.difference(other.terms))):
        return False
    return all(map(names.__contains__, wording.terms.keys() - other.terms.keys()))


def is_repeat(first: Wording, second: Wording, least_cosine: float) -> bool:
    """Whether two findings that one reviewer listed separately plainly repeat each other."""
    only_first = first.terms.keys() - second.terms.keys()
    only_second = second.terms.keys() - first.terms.keys()
    novelty = (len(only_first) + len(only_second)) / (len(first.terms) + len(second.terms))
    if novelty > REPEAT_NOVELTY or (only_first & first.names and only_second & second.names):
        return False
    if _numbers(first) and _numbers(second) and _numbers(first) != _numbers(second):
        return False
    if cosine(first.terms, second.terms) * compatibility(first, second) < least_cosine:
        return False
    return not (only_first and only_second and share_a_template(first, second))


def _numbers(wording: Wording) -> list[str]:
    return [term for term in wording.terms if term.isdigit()]


def share_a_template(first: Wording, second: Wording) -> bool:
    """Whether the texts are one sentence with a word or two changed, which makes them two bugs."""
    one, other = [*first.terms], [*second.terms]
    if one[0] != other[0] and one[-1] != other[-1]:
        return False
    if 2 * len(first.terms.keys() & other) < TEMPLATE_RATIO * (len(one) + len(other)):
        return False
    from rapidfuzz.distance import Indel  # most reviews never get here, and are spared the import

    return Indel.normalized_similarity(one, other) >= TEMPLATE_RATIO
