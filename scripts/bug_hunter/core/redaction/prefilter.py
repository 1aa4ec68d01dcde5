"""Finding, at the speed of C, the few lines that deserve a detector's attention."""

import re
import string
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from bug_hunter.core.redaction.assignments import find_assignments
from bug_hunter.core.redaction.idioms import find_idioms, find_manifest_data, idioms_by_cue
from bug_hunter.core.redaction.lines import Hit, Line, pattern
from bug_hunter.core.redaction.names import FOREIGN_PASSWORDS, PLAIN_STEMS, STEMS
from bug_hunter.core.redaction.tokens import MIN_RUN, find_tokens, may_be_token

Detector = Callable[[Line], Iterable[Hit]]

_CHUNK = 1 << 18
_OVERLAP = 1 << 10  # longer than any cue with what must follow it
_SHORT = 1 << 11


def _table(kept: bytes, to: bytes | None = None) -> bytes:
    table = bytearray(b" " * 256)
    for byte in kept:
        table[byte] = to[0] if to else byte
    return bytes(table)


_RUN_CHARACTERS = _table((string.ascii_letters + string.digits + "_+/-").encode(), to=b"x")
_WORD_CHARACTERS = _table(string.ascii_lowercase.encode() + bytes(range(128, 256)))

# A name is followed by something that could be a literal, or ends its line.
_BEFORE_A_VALUE = (
    r"""(?:[^\n"'`\d]{0,60}+["'`\d]|[ \t]*+[:=>(\[\xef][^\n(]{0,200}+(?:\n|$)|[ =:]*+\(?\r?\n"""
    r"""|[ =:]{1,3}[^\s,()]{6}|[ \t]+\S+\r?(?:\n|$)|[^\n]{0,8}[a-z]{12}|</)"""
)
# `key` and `pin` are everywhere, so only where they end a word do they count as a cue.
_END_OF_STEM = (
    r"(?:s|d|wd|entials?|orization|phrase|code|e)?+(?:[_\d]\w{0,30}+|\.equals)?+(?![\w.]|\s+[a-z]+ [a-z]+ )"
)


class _Cue(NamedTuple):
    text: str
    word: str  # its longest run of letters
    rest: str
    detector: Detector


@cache
def _cues() -> tuple[_Cue, ...]:
    rows: list[tuple[str, str, Detector]] = [
        *((stem, _END_OF_STEM + _BEFORE_A_VALUE, find_assignments) for stem in STEMS),
        *((stem, r"[\w.-]{0,60}+" + _BEFORE_A_VALUE, find_assignments) for stem in PLAIN_STEMS),
        *((word, "", find_assignments) for word in FOREIGN_PASSWORDS),
        ("private", r"[ -](?:key|lines)", find_tokens),
        ("static key", "", find_tokens),
        ("data:", r"[ \r]*\n", find_manifest_data),
    ]
    for cue, idioms in idioms_by_cue().items():
        rest = "|".join(idiom.rest for idiom in idioms)
        rows.append((cue, rest, partial(find_idioms, cue=cue, idioms=idioms)))
    return tuple(_Cue(text, _longest_word(text), rest, detector) for text, rest, detector in rows)


def _longest_word(cue: str) -> str:
    words = cue.encode("latin-1").translate(_WORD_CHARACTERS).decode("latin-1").split(" ")
    return max(words, key=len)


def suspects(data: bytes) -> Iterator[tuple[int, Detector]]:
    """Positions worth a look, in order, each with the detector that should look."""
    for offset in range(0, len(data), _CHUNK):
        chunk = data[offset : offset + _CHUNK + _OVERLAP]
        found = [*_cued(chunk), *_long_runs(chunk)]
        found.sort(key=lambda suspect: suspect[0])
        for position, detector in found:
            if position < _CHUNK:
                yield offset + position, detector


def _cued(chunk: bytes) -> Iterator[tuple[int, Detector]]:
    lowered = chunk.lower()
    text = lowered.decode("latin-1")
    if len(chunk) > _SHORT:
        # Source repeats itself: its distinct words are a far shorter text to search for each cue.
        words = b" ".join(set(lowered.translate(_WORD_CHARACTERS).split())).decode("latin-1")
        cues = [cue for cue in _cues() if cue.word in words]
    else:
        cues = [cue for cue in _cues() if cue.text in text]
    for cue in cues:
        for match in pattern(f"(?m){re.escape(cue.text)}(?={cue.rest})").finditer(text):
            yield match.start(), cue.detector


def _long_runs(chunk: bytes) -> Iterator[tuple[int, Detector]]:
    shape, long_run = chunk.translate(_RUN_CHARACTERS) + b" ", b"x" * MIN_RUN
    verdicts: dict[bytes, bool] = {}
    end = 0
    while (start := shape.find(long_run, end)) >= 0:
        end = shape.find(b" ", start)
        run = chunk[start:end]
        if (verdict := verdicts.get(run)) is None:
            verdict = verdicts[run] = may_be_token(run.decode().lstrip("+-"))
        if verdict:
            yield start, find_tokens
            yield start, find_assignments
