"""Finding the code that was reviewed in another version of its file."""

from collections.abc import Mapping

from bug_hunter.core.contracts import Snippet
from bug_hunter.core.findings.locating import LONGEST_SNIPPET_LINE
from bug_hunter.core.redaction import MASK


def shift_of(snippet: Snippet, line: int, lines: Mapping[int, str], *, whole: bool) -> int | None:
    """How far the snippet around `line` has moved. None if it is gone, or in several new places.

    Unless `lines` are the `whole` file, what they leave out is not compared.
    """
    then = dict(enumerate(snippet["lines"], int(snippet["start"])))

    def fits(shift: int) -> bool:
        return line + shift in lines and all(
            _reads_as(lines[number + shift], text) if number + shift in lines else not whole
            for number, text in then.items()
        )

    if fits(0):
        return 0
    shifts = [number - line for number in lines if fits(number - line)]
    return shifts[0] if len(shifts) == 1 else None


def may_be_cut(reviewed: str) -> bool:
    return len(reviewed) >= LONGEST_SNIPPET_LINE


def _reads_as(actual: str, reviewed: str) -> bool:
    """A snippet has masks in place of secrets, and its long lines are cut."""
    rest = actual.removeprefix("\ufeff").rstrip("\r\n")
    first, *others = reviewed.split(MASK)
    if not rest.startswith(first):
        return False
    rest = rest[len(first) :]
    for part in others[:-1]:
        if part not in rest:
            return False
        rest = rest.partition(part)[2]
    return may_be_cut(reviewed) or (rest.endswith(others[-1]) if others else not rest)
