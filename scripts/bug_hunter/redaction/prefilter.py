"""A fast first pass that finds the few lines on which the detectors need to run."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from operator import itemgetter
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

from bug_hunter.redaction import generated_values
from bug_hunter.redaction.assignments import find_assignments
from bug_hunter.redaction.generated_values import NEARBY_WORDS, find_inserted_rows, find_nearby
from bug_hunter.redaction.idioms import find_idioms, find_manifest_data, idioms_by_cue
from bug_hunter.redaction.lines import Hit, Line, pattern
from bug_hunter.redaction.names import (
    FOREIGN_PASSWORDS,
    PLAIN_STEMS,
    SHORT_STEMS,
    STEMS,
    TOKEN_STEMS,
)
from bug_hunter.redaction.tokens import MIN_RUN, find_tokens, may_be_token
from bug_hunter.redaction.word_search import WordSearch

Detector = Callable[[Line], Iterable[Hit]]

_CHUNK = 1 << 18
_OVERLAP = 1 << 10  # longer than any cue with what must follow it
_RUN_CHARACTERS = re.sub(rb"[^x]", b" ", re.sub(rb"[\w+/-]", b"x", bytes(range(256))))

# After a password's name: something that could be a literal, or the end of the line.
_BEFORE_A_PASSWORD = (
    r"""(?:[^\n"'`\d]{0,60}+["'`\d]|[ \t]*+[:=>(\[\xef][^\n(]{0,200}+$|[ =:]*+\(?\r?$"""
    r"""|[ =:]{1,3}[^\s,()]{6}|[ =:]{1,3}\S+\r?$|[^\n]{0,8}[a-z]{12}|</)"""
)
# Keys and tokens are far commoner words, and their values are never short.
_BEFORE_A_TOKEN = (
    r"""["']?(?:[^\n"'`]{0,60}+["'`](?:[^\n"']{0,12}["']|\w+ )?[^\s"']{6}|</|[ =:|>(\[,]*+\r?$"""
    r"""|[ \t=:>|*?\xef\xbc\x9a]++(?:\w{2,5} )?[^\s,()]{6}[^\s,()]{0,60}+(?!\())"""
)
# `key` and `pin` are everywhere, so only where they end a word do they count as a cue.
_END_OF_STEM = (
    r"(?:s|d|entials?|orization|phrase|code|e)?+(?:[_\d]\w{0,30}+|\.equals)?+"
    r"(?![\w.]| [a-z]+ [a-z]+ )"
)
_STEM_CONTEXTS = (
    (PLAIN_STEMS, r"[\w.-]{0,60}+" + _BEFORE_A_PASSWORD),
    (SHORT_STEMS, _END_OF_STEM + _BEFORE_A_PASSWORD),
    (TOKEN_STEMS, _END_OF_STEM + _BEFORE_A_TOKEN),
)
# Orders of lower case, upper case, digits and signs that are rare in code and usual by chance.
_RANDOM_PATTERNS = "udl dul ldu dlu lud uldl lulu luul usl lsu usu dsl dsu usd lsd"
_NAME_REACH = 200  # how far from a random run a name that explains it may be


class _Cue(NamedTuple):
    text: str
    rest: str  # what must follow
    detector: Detector


@cache
def _cues() -> tuple[list[_Cue], WordSearch]:
    cues = [
        *(_Cue(stem, gate, find_assignments) for stems, gate in _STEM_CONTEXTS for stem in stems),
        *(_Cue(word, "", find_assignments) for word in FOREIGN_PASSWORDS),
        *(_Cue(words, "", find_tokens) for words in ("private key", "private-lines", "static key")),
        *(_Cue(word, r".{0,120}?[\"'`][^\s\"'`]{12}", find_nearby) for word in ("passw", "login")),
        _Cue("insert into", r".{0,400}(?:pass|pwd|secret|token|key)", find_inserted_rows),
        _Cue("data:", r"[ \r]*$", find_manifest_data),
    ]
    for text, idioms in idioms_by_cue().items():
        rest = "|".join(idiom.rest for idiom in idioms)
        cues.append(_Cue(text, rest, partial(find_idioms, cue=text, idioms=idioms)))
    return cues, WordSearch(cue.text for cue in cues)


def suspects(data: bytes) -> Iterator[tuple[int, Detector]]:
    """Positions worth a look, in order, each with the detector that should look."""
    for offset in range(0, len(data), _CHUNK):
        chunk = data[offset : offset + _CHUNK + _OVERLAP]
        found = [*_cued(chunk), *_long_runs(chunk), *_password_like_words(chunk)]
        for position, detector in sorted(found, key=itemgetter(0)):
            if position < _CHUNK:
                yield offset + position, detector


def _cued(chunk: bytes) -> Iterator[tuple[int, Detector]]:
    cues, search = _cues()
    lowered = chunk.lower()
    text = lowered.decode("latin-1")
    for index, start, end in search.matches(lowered):
        _, rest, detector = cues[index]
        if pattern(rest).match(text, end):
            yield start, detector


def _long_runs(chunk: bytes) -> Iterator[tuple[int, Detector]]:
    shape, long_run = chunk.translate(_RUN_CHARACTERS) + b" ", b"x" * MIN_RUN
    is_token: dict[bytes, bool] = {}
    end = 0
    while (start := shape.find(long_run, end)) >= 0:
        end = shape.find(b" ", start)
        run = chunk[start:end]
        if (matches := is_token.get(run)) is None:
            matches = is_token[run] = may_be_token(run.decode().lstrip("+-"))
        if not matches:
            continue
        # Hexadecimal is a hash unless it has a prefix or a name.
        if run.strip(b"0123456789abcdef") or chunk[start - 1 : start] == b".":
            yield start, find_tokens
        around = chunk[max(0, start - _NAME_REACH) : start] + chunk[end : end + _NAME_REACH]
        if _sensitive_words().matches(around.lower()):
            yield start, find_assignments
            yield start, find_nearby


def _password_like_words(chunk: bytes) -> Iterator[tuple[int, Detector]]:
    shape = chunk.translate(_classes()) + b" "
    end = 0
    for _, position, _ in _random_patterns().matches(shape):
        if position >= end:
            start, end = shape.rfind(b" ", 0, position) + 1, shape.find(b" ", position)
            is_sized = generated_values.SHORTEST <= end - start <= generated_values.LONGEST
            if is_sized and generated_values.may_be_password(chunk[start:end].decode()):
                yield start, generated_values.find_passwords


@cache
def _classes() -> bytes:
    """For each byte its class in `_RANDOM_PATTERNS`, or a space if no password holds it."""
    classes = {"l": ascii_lowercase, "u": ascii_uppercase, "d": digits}
    classes |= {"s": generated_values.SIGNS, "j": generated_values.JOINERS}
    names = {ord(member): ord(name) for name, members in classes.items() for member in members}
    return bytes(names.get(byte, ord(" ")) for byte in range(256))


@cache
def _random_patterns() -> WordSearch:
    return WordSearch(_RANDOM_PATTERNS.split())


@cache
def _sensitive_words() -> WordSearch:
    return WordSearch((*STEMS, *NEARBY_WORDS))
