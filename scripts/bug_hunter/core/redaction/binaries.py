"""Binary patches that can hold a secret: key stores, UTF-16 text, and data with a token in it."""

import re
from collections.abc import Iterator

from bug_hunter.core.files import UTF16_MARKS
from bug_hunter.core.redaction.lines import Hit, Section

_KEY_STORES = ".p12 .pfx .jks .jceks .bks keystore .der .key .p8 .pk8 .ppk .kdbx .keytab .gpg .snk"
_PAYLOAD_LINE = rb"(?m)^[A-Za-z][!-~]{5,}(?=\r?$)"
_PAYLOAD = rb"(literal|delta) (\d+)\r?\n((?:[A-Za-z][!-~]{5,}\r?\n)+)"
_WIDE_RUN = rb"(?:[\t\n\r -~]\0){4,}"
_GLIMPSE_LINES = 8  # enough for the first bytes, after the compressor's own tables
_LINE_BYTES = 52
_MOST_SEARCHED_LINES = 5000  # decoding is slow
_ALREADY_PACKED = 0.9  # images and archives do not shrink, and show no text
_TINY_BYTES = 1024
_MOST_BYTES = 8 << 20


def is_key_store(section: Section) -> bool:
    return section.path.endswith(tuple(_KEY_STORES.split()))


def payload_lines(data: bytes, section: Section) -> Iterator[Hit]:
    for match in re.compile(_PAYLOAD_LINE).finditer(data, section.start, section.end):
        yield Hit(*match.span(), "key store", "format")


def wide_texts(data: bytes, section: Section) -> Iterator[bytes]:
    """As UTF-8, the UTF-16 text of each side. A delta holds only the pieces that are new."""
    for kind, _, payload in re.compile(_PAYLOAD).findall(data, section.start, section.end):
        lines = payload.split()
        if kind == b"delta":
            yield b"\n".join(run[::2] for run in re.findall(_WIDE_RUN, _unpacked(lines)))
        elif _unpacked(lines[:_GLIMPSE_LINES]).startswith(UTF16_MARKS):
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
