"""Second looks at a match, for what a pattern cannot say. A rule names its check.

A check returns the hit, perhaps with weaker evidence or a better place, or None to drop it.
"""

from collections.abc import Callable, Iterable

from bug_hunter.reviewers.analyzers.checks import context, injection, python, structure
from bug_hunter.reviewers.analyzers.hits import Hit

CHECKS: dict[str, Callable[[Hit], Hit | None]] = {
    check.__name__: check
    for module in (context, injection, python, structure)
    for check in module.CHECKS
}


def confirmed(hits: Iterable[Hit]) -> list[Hit]:
    found: dict[tuple[str, int, int], Hit] = {}
    for hit in hits:
        checked = CHECKS[hit.rule.check](hit) if hit.rule.check else hit
        for each in filter(None, [checked, *injection.through_wrappers(hit)]):
            found.setdefault((each.rule.id, each.start, each.end), each)
    return list(found.values())
