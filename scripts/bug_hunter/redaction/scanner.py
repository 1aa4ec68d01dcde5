"""Running the detectors over the suspect lines of a text or a diff."""

import re
from collections.abc import Callable, Iterable, Iterator

from bug_hunter.core.terminal import COLOUR_CODE
from bug_hunter.redaction.enclosure import enclosed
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
from bug_hunter.redaction.lines import Hit, Line, Section
from bug_hunter.redaction.prefilter import Detector, suspects
from bug_hunter.redaction.tokens import find_tokens

Layout = Callable[[bytes], Iterable[Section]]

_COLOUR = COLOUR_CODE.encode()
_RANK = {"format": 0, "context": 1, "shape": 2}


def scan(data: bytes, layout: Layout) -> list[Hit]:
    """The secrets in `data`, in order. None overlaps another or spans lines."""
    plain = re.sub(_COLOUR, b"", data) if b"\x1b" in data else data
    hits = _merged(enclosed(hit, plain) for hit in _detect(plain, layout(plain)))
    return hits if len(plain) == len(data) else list(_among_colours(hits, data))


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
            yield from payload_lines(data, section) if _hides_secret(data, section) else ()
            continue
        yield from _inspect(data, section, inside)
        yield from find_file_entries(data, section)
        yield from find_columns(data, section)


def _hides_secret(data: bytes, section: Section) -> bool:
    def hits(text: bytes) -> list[Hit]:
        return scan(text, lambda plain: [Section(0, len(plain), section.path)])

    inside = (hit for text in strings_in(data, section) for hit in hits(text))
    return (
        is_key_store(section)
        or any(map(hits, wide_texts(data, section)))
        or any(hit.certainty == "format" for hit in inside)  # much in a binary looks random
    )


def _inspect(data: bytes, section: Section, inside: list[tuple[int, Detector]]) -> Iterator[Hit]:
    line, block = None, Block([], 0)
    done: set[Detector] = set()
    for position, detector in inside:
        if position < block.end and block.settled:
            continue
        if line is None or position > line.end:
            line, done = Line(data, section, position), set()
        if detector in done:
            continue
        done.add(detector)
        if detector is find_tokens and position >= block.end and (found := find_block(line)):
            block = found
            yield from block.hits
            if position < block.end and block.settled:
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


def _among_colours(hits: list[Hit], data: bytes) -> Iterator[Hit]:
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
