"""Finding secrets, and replacing them before text leaves the tool.

`prefilter` picks out suspect lines; `tokens`, `assignments`, `idioms`, `generated_values` and
`key_material` each recognise one family of secrets in them; `scanner` joins the two steps.
`scrub` applies this to JSON data and to known values.

Only the secret changes, because mangled code makes reviewers invent bugs: references, placeholders,
hashes, ids and public keys stay. So a password with no telling word near it is missed unless it is
long and random, and so is a secret in an archive. Random test data is masked, since nothing tells
it from a token. All secrets get one mask, so a reviewer cannot see whether two were equal.

For a new kind, add a line to benchmarks/redaction_cases.txt and a row to the table that fits, and
compare benchmarks/redaction_changes.py on real projects before and after.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from bug_hunter.redaction.lines import (
    MASK,
    Certainty,
    Hit,
    Section,
    diff_sections,
    normal_path,
    with_headers,
)
from bug_hunter.redaction.paths import masked_path, masked_paths, real_path
from bug_hunter.redaction.prefilter import suspects
from bug_hunter.redaction.scanner import scan
from bug_hunter.redaction.values import is_placeholder

__all__ = [
    "MASK",
    "Secret",
    "find_secrets",
    "masked_path",
    "masked_paths",
    "real_path",
    "redact_diff",
    "redact_many",
    "redact_text",
]

_ERRORS = "surrogatepass"  # any str comes back as it went in


class Secret(NamedTuple):
    line: int  # from 1, counting line feeds
    value: str
    kind: str
    certainty: Certainty
    is_placeholder: bool  # a documented example or a dummy


def redact_diff(data: bytes) -> bytes:
    """`data` with MASK for each secret and every other byte kept. It need not be a valid diff."""
    return with_headers(_masked(data, scan(data, diff_sections)), _masked_header)


def _masked_header(header: bytes) -> bytes:
    lines = header.decode("latin-1").split("\n")
    masked = (line if line.startswith("index ") else masked_path(line) for line in lines)
    return "\n".join(masked).encode("latin-1")


def redact_text(text: str, path: str = "") -> str:
    """Source, config or prose with MASK for each secret. `path` decides its syntax."""
    data = text.encode(errors=_ERRORS)
    hits = _scan_file(data, path)
    return _masked(data, hits).decode(errors=_ERRORS) if hits else text


def redact_many(texts: Sequence[str]) -> list[str]:
    """`redact_text` of each, with one search for suspects in them all."""
    distinct = list(dict.fromkeys(texts))
    encoded = [f"{text}\n".encode(errors=_ERRORS) for text in distinct]
    ends = list(accumulate(map(len, encoded)))
    suspect = {distinct[bisect_right(ends, at)] for at, _ in suspects(b"".join(encoded))}
    suspect.update(text for text in distinct if "\x1b" in text)  # a colour code can split a keyword
    redacted = {text: redact_text(text) for text in suspect}
    return [redacted.get(text, text) for text in texts]


def find_secrets(text: str, path: str = "") -> list[Secret]:
    """What `redact_text` would mask, in order. A key block gives one for each of its lines."""
    data = text.encode(errors=_ERRORS)
    secrets, line, position = [], 1, 0
    for hit in _scan_file(data, path):
        line += data.count(b"\n", position, hit.start)
        position = hit.start
        value = data[hit.start : hit.end].decode(errors=_ERRORS)
        dummy = hit.kind != "private key" and is_placeholder(value)
        secrets.append(Secret(line, value, hit.kind, hit.certainty, dummy))
    return secrets


def _scan_file(data: bytes, path: str) -> list[Hit]:
    hits = scan(data, lambda plain: [Section(0, len(plain), normal_path(path))])
    return [
        hit._replace(start=_boundary(data, hit.start), end=_boundary(data, hit.end)) for hit in hits
    ]


def _boundary(data: bytes, offset: int) -> int:
    """Detectors count bytes, and may stop inside a UTF-8 character."""
    while offset < len(data) and data[offset] >> 6 == 0b10:
        offset += 1
    return offset


def _masked(data: bytes, hits: list[Hit]) -> bytes:
    if not hits:
        return data
    view = memoryview(data)  # slices of it copy nothing
    starts, ends = [0, *(hit.end for hit in hits)], [*(hit.start for hit in hits), len(data)]
    return MASK.encode().join(view[start:end] for start, end in zip(starts, ends, strict=True))
