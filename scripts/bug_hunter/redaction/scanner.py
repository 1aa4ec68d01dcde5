"""Running the detectors over the suspect lines of a text or a diff, and tidying their hits."""

import re
from collections.abc import Callable, Iterable, Iterator

from bug_hunter.core.terminal import COLOUR_CODE
from bug_hunter.redaction.generated_values import find_columns
from bug_hunter.redaction.idioms import find_file_entries
from bug_hunter.redaction.key_material import (
    Block,
    find_block,
    is_key_store,
    payload_lines,
    strings_in,
    wide_texts,
)
from bug_hunter.redaction.lines import Hit, Line, Section, pattern
from bug_hunter.redaction.prefilter import Detector, suspects
from bug_hunter.redaction.tokens import find_tokens

Layout = Callable[[bytes], Iterable[Section]]

_COLOUR = COLOUR_CODE.encode()
_RANK = {"format": 0, "context": 1, "shape": 2}
_REACH = 2000  # bytes; further into a line, a miscounted quote is likelier than not
_SHORTEST_VALUE = 4
_MAY_BE_SYNTAX = r"""["'`\\)\]}>]|\*/|--$"""
# A string, which may still be open at the end. An apostrophe within a word opens none.
_STRING = (
    r"""\\.|(?P<quote>"{3}|'{3}|["`]|(?:(?<!\w)|(?<=\b[bBrRuUfFNE]))')"""
    r"""(?:\\.?|(?!(?P=quote)).)*+(?:(?P=quote)|(?P<open>$))"""
)
_SPACE = r"(?:\\[nrt]| )"
_OPENERS = {")": "(", "]": "[", "}": "{", "*/": "/*", "-->": "<!--"}
_CLOSERS = r"(?:(?:[)\]}]|\*/|-->)[;,]?)+$"


def scan(data: bytes, layout: Layout) -> list[Hit]:
    """The secrets in `data`, in order. None overlaps another or spans lines."""
    plain = re.sub(_COLOUR, b"", data) if b"\x1b" in data else data
    hits = _merged(_trimmed(hit, plain) for hit in _detect(plain, layout(plain)))
    return hits if len(plain) == len(data) else list(_with_colour_offsets(hits, data))


def _detect(data: bytes, sections: Iterable[Section]) -> Iterator[Hit]:
    pending = suspects(data)
    suspect = next(pending, None)
    for section in sections:
        inside = []
        while suspect and suspect[0] < section.end:
            if suspect[0] >= section.start:
                inside.append(suspect)
            suspect = next(pending, None)
        if section.binary:
            yield from payload_lines(data, section) if _binary_holds_secret(data, section) else ()
            continue
        yield from _run_detectors(data, section, inside)
        yield from find_file_entries(data, section)
        yield from find_columns(data, section)


def _binary_holds_secret(data: bytes, section: Section) -> bool:
    def hits(text: bytes) -> list[Hit]:
        return scan(text, lambda plain: [Section(0, len(plain), section.path)])

    inside = (hit for text in strings_in(data, section) for hit in hits(text))
    return (
        is_key_store(section)
        or any(map(hits, wide_texts(data, section)))
        or any(hit.certainty == "format" for hit in inside)  # much in a binary looks random
    )


def _run_detectors(
    data: bytes, section: Section, inside: list[tuple[int, Detector]]
) -> Iterator[Hit]:
    line, block = None, Block([], 0)
    done: set[Detector] = set()
    for position, detector in inside:
        if position < block.end and block.is_exclusive:
            continue
        if line is None or position > line.end:
            line, done = Line(data, section, position), set()
        if detector in done:
            continue
        done.add(detector)
        if detector is find_tokens and position >= block.end and (found := find_block(line)):
            block = found
            yield from block.hits
            if position < block.end and block.is_exclusive:
                continue
        yield from detector(line)


def _merged(hits: Iterable[Hit]) -> list[Hit]:
    """Overlapping hits become one, named by the most certain of them."""
    merged: list[Hit] = []
    for hit in sorted(hits):
        if merged and hit.start < (last := merged[-1]).end:
            best = min(last, hit, key=lambda each: _RANK[each.certainty])
            merged[-1] = Hit(last.start, max(last.end, hit.end), best.kind, best.certainty)
        else:
            merged.append(hit)
    return merged


def _with_colour_offsets(hits: list[Hit], data: bytes) -> Iterator[Hit]:
    """Move offsets in the text without colours to the text that has them."""
    colours = re.finditer(_COLOUR, data)
    colour, shift = next(colours, None), 0

    def moved(offset: int) -> int:
        nonlocal colour, shift
        while colour and colour.start() <= offset + shift:
            shift += len(colour[0])
            colour = next(colours, None)
        return offset + shift

    for hit in hits:
        yield hit._replace(start=moved(hit.start), end=moved(hit.end - 1) + 1)


def _trimmed(hit: Hit, data: bytes) -> Hit:
    """`hit` without the quotes, brackets or comment ends that belong to the code around it.

    A detector that takes a value up to the next space cannot know what surrounds it.
    """
    value = data[hit.start : hit.end].decode("latin-1")
    if len(value) > _REACH or not pattern(_MAY_BE_SYNTAX).search(value):
        return hit
    before = data[max(0, hit.start - _REACH) : hit.start].decode("latin-1").rpartition("\n")[2]
    if len(before) == _REACH:
        return hit
    last = [None, *pattern(_STRING).finditer(before)][-1]
    after = data[hit.end : hit.end + 1].decode("latin-1")
    if last and last["open"] is not None:
        start, end = _in_string(value, last["quote"], after)
        before = last[0]
    else:
        start, end = 0, len(value)
    if not before.endswith(("'", '"', "`", '\\"')):  # all that stands between quotes is the value
        whole = value + after if value.endswith("--") and after == ">" else value[:end]
        end = min(end, _before_closers(before, whole))
    if end - start < _SHORTEST_VALUE:
        return hit
    return hit._replace(start=hit.start + start, end=hit.start + end)


def _in_string(value: str, quote: str, after: str) -> tuple[int, int]:
    """Up to the closing quote, without the line breaks around it or half of an escape."""
    # SQL doubles a quote to escape it, and no string is followed at once by a word.
    inside = pattern(rf"(?:\\.|''|{quote}(?=\w)|(?!{quote})[^\\])*").match(value)
    end = inside.end() if inside else len(value)
    if value[end:] == "\\" and after not in ("'", '"'):
        end += 1
    trimmed = pattern(rf"""{_SPACE}*+(?:\\["'])?(.*?)(?:\\["'][)\]}};,]*)?{_SPACE}*$""")
    core = trimmed.match(value, 0, end)
    return core.span(1) if core else (0, end)


def _before_closers(before: str, value: str) -> int:
    """Where the brackets start that close what was opened before the value."""
    tail = pattern(_CLOSERS).search(value)
    for closer in pattern(r"[)\]}]|\*/|-->").finditer(value, tail.start() if tail else len(value)):
        opener, own = _OPENERS[closer[0]], value[: closer.start()]
        is_own = own.count(opener) > own.count(closer[0])
        if not is_own and before.count(opener) > before.count(closer[0]):
            return closer.start()
    return len(value)
