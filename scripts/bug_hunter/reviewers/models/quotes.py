"""Finding what a model quoted. Models copy well and count badly."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from bug_hunter.core.redaction import MASK
from bug_hunter.reviewers.models.code import Lines

_ROW_PREFIX = re.compile(r"(?m)^ *\d* ?[-+~ ]?\| ?|^[-+]")
_SHORTEST_FRAGMENT = 6
_LEAST_LIKENESS = 90  # of 100


class Found(NamedTuple):
    lines: range
    whole: bool  # the quote is these lines, and not just a part of them


def find_quote(lines: Lines, quote: str, near: int, changed: Collection[int] = ()) -> Found | None:
    """Of several places: the stated line, or else the nearest changed one, or else the nearest."""
    flat = {number: _flat(text) for number, text in lines.items()}
    for fits in (str.__eq__, _contains):
        for wanted in _readings(quote):
            if starts := list(_starts(flat, wanted, fits)):
                start = min(starts, key=lambda n: (n != near, n not in changed, abs(n - near)))
                return Found(range(start, start + len(wanted)), fits is not _contains)
    return None


def find_alike(lines: Lines, quote: str, near: int) -> int | None:
    """The line most like the quote's first. Enough to place a finding, but not as evidence."""
    from rapidfuzz import fuzz, process

    flat = {number: _flat(text) for number, text in lines.items()}
    alike = [
        (-likeness, abs(number - near), number)
        for first, *_ in _readings(quote)
        for _, likeness, number in process.extract_iter(
            first, flat, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS
        )
    ]
    return min(alike)[-1] if alike else None


def _readings(quote: str) -> list[list[str]]:
    """As it is, and without the numbers and markers that it may have been copied with."""
    texts = dict.fromkeys(text.strip() for text in (quote, _ROW_PREFIX.sub("", quote)))
    return [list(map(_flat, text.split("\n"))) for text in texts if text]


def _starts(flat: Lines, wanted: list[str], fits: Callable[[str, str], bool]) -> Iterator[int]:
    for start, text in flat.items():
        if fits(text, wanted[0]) and all(
            number in flat and fits(flat[number], each) for number, each in enumerate(wanted, start)
        ):
            yield start


def _contains(text: str, wanted: str) -> bool:
    """The prompt was redacted once more, so a quote may have a mask where the line has none."""
    fragments = wanted.split(MASK)
    is_telling = len("".join(fragments)) >= _SHORTEST_FRAGMENT
    return text == wanted or (is_telling and all(each in text for each in fragments))


def _flat(text: str) -> str:
    return " ".join(text.split())
