"""Scoring how random a text is, to tell generated secrets from words and names."""

from functools import lru_cache
from itertools import pairwise

from bug_hunter.redaction.lines import pattern

# Bits of surprise at each letter after "a", after "b" and so on, in the words of Python's
# standard library. benchmarks/redaction_letters.py prints it. A random letter costs log2(26) bits.
_SURPRISE = """
    95459759596343959343667769 36563889459268469446399958 39583893594479289563589979
    47752779289587489546479869 47436569799453857334867579 49763389299487379455499959
    48782954399564589446488998 29972998399667399574699979 55455559998452469543959696
    39672799596999269657299979 47761759398494678737674979 38752799399398379855589949
    25872999397658339956599989 48433638496686479833669979 76447669696442549345455899
    39773896498389349354598959 87978997999696989669097999 38552769397655379544677959
    59572784396677548842497969 38672794299678469445587959 54564669599343749333999999
    28691899399978599789998999 27763893299694389347997899 56363697399657639762888568
    75564779499543539633965966 39971699399768479875899967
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
