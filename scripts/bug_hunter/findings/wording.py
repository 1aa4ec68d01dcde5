"""Splitting a finding's description into weighted terms, in any writing system."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from math import hypot
from typing import NamedTuple

from bug_hunter.findings.parameters import FADE, MINOR_WEIGHT, PART_WEIGHT

# Words that any report may hold, whatever it is about.
FILLER = """
a about all also an and any are as at be because been being both but by can could did do does doesn
don each either for from had has have here how i if in instead into is isn it its just may might
more most must no nor not now of on only or other rather s shall should so some such t than that
the their them then there these they this those to too very via was we were what when where whether
which while who whose will with without won would you
bug cause caused causes causing code consider currently due function issue lead leading leads like
likely make makes making method need needs possible possibly potential potentially problem use used
uses using
aber auf bei das dem den der des die ein eine für ist kann mit nicht oder und von wenn wird zu
au avec ce con dans de del du el en es est et la las le les los ne não para pas peut por pour puede
que qui se si sur um uma un una une
без в для если и из или к как может на не но от по при приводит приведёт с то что это функция
або від до з коли може під про у це що які який і є
się być że może için değil çünkü của có không khi là một này sẽ thể trong và được để
yang untuk dengan tidak dapat dari pada che della nel può het een niet wordt voor
और का कि की के को गई गए गया जा जाता जाती जाते जो था नहीं पर में यह रहा सकता सकती से है हैं हो होता
أن إلى التي الذي تم على عن عند في قد لا مما من هذا هذه يتم يمكن است از با به در را که این
את של על לא זה είναι και με να στο στην την της το του από δεν
"""

# The same for scripts that are written without spaces.
UNSPACED_FILLER = """
可能 导致 導致 存在 问题 問題 没有 沒有 函数 函數 这里 此处 进行 进而 造成 引发 应该 需要 使用 风险
代码 发生 出现 的 了 会 會 在 被 将 时 時 未 是 和 可能性 関数 発生 場合
합니다 습니다 됩니다 입니다 발생 오류 문제 가능성 함수
ทำให้ อาจ การ ความ ที่ ไม่ ได้ เกิด เมื่อ และ ของ ฟังก์ชัน ปัญหา
"""

# Words that are found in reports of all sorts of bugs, and so say little about this one.
COMMON = """
after allow always before behavior behaviour call case check correct data error fail failure handle
missing never new proper result return same set still unexpected value variable wrong
"""

# Each line holds words that reviewers use for the same thing.
SYNONYMS = """
check validate verify guard sanitize sanitise unchecked unvalidated unsanitized unverified
crash panic throw thrown raise exception
missing lack omit forget forgot absent
wrong incorrect invalid
ignore swallow discard suppress drop
concatenate interpolate fstring splice
close release free unclosed
loop iterate iteration
last final
item element entry
argument parameter param arg
delete remove
log logger logged logging
lock mutex
untrusted attacker usercontrolled usersupplied
build built construct
typo misspell misspelled misspelt misspelling
duplicate twice
stale outdated
invert reverse opposite negate
"""

# Each line holds words that name one kind of bug. Two reports that name different kinds are
# seldom about one bug, however many names from the code they share.
KINDS = """
null none nil nullptr nonetype nullpointerexception npe dereference deref 空指 判空 为空 ヌル
injection inject sqli xss unescaped parameterized parameterised 注入 инъекция インジェクション
race racy toctou unsynchronized atomic threadsafe concurrent 竞争 竞态 競合 гонка гонки
deadlock 死锁 デッドロック взаимоблокировка
leak unclosed 泄漏 泄露 リーク утечка
bounds offbyone outofbounds outofrange indexerror fencepost 越界
overflow underflow wraparound 溢出 オーバーフロー переполнение
divide division divisor denominator zerodivisionerror 除零 除以 除数 除算 деление
authorization authorisation unauthorized permission privilege ownership idor 权限 越权 権限
traversal 穿越
deserialize deserialise pickle unpickle 反序
await unawaited
infinite forever endless 死循
timeout 超时 タイムアウト таймаут
hardcode 硬编
quadratic
timing constanttime
"""

# Reports of injections into different targets share most of their words, but are different bugs.
INJECTION_TARGETS = {
    "sql": r"sql|ldap|xpath",
    "shell": r"shell|command|subprocess|os\.system|命令|コマンド|команд",
    "page": r"xss|html|cross.site.script",
}


LONGEST_TEXT = 1500  # characters read; a report says what is wrong long before that
STEM_LENGTH = 6
FOREIGN_STEM_LENGTH = 5  # shorter, because only English endings are removed

_FILLER = frozenset(FILLER.split())
_INJECTION = "inject"  # the stem of that kind
_ASCII_WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ing|ed|ies|es|ly|(?<!s)s|e|y)$")
_CODE_MARK = re.compile(r"`|\w[(\[]|\w\w\.\w\w|^['\"]\w+['\"]")

Term = tuple[str, float]


class Wording(NamedTuple):
    terms: dict[str, float]  # in the order of the text
    names: frozenset[str]  # the terms that are written as code
    kinds: frozenset[str]  # the kinds of bug that it names
    text: str
    targets: frozenset[str]  # of the injection that it names

    def prose(self) -> list[str]:
        """The words that name nothing in the code."""
        return [token for token in self.text.split() if not _token(token).names]


class _Token(NamedTuple):
    terms: tuple[Term, ...]
    names: tuple[str, ...]
    kinds: tuple[str, ...]


def read(description: str) -> Wording:
    return _read(description[:LONGEST_TEXT])


@cache
def common_terms() -> frozenset[str]:
    return frozenset(_term(word)[0] for word in COMMON.split())


@lru_cache(maxsize=1 << 14)
def _read(text: str) -> Wording:
    terms: dict[str, float] = {}
    names: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    distance = 1.0
    for more_terms, more_names, more_kinds in map(_token, text.split()):
        for term, weight in more_terms:
            faded = weight / distance
            terms[term] = hypot(terms[term], faded) if term in terms else faded
        if more_names or more_kinds:
            names += more_names
            kinds += more_kinds
        distance += FADE
    targets = frozenset(_targets(text.lower()) if _INJECTION in kinds else ())
    return Wording(terms or {text: 1.0}, frozenset(names), frozenset(kinds), text, targets)


def _targets(text: str) -> Iterator[str]:
    return (name for name, words in INJECTION_TARGETS.items() if re.search(words, text))


@lru_cache(maxsize=1 << 16)
def _token(token: str) -> _Token:
    """The terms, names and kinds of bug in a run of characters between two spaces."""
    is_code = _CODE_MARK.search(token) is not None
    words, terms = (_ASCII_WORD.findall(token), []) if token.isascii() else _split_scripts(token)
    spellings = [*words, *(term for term, _ in terms)]
    if "-" in token:
        spellings.append("".join(words))  # off-by-one
    names = []
    for word in words:
        parts = _PART.findall(word) if word.isascii() else []
        if len(parts) > 1:
            names.append("".join(parts).lower())
            terms.append((names[-1], 1.0))
            terms += [(_term(p)[0], PART_WEIGHT) for p in parts if p.lower() not in _FILLER]
        elif is_code and word.isascii() and not word.isdigit():
            names.append(_term(word)[0])
            terms.append((names[-1], 1.0))
        elif word.lower() not in _FILLER:
            terms.append(_term(word))
    table = _table(KINDS)
    kinds = tuple(table[root] for root in map(_root, spellings) if root in table)
    return _Token((*terms, *((kind, 1.0) for kind in kinds)), tuple(names), kinds)


@lru_cache(maxsize=1 << 16)
def _term(word: str) -> Term:
    if word.isdigit():
        return word, 1.0
    root = _root(word)
    root = _table(SYNONYMS).get(root) or _table(KINDS).get(root, root)
    if len(word) == 1 or (len(word) == 2 and not word.isascii()):
        return root, MINOR_WEIGHT
    return root[:STEM_LENGTH], 1.0


def _root(word: str) -> str:
    word = word.casefold()
    return _ENDING.sub("", word) if word.isascii() else word[:FOREIGN_STEM_LENGTH]


@cache
def _table(lines: str) -> dict[str, str]:
    """Maps the root of each word to the stem of the first word on its line."""
    rows = [[*map(_root, line.split())] for line in lines.splitlines()]
    return {root: row[0][:STEM_LENGTH] for row in rows for root in row}


def _split_scripts(token: str) -> tuple[list[str], list[Term]]:
    """The words of a token, and the terms of its parts in scripts that do not mark words."""
    words: list[str] = []
    terms: list[Term] = []
    filler, runs = _script_patterns()
    for run in runs.finditer(filler.sub(" ", unicodedata.normalize("NFKC", token))):
        if run.lastgroup == "dense":
            terms += [(pair, 1.0) for pair in _slices(run[0], 2)]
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
    filler = sorted(UNSPACED_FILLER.split(), key=len, reverse=True)
    return re.compile(unicodedata.normalize("NFKC", "|".join(filler))), re.compile(
        f"(?P<dense>[{dense}]+)|(?P<unspaced>[{unspaced}]+)|(?P<grammar>[{hiragana}]+)"
        f"|[{katakana}]+|(?:{letter})+"
    )
