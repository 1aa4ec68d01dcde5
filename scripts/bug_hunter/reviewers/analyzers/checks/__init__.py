"""Checks confirm a rule's match where a pattern alone cannot. A rule names its check.

Each public function of `context`, `injection` and `python` is a check. It returns the hit, perhaps
with weaker evidence or a better place, or None to drop it.
"""

from collections.abc import Callable, Iterable

from bug_hunter.reviewers.analyzers.checks import context, injection, python
from bug_hunter.reviewers.analyzers.hits import Hit

CHECKS: dict[str, Callable[[Hit], Hit | None]] = {
    name: member
    for module in (context, injection, python)
    for name, member in vars(module).items()
    if getattr(member, "__module__", "") == module.__name__
    and not name.startswith("_")
    and member is not injection.through_wrappers
}


def confirmed(hits: Iterable[Hit]) -> list[Hit]:
    found: dict[tuple[str, int, int], Hit] = {}
    for hit in hits:
        checked = CHECKS[hit.rule.check](hit) if hit.rule.check else hit
        for each in filter(None, [checked, *injection.through_wrappers(hit)]):
            found.setdefault((each.rule.id, each.start, each.end), each)
    return list(found.values())
