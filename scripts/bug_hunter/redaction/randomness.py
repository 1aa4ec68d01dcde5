"""Scoring how random a text is, to tell generated secrets from words and names."""

from functools import lru_cache
from itertools import pairwise

from bug_hunter.redaction.lines import pattern

# Bits of surprise at each letter after "a", after "b" and so on, in the words of Python's
# standard library. benchmarks/redaction_letters.py prints it. A random letter costs log2(26) bits.
_SURPRISE = """
    95449859596343959342667769 36563988449277469446399958 39683993594478289563599979
    47752789289577479546489979 47436569798453757334967579 49774389299488379355499969
    59782854399464579436479988 29872899398667399564599979 56455559998442369543959795
    49671898595799369667299979 49652768399485668636594989 37752699398497379955589949
    25862999498757339957599979 39433538496686479843669989 75448669696442549355465899
    39763797498398349354598959 89969899999785999558097999 38552759396755379544677959
    59582775397677549832497969 38672794299677469445597959 54564569599343649343999999
    28991888399967579789978999 38753694299584388347988799 47373697399579739652989868
    65554568499544529533965997 48681999399667499777999978
""".split()  # noqa: SIM905
_RANDOM_LETTER_BITS = 4.7
_SAMPLE = 200  # characters; more would not change the answer
_MIN_BITS = 12
_MIN_BITS_PER_CHARACTER = 0.55
_SEPARATORS = "_-./: "
_COUNTING = ("abcdefg", "0123456", "1234567")


class _PairScores(dict[tuple[str, str], float]):
    """Bits by which two neighbours favour "random" over "a name"; filled as pairs are met."""

    def __missing__(self, pair: tuple[str, str]) -> float:
        self[pair] = bits = _pair_score(*pair)
        return bits


def _pair_score(first: str, second: str) -> float:
    both = first + second
    if first in _SEPARATORS or second in _SEPARATORS or not both.isascii():
        return -0.5
    if both.isdigit() or first == second:
        return 0
    if not both.isalpha():
        return 2.2
    if first.islower() and second.isupper():
        return 1.5
    row, column = (ord(letter) - ord("a") for letter in both.lower())
    return int(_SURPRISE[row][column]) - _RANDOM_LETTER_BITS - 0.2


_PAIR_SCORES = _PairScores()


def randomness(text: str) -> float:
    """Positive for random text, at about 1.6 bits a character; negative for words."""
    return sum(map(_PAIR_SCORES.__getitem__, pairwise(text[:_SAMPLE])))


def is_sequence(text: str) -> bool:
    """Whether the characters mostly run in order, as in an alphabet or a dummy value."""
    lowered = text[:_SAMPLE].lower()
    if any(run in lowered for run in _COUNTING):
        return True
    rising = sum(first <= second for first, second in pairwise(lowered))
    return len(lowered) >= 20 and not 0.15 < rising / len(lowered) < 0.8


@lru_cache(maxsize=1 << 14)
def _is_random(text: str) -> bool:
    return randomness(text) >= max(_MIN_BITS, _MIN_BITS_PER_CHARACTER * len(text))


def is_random(text: str) -> bool:
    """Whether the text alone, without its surroundings, is random enough to be a secret."""
    return _is_random(text[:_SAMPLE])


def is_hexadecimal(text: str) -> bool:
    """At least 16 hexadecimal digits, perhaps grouped like a UUID."""
    return bool(pattern(r"(?:0x)?[0-9a-fA-F-]{16,}").fullmatch(text)) and len(set(text)) > 5


def is_generated(text: str) -> bool:
    """Random, or mixed the way password rules demand. Too weak a test without context."""
    if len(text) < 6 or " " in text or not text.isascii():
        return False
    if pattern(r"[\\(){}\[\]<>,;'\"`]|@\d+\.\d|@[a-z]+\.[a-z]").search(text):
        # Escapes, code, `name@1.0` and addresses are full of signs without being random.
        return randomness(pattern(r"\\\w+|[^A-Za-z0-9]").sub("", text[:_SAMPLE])) >= 8
    digit, symbol = pattern(r"\d").search(text), pattern(r"[!@#$%^&*+?~]").search(text)
    cases = text[1:] != text[1:].lower() and text != text.upper()
    if not (digit or symbol or cases):
        return is_random(text) or is_hexadecimal(text)
    bits = randomness(text)
    mixed = bool(digit) + bool(symbol) + (text != text.lower() and text != text.upper()) >= 2
    return (
        bits >= 3
        or is_hexadecimal(text)
        or (mixed and bits > -len(text))
        or (bool(digit) and len(text) >= 8 and bits > 0)
    )
