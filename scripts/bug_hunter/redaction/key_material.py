"""Keys that span lines (PEM, OpenSSH, PGP, PuTTY), and binary patches that can hold a secret."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from bug_hunter.core.files import UTF16_MARKS
from bug_hunter.redaction.lines import Hit, Line, Section, pattern
from bug_hunter.redaction.randomness import is_hexadecimal, is_random, is_sequence
from bug_hunter.redaction.tokens import is_public_data

_PRIVATE = r"(?:private key(?: block)?|static key v1|secret key block)"
_BEGIN = rf"begin [a-z0-9 ]{{0,30}}{_PRIVATE} ?-+|private-lines: \d+"
_END = rf"(?<!-)-++ ?end [a-z0-9 ]{{0,30}}{_PRIVATE}"
_PUBLIC = r"-- ?(?:begin|end) |public-lines|base64,|image/|integrity"
# One line of base64: bare, in a comment, or as a piece of a string in any language.
_BODY = (
    r"""(?:[\s#*>.]|// |\+ )*+(?:(?:\+|[\w.]{0,40}(?:\(| ?\+= ?| << )|echo |[bru])?["'`])?"""
    r"""([A-Za-z0-9+/]++={0,2}|=[A-Za-z0-9+/]{4})(?:\\[rn]|[\s"'`+,;.)\\&_])*+(?:>>.*)?"""
)
_FILLER = (
    r"""[\s"'`+,#]*+(?:\\n[\s"'+,]*+)?"""
    r"|\W*+(?:Proc-Type|DEK-Info|Version|Comment): (?!.*(?i:key ?-|key block|key v1|-lines)).*"
)
_INLINE_BODY = r"(?:\\+[rn]|&#\w+;)|([A-Za-z0-9+/](?:[A-Za-z0-9+/=]|\\/)*+)"
_FULL_WIDTH = 40
_PUBLIC_FILES = (".crt", ".cer", ".pub", ".csr", ".svg", ".ipynb", ".sig", ".eml")

_KEY_STORES = ".p12 .pfx .jks .jceks .bks keystore .der .key .p8 .pk8 .ppk .kdbx .keytab .gpg .snk"
_PAYLOAD_LINE = rb"(?m)^[A-Za-z][!-~]{5,}(?=\r?$)"
_PAYLOAD = rb"(literal|delta) (\d+)\r?\n((?:[A-Za-z][!-~]{5,}\r?\n)+)"
_WIDE_RUN = rb"(?:[\t\n\r -~]\0){4,}"
_HEAD_LINES = 8  # enough for the first bytes, after the compressor's own tables
_LINE_BYTES = 52
_MOST_SEARCHED_LINES = 5000  # decoding is slow
_ALREADY_PACKED = 0.9  # images and archives do not shrink, and show no text
_TINY_BYTES = 1024
_MOST_BYTES = 8 << 20


class Block(NamedTuple):
    hits: list[Hit]
    end: int  # lines that start before this belong to the block
    is_exclusive: bool = True  # whether the other detectors skip those lines


def find_block(line: Line) -> Block | None:
    """The wrapped base64 that this line opens, closes or is part of."""
    may_be_armour = "key" in line.lower or "-lines" in line.lower
    if may_be_armour and pattern(f"{_BEGIN}|{_END}").search(line.lower):
        return _armoured(line)
    body = pattern(_BODY).fullmatch(line.text)
    if body and len(body[1]) >= _FULL_WIDTH and not line.is_trailer:
        return _wrapped(line, body[1])
    return None


def _key(line: Line, start: int, end: int) -> Hit:
    return line.hit(start, end, "private key", "format")


def _armoured(line: Line) -> Block:
    hits: list[Hit] = []
    position = 0
    while begin := pattern(_BEGIN).search(line.lower, position):
        close = line.lower.find("--", begin.end())
        position = len(line.text) if close < 0 else close
        hits += _inline(line, begin.end(), position)
        if close < 0:
            hits += _base64_lines(line.following())[0]
    if not position and (end := pattern(_END).search(line.lower)):
        hits += _inline(line, 0, end.start(), shortest=8)
        hits += _base64_lines(line.preceding())[0]
    return Block(hits, line.first)


def _inline(line: Line, start: int, end: int, shortest: int = 16) -> Iterator[Hit]:
    """A key on one line. Code that only mentions the armour has nothing random after it."""
    in_key = False
    for piece in pattern(_INLINE_BODY).finditer(line.text, start, end):
        if text := piece[1]:
            full = len(text) >= shortest and (is_random(text) or text.startswith("MI"))
            last = in_key and len(text) % 4 == 0 and end - piece.end() < 8
            if full or last or len(text) >= _FULL_WIDTH:
                in_key = True
                yield _key(line, *piece.span())


def _base64_lines(lines: Iterable[Line]) -> tuple[list[Hit], Line | None]:
    """The base64 lines up to the first line that is something else, and that line."""
    hits = []
    for line in lines:
        body = pattern(_BODY).fullmatch(line.text)
        if body and not _is_word(body[1]):
            hits.append(_key(line, *body.span(1)))
        elif not pattern(_FILLER).fullmatch(line.text):
            return hits, line
    return hits, None


def _is_word(text: str) -> bool:
    return (
        text.isalpha()
        and len(text) < 16
        and (text.islower() or text[1:].islower() or text == "EOF")
    )


def _wrapped(line: Line, body: str) -> Block:
    """A hunk may show any part of a block, so look both ways for what it is."""
    above, top = _base64_lines(line.preceding())
    below, bottom = _base64_lines(line.following())
    start = line.text.find(body)
    hits = [*reversed(above), _key(line, start, start + len(body)), *below]
    end = hits[-1].end
    # When a change swaps a key for a certificate, the armour of both surrounds the body.
    edges = [top, *islice(top.preceding(), 1)] if top else []
    edges += [bottom, *islice(bottom.following(), 1)] if bottom else []
    if any(_shows_key(edge, line) for edge in edges):
        return Block(hits, end)
    opening = line.data[hits[0].start : hits[0].end].decode()
    labelled = any(edge and pattern(_PUBLIC).search(edge.lower) for edge in (top, bottom))
    is_public = labelled or is_public_data(opening) or line.section.path.endswith(_PUBLIC_FILES)
    if len(hits) > 1 and is_public:
        return Block([], end)
    widths = [hit.end - hit.start for hit in hits]
    is_wrapped = len(hits) > 1 and min(widths[:-1]) >= _FULL_WIDTH
    if not is_wrapped or not is_random(body) or is_hexadecimal(body) or is_sequence(body):
        return Block([], end, is_exclusive=False)
    return Block([hit._replace(kind="key material", certainty="shape") for hit in hits], end)


def _shows_key(edge: Line, line: Line) -> bool:
    return bool(pattern(_BEGIN if edge.first < line.first else _END).search(edge.lower))


def is_key_store(section: Section) -> bool:
    return section.path.endswith(tuple(_KEY_STORES.split()))


def payload_lines(data: bytes, section: Section) -> Iterator[Hit]:
    for match in re.compile(_PAYLOAD_LINE).finditer(data, section.start, section.end):
        yield Hit(*match.span(), "key store", "format")


def wide_texts(data: bytes, section: Section) -> Iterator[bytes]:
    """The UTF-16 text of each side, as UTF-8. A delta holds only the pieces that are new."""
    for kind, _, payload in re.compile(_PAYLOAD).findall(data, section.start, section.end):
        lines = payload.split()
        if kind == b"delta":
            yield b"\n".join(run[::2] for run in re.findall(_WIDE_RUN, _unpacked(lines)))
        elif _unpacked(lines[:_HEAD_LINES]).startswith(UTF16_MARKS):
            yield _unpacked(lines).decode("utf-16", "replace").encode()


def strings_in(data: bytes, section: Section) -> Iterator[bytes]:
    """The printable runs of each side, as of a database or a pickle."""
    for _, size, payload in re.compile(_PAYLOAD).findall(data, section.start, section.end):
        lines, whole = payload.split(), float(size)
        if whole <= _TINY_BYTES or len(lines) * _LINE_BYTES < whole * _ALREADY_PACKED:
            yield b"\n".join(re.findall(rb"[ -~]{16,}", _unpacked(lines[:_MOST_SEARCHED_LINES])))


def _unpacked(lines: list[bytes]) -> bytes:
    """Each line is a length, then base 85. Only the last is padded, and zlib ignores that."""
    import zlib
    from base64 import b85decode

    try:
        packed = b85decode(b"".join(line[1:] for line in lines))
        return zlib.decompressobj().decompress(packed, _MOST_BYTES)
    except (ValueError, zlib.error):  # damaged, so it gives nothing away
        return b""
