"""Where a comment must stand to silence a finding, whichever tool's comment it is."""

import re
from collections.abc import Callable

COMMENT_OPENER = r"(?:#+|//+|\{?/\*+|<!--|--+|;+|%+|\(\*|\{-|\{#|<%#|!|' |\* |(?i:rem) )"


def marker_lines(first: int, last: int, above: str, trusts: Callable[[int], bool]) -> list[int]:
    """The finding's first and last line, and the line `above` if it is only a comment.

    `trusts` tells whether a line may take part. An old comment does not vouch for new code.
    """
    alone_above = [first - 1] if re.match(COMMENT_OPENER, above.lstrip()) else []
    return list(filter(trusts, [first, last, *alone_above])) if trusts(first) else []
