"""Searching issues that have no query language of their own."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bug_hunter.core.errors import InputError
from bug_hunter.fix.sources.issue import as_text, is_open, squeezed


def matcher(query: str, columns: Iterable[str]) -> Callable[[Mapping[str, Any]], bool]:
    """`column=value` and plain words must all match. Closed issues need a `status=`."""
    try:
        terms = [term.casefold().partition("=") for term in shlex.split(query)]
    except ValueError as error:
        raise InputError(f"cannot read the search {query!r}: {error}") from error
    words = [word for word, equals, _ in terms if not equals]
    wanted = {squeezed(column): value for column, equals, value in terms if equals}
    if unknown := wanted.keys() - map(squeezed, columns):
        raise InputError(f"the search names {', '.join(sorted(unknown))}, which no issue has")

    def matches(fields: Mapping[str, Any]) -> bool:
        cells = {squeezed(key): as_text(value).casefold() for key, value in fields.items()}
        return (
            ("status" in wanted or is_open(fields))
            and all(cells.get(column) == value for column, value in wanted.items())
            and all(any(word in cell for cell in cells.values()) for word in words)
        )

    return matches
