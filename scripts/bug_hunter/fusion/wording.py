"""What a description says, as weighted terms. It works in any script."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from bug_hunter.fusion import vocabulary

LONGEST_TEXT = 1500  # characters read; a report says what is wrong long before that
STEM_LENGTH = 6
FOREIGN_STEM_LENGTH = 5  # we know no endings to take off first
PART_WEIGHT = 0.5  # of `user` in `get_user`
MINOR_WEIGHT = 0.3  # of a single letter, or of Japanese grammar
KIND_WEIGHT = 1.0
FADE = 0.03  # for each word: a report states the bug first, then its effects and the remedy

_FILLER = frozenset(vocabulary.FILLER.split())
_ASCII_WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ing|ed|ies|es|ly|(?<!s)s|e|y)$")
_CODE_MARK = re.compile(r"`|\w[(\[]|\w\w\.\w\w|^['\"]\w+['\"]")

Term = tuple[str, float]


class Wording(NamedTuple):
    terms: dict[str, float]  # in the order of the text
    names: frozenset[str]  # the terms that are written as code
    kinds: frozenset[str]  # the kinds of bug that it names


class _Token(NamedTuple):
    terms: tuple[Term, ...]
    names: tuple[str, ...]
    kinds: tuple[str, ...]


def read(description: str) -> Wording:
    return _read(description[:LONGEST_TEXT])


@lru_cache(maxsize=1 << 15)
def _read(text: str) -> Wording:
    terms: dict[str, float] = {}
    names: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    distance = 1.0
    for more_terms, more_names, more_kinds in map(_token, text.split()):
        for term, weight in more_terms:
            if term not in terms:
                terms[term] = weight / distance
        names += more_names
        kinds += more_kinds
        distance += FADE
    return Wording(terms or {text: 1.0}, frozenset(names), frozenset(kinds))


@lru_cache(maxsize=1 << 16)
def _token(token: str) -> _Token:
    """Everything in a run of characters between two spaces."""
    is_code = _CODE_MARK.search(token) is not None
    words, terms = (_ASCII_WORD.findall(token), []) if token.isascii() else _split_scripts(token)
    names = []
    for word in words:
        parts = _PART.findall(word) if word.isascii() else []
        if len(parts) > 1:
            names.append(whole := "".join(parts).lower())
            terms.append((whole, 1.0))
            terms += [(_term(p), PART_WEIGHT) for p in parts if p.lower() not in _FILLER]
        elif is_code or word.lower() not in _FILLER:
            terms.append((_term(word), 1.0 if len(word) > 1 or is_code else MINOR_WEIGHT))
            names += [_term(word)] * is_code
    spellings = [*words, token.strip(".,;:()").replace("-", ""), *(term for term, _ in terms)]
    kinds = _kinds_named(spellings) if not names else _kinds_named(words)
    terms += [(kind, KIND_WEIGHT) for kind in kinds]
    return _Token(tuple(terms), tuple(names), kinds)


def _kinds_named(words: list[str]) -> tuple[str, ...]:
    table = _table(vocabulary.KINDS)
    return tuple(sorted({table[key] for key in map(_root, words) if key in table}))


def _term(word: str) -> str:
    root = _root(word)
    root = _table(vocabulary.SYNONYMS).get(root) or _table(vocabulary.KINDS).get(root, root)
    return root if root.isdigit() else root[:STEM_LENGTH]


@lru_cache(maxsize=1 << 16)
def _root(word: str) -> str:
    word = word.casefold()
    return _ENDING.sub("", word) if word.isascii() else word[:FOREIGN_STEM_LENGTH]


@cache
def _table(lines: str) -> dict[str, str]:
    """Each word's root, to the first root on its line."""
    rows = (line.split() for line in lines.splitlines())
    return {_root(word): _root(row[0])[:STEM_LENGTH] for row in rows for word in row}


def _split_scripts(token: str) -> tuple[list[str], list[Term]]:
    """The words of a token, and the terms of its parts in scripts that do not mark words."""
    words: list[str] = []
    terms: list[Term] = []
    filler, runs = _script_patterns()
    for run in runs.finditer(filler.sub(" ", unicodedata.normalize("NFKC", token))):
        if run.lastgroup == "dense":
            terms += [(_term(pair), 1.0) for pair in _slices(run[0], 2)]
            terms += [(character, PART_WEIGHT) for character in run[0]]
        elif run.lastgroup == "unspaced":
            terms += [(triple, 1.0) for triple in _slices(run[0], 3)]
        elif run.lastgroup == "grammar":
            terms.append((run[0], MINOR_WEIGHT))
        else:
            words.append(run[0])
    return words, terms


def _slices(text: str, size: int) -> Iterator[str]:
    return (text[start : start + size] for start in range(len(text) - size + 1))


@cache
def _script_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Compiled on first need, as the ranges are slow to compile."""
    dense = "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"  # Han, Hangul
    unspaced = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    hiragana, katakana = "\u3040-\u309f", "\u30a1-\u30fa\u30fc"
    marks = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0981-\u0dff"  # vowel signs are not \w
    letter = rf"[^\W{dense}{unspaced}{hiragana}{katakana}]|[{marks}]"
    filler = sorted(vocabulary.UNSPACED_FILLER.split(), key=len, reverse=True)
    return re.compile(unicodedata.normalize("NFKC", "|".join(filler))), re.compile(
        f"(?P<dense>[{dense}]+)|(?P<unspaced>[{unspaced}]+)|(?P<grammar>[{hiragana}]+)"
        f"|[{katakana}]+|(?:{letter})+"
    )
