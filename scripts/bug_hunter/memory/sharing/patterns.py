"""The pattern of a fix: one fixed word for what its diff did, in any of our languages."""

import re
from collections import Counter
from collections.abc import Sequence

PATTERNS = {
    "guard": "added a check",
    "condition": "changed a condition",
    "error_handling": "changed error handling",
    "waiting": "changed waiting or locking",
    "operator": "changed an operator",
    "value": "changed a literal",
    "name": "used another name",
    "return": "changed what is returned",
    "call": "changed a call",
    "addition": "added a step",
    "removal": "removed code",
    "rewrite": "rewrote the logic",
}
_MOST_LINES = 12  # changed; beyond that it is no single kind of edit
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|\w+|[-+*/%<>=!&|^?]+|\S""")
_COMMENT = re.compile(r"\s*(#|//|/\*|\*(\s|/|$)|$)")
_LITERAL = re.compile(r"""["'\d]|([Tt]rue|[Ff]alse|None|null|nil|undefined)$""")
_OPERATOR = re.compile(r"[-+*/%<>=!&|^?]+$|(and|or|not|is|in)$")
_BRANCHES = {"if", "elif", "while", "case"}
_ERRORS = {"try", "except", "catch", "finally", "recover", "map_err"}
_WAITS = {"await", "async", "synchronized", "lock", "Lock", "RLock", "Unlock", "Wait"}


def pattern_of(diff: Sequence[str]) -> str | None:
    """None if no code changed, or the diff is not known."""
    old, new = _code(diff, "-"), _code(diff, "+")
    before, after = _tokens(old), _tokens(new)
    gone, come = before - after, after - before
    if not (gone or come):
        return None
    if len(old) + len(new) > _MOST_LINES:
        return "rewrite"
    changed = {*gone, *come}
    fits = {
        "error_handling": changed & _ERRORS,
        "waiting": changed & _WAITS,
        "guard": "if" in come,
        "removal": not new,
        "addition": not old,
        "condition": any(_BRANCHES.intersection(_TOKEN.findall(line)) for line in old),
        "operator": all(map(_OPERATOR.match, changed)),
        "value": all(map(_LITERAL.match, changed)),
        "name": all(map(str.isidentifier, changed)),
        "return": "return" in before,
        "call": "(" in after,
    }
    return next((pattern for pattern, does in fits.items() if does), "rewrite")


def _code(diff: Sequence[str], sign: str) -> list[str]:
    return [line[1:] for line in diff if line.startswith(sign) and not _COMMENT.match(line[1:])]


def _tokens(lines: list[str]) -> Counter[str]:
    return Counter(token for line in lines for token in _TOKEN.findall(line))
