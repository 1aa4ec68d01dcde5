"""Secrets that are recognised by the name they are given."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from bug_hunter.redaction import names
from bug_hunter.redaction.lines import MASK, Hit, Line, pattern
from bug_hunter.redaction.names import STEMS, SecretName, Strictness, classify_name
from bug_hunter.redaction.randomness import is_generated, is_random, randomness
from bug_hunter.redaction.values import is_secret
from bug_hunter.redaction.word_search import WordSearch

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
_MAX_NAME = 60
_MAX_LISTED = 16
_MAX_BARE = 120  # characters of an unquoted value that are examined
_MAX_CONTINUATION = 8  # lines
_TABLE_STRING = r"""= *(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)')"""
# Only a table that we understand to the end of the line. Anything else may be a password.
_INLINE_TABLE = (
    rf"\{{ *(?:(?:[\w-]++ *(?:{_TABLE_STRING}|= *(?:true|false))"
    r"""|(?:features|extras) *= *\[[a-z\d"', _/-]*+\]) *,? *)++\}(?: *$| +#)"""
)

_STEM = "(?:" + "|".join(STEMS) + r")[\w.-]{0,60}+"
# Minified code may have a sensitive name every few bytes. Only what could lead to a value counts.
_MINIFIED = 2000  # characters
_BEFORE_A_LITERAL = (
    r"""[\w.-]{0,60}+(?:[^"'`]{0,100}+["'`]|\W{1,4}+(?:[^\s.;,|(){}]{6}|[^\s;,|(){}\d]{0,60}+\d)"""
    r"|\W{0,8}$)"
)


def _stems(line: Line) -> Iterator[re.Match[str]]:
    if line.syntax != "code" or len(line.text) < _MINIFIED:
        return pattern(_STEM).finditer(line.lower)
    found = _stem_search().matches(line.lower.encode("latin-1"))
    gate, stem = pattern(_BEFORE_A_LITERAL).match, pattern(_STEM).match
    starts = sorted({start for _, start, end in found if gate(line.lower, end)})
    return filter(None, (stem(line.lower, start) for start in starts))


@cache
def _stem_search() -> WordSearch:
    return WordSearch(STEMS)


def find_assignments(line: Line) -> Iterator[Hit]:
    position = 0
    for stem in _stems(line):
        if stem.start() < position:
            continue
        head = line.before(stem.start(), _MAX_NAME)
        start = stem.start() - len(head) + len(head.rstrip(_NAME_CHARACTERS))
        position = stem.end()
        meaning = classify_name(line.text[start:position])
        if (
            meaning
            and not pattern(names.NOT_A_NAME).search(head)
            and (link := pattern(names.LINK).match(line.text, position))
        ):
            for hit in _Assignment(line, start, link, meaning).secrets():
                position = max(position, min(hit.end - line.start, len(line.text)))
                yield hit


class _Assignment:
    """A sensitive name, and the text that leads from it to a value."""

    def __init__(self, line: Line, start: int, link: re.Match[str], meaning: SecretName) -> None:
        self.line, self.link, self.kind = line, link, meaning.kind
        self.form = link.lastgroup
        self.name = line.text[start : link.start()]
        self.prefix = line.before(start)
        self.name_strictness = meaning.strictness
        self.strictness = max(meaning.strictness, self._syntax_strictness())

    def _syntax_strictness(self) -> Strictness:
        is_verb = self.name.lower() in ("pass", "pin") and not self.link[0].strip(" |")
        is_listed = self.form == "argument" and self.link["closed"] and self.name[0] != "-"
        if is_verb or (is_listed and not pattern(r"\(|[\[{].$").search(self.prefix)):
            return Strictness.RANDOM
        return Strictness.ANY if self._is_direct() else Strictness.GENERATED

    def _is_direct(self) -> bool:
        """Whether the syntax alone says that what follows is this name's value."""
        if self.form == "argument":
            if self.link["closed"]:
                return bool(
                    pattern(r"(?:env\w*|environ\.get|setdefault|define|property)\(.$").search(
                        self.prefix
                    )
                )
            return "(" in self.link[0] and bool(
                pattern(r"(?:^|\.)(?:set|with)[A-Z]").search(self.name)
            )
        if self.form == "space":
            is_stated = self.link[0].strip() in ("is", "was", "to") and self.line.syntax == "prose"
            if is_stated and self.line.text.startswith(("'", '"'), self.link.end()):
                return True
            return not self.link["closed"] and self._is_directive()
        return not self.prefix.endswith(("? '", '? "', "/", "case '", 'case "'))

    def _is_directive(self) -> bool:
        if self.prefix.lstrip() in ("env ", "#define "):
            return True
        rest = self.line.text[self.link.end() : self.link.end() + 200].split()
        if self.name.startswith("--"):
            return self.line.syntax == "config" and not pattern(r"\b(?:no|ask)-").search(self.name)
        return self.line.syntax == "config" and not self.prefix.strip() and len(rest) == 1

    def secrets(self) -> Iterator[Hit]:
        line, column = self.line, self.link.end()
        if self.form == "element":
            if pattern(r'<[\w:]*$|<\w+ (?:name|key)="$').search(self.prefix):
                yield from self._element(column)
        elif pattern(names.OPEN_ENDED).fullmatch(line.text, column):
            yield from self._continued()
        else:
            yield from self._value(line, column, self.strictness)

    def _element(self, column: int) -> Iterator[Hit]:
        text = pattern(r"\s*([^<]{0,4000}?)\s*(?:</|\]\]>)").match(self.line.text, column)
        if text:
            yield from self._hit_if_secret(self.line, *text.span(1), self.strictness)
        elif column == len(self.line.text):
            yield from self._continued()

    def _hit_if_secret(
        self, line: Line, start: int, end: int, strictness: Strictness
    ) -> Iterator[Hit]:
        if scheme := pattern(r"(?i)(?:bearer|basic|token|bot) (?=\S+$)").match(
            line.text, start, end
        ):
            start = scheme.end()
        value = line.text[start:end]
        if (
            self.kind == "password"
            and self.form == "space"
            and pattern(names.NUMBERED).fullmatch(value)
        ):
            strictness = Strictness.ANY
        if is_secret(value, strictness) and not self._is_only_a_name(value):
            yield line.hit(start, end, self.kind)

    def _is_only_a_name(self, value: str) -> bool:
        """`SET_PASSWORD = "auth/SET_PASSWORD"`, or the UUID that is a record's `key`."""
        if self.name.lower() == "key":
            return bool(pattern(r"\w{8}(?:-\w{4}){3}-\w{12}").fullmatch(value))
        return "_" in self.name and value.endswith(self.name)

    def _value(self, line: Line, column: int, strictness: Strictness) -> Iterator[Hit]:
        if line.syntax == "config" and pattern(r"`\w+ ").match(line.text, column):
            return  # a command's output
        if line.syntax == "config" and pattern(_INLINE_TABLE).match(line.text, column):
            yield from self._table(line, column, strictness)
            return
        inner = column
        for _ in range(2):
            if wrapper := pattern(names.WRAPPER).match(line.text, inner):
                inner = wrapper.end()
        if default := pattern(names.BEFORE_DEFAULT).match(line.text, column):
            yield from self._literals(line, default.end(), max(strictness, Strictness.GENERATED))
        if triple := pattern(names.TRIPLE_QUOTED).match(line.text, inner):
            yield from self._hit_if_secret(line, *triple.span(1), strictness)
        elif pattern(names.QUOTED).match(line.text, inner):
            opener = line.lower[column:inner]
            converts = not opener or pattern(r"secret(?:str|string)|string|byte").search(opener)
            certain = converts and "get" not in opener.replace("getbytes", "")
            yield from self._literals(
                line, inner, strictness if certain else max(strictness, Strictness.GENERATED)
            )
        elif self.form not in ("argument", "compare", "fallback"):
            yield from self._bare(line, column, strictness)

    def _table(self, line: Line, column: int, strictness: Strictness) -> Iterator[Hit]:
        """Only its strings can be secret. `rpassword = { workspace = true }` is a dependency."""
        for field in pattern(_TABLE_STRING).finditer(line.text, column):
            yield from self._hit_if_secret(line, *field.span(field.lastindex or 0), strictness)

    def _literals(self, line: Line, column: int, strictness: Strictness) -> Iterator[Hit]:
        """A string, and any that are joined to it or listed after it."""
        in_list = line.before(column, 4).rstrip().endswith(("[", "(", "{"))
        joint = r"\s*[+.,]?\s*" if in_list else r"\s*[+.]?\s*"
        for _ in range(_MAX_LISTED):
            if not (literal := pattern(names.QUOTED).match(line.text, column)):
                return
            start, end = literal.span(literal.lastindex or 0)
            is_key = self.form != "compare" and line.text.startswith(":", literal.end())
            if is_key or self._closes_a_string(line, column):
                strictness = Strictness.RANDOM
            yield from self._hit_if_secret(line, start, end, strictness)
            gap = pattern(joint).match(line.text, literal.end())
            column, strictness = (
                gap.end() if gap else literal.end(),
                max(strictness, Strictness.GENERATED),
            )

    def _closes_a_string(self, line: Line, column: int) -> bool:
        """As in `"password=" + value + "&"`, where what looks like a literal is code."""
        quote = line.text[column]
        if quote not in "\"'`" or column > _MAX_BARE:
            return False
        without_apostrophes = pattern(r"\w\w'(?=[a-z]{1,2} )").sub("", line.lower[:column])
        return without_apostrophes.count(quote) % 2 == 1

    def _bare(self, line: Line, column: int, strictness: Strictness) -> Iterator[Hit]:
        whole = line.syntax == "config" and bool(pattern(names.LINE_START).fullmatch(self.prefix))
        shape = pattern(self._bare_shape(whole))
        word = shape.match(line.text, column, column + _MAX_BARE)
        if not word or line.text.startswith((MASK, "# "), word.start(1)):
            return
        value = word[1].rstrip(",;" if whole or "{" in word[1] else ".:)]}")
        if self._is_literal(line, value, whole):
            for hit in self._hit_if_secret(
                line, word.start(1), word.start(1) + len(value), strictness
            ):
                longer = word.end() == column + _MAX_BARE and shape.match(line.text, column)
                yield hit._replace(end=line.start + longer.end(1)) if longer else hit

    def _bare_shape(self, whole: bool) -> str:
        """Where an unquoted value ends depends on what it stands in."""
        if self.prefix.endswith("${"):  # ${PASSWORD:-default}
            return r"-?([^}\s?+][^}\s]*)\}"
        if whole and self.form == "assign" and not self.prefix.endswith(("'", '"')):
            return r"(\S++(?: [a-z]++(?!\S))*)"
        if self.prefix.endswith(("?", "&", "&amp;")):
            return r"""([^\s"'`&#<>\\)]+)"""
        return r"""([^\s"'`;,<\\]+)"""

    def _is_literal(self, line: Line, value: str, whole: bool) -> bool:
        """Whether unquoted text is a value, as in `.env`, or an expression, as in Python."""
        expression = pattern(names.EXPRESSION).fullmatch(value)
        if (
            expression
            and randomness(value) < 5
            and pattern(r"[(\[{]|\.[A-Za-z_]|->|::").search(value)
        ):
            return False
        tight = self.link[0] == "="
        in_mapping = self.form == "assign" and self.prefix.endswith(("{", "{ ", ", "))
        is_option = tight or self.name.startswith("--") or (in_mapping and "{" in self.prefix)
        if whole or (is_option and line.syntax == "config"):
            return True
        quoted = any(line.before(self.link.end()).count(quote) % 2 for quote in "\"'`")
        if (
            line.syntax == "code"
            and not quoted
            and not pattern(r"#|//|^\s*\*+\s|--").search(self.prefix)
        ):
            # Only a string of several lines can hold a bare value here.
            return value.isalnum() and is_random(value) and len(value) >= 10 and value[:2] != "0x"
        if is_generated(value):
            return True
        # `Password=word;` in a connection string, or a shell variable in a snippet.
        if tight and (self.prefix.endswith(";") or (self.name.isupper() and line.syntax != "code")):
            return True
        return bool(pattern(names.NUMBERED).fullmatch(value))

    def _continued(self) -> Iterator[Hit]:
        """The value is on a later line: wrapped, a block scalar, a list, or a `value:` field."""
        opener = self.line.text[self.link.start() :].strip()
        field = r"""\s*(?:["']?(?i:value|default)["']?\s*[:=]\s*|<(?:string|value)>)"""
        wraps = self.form in ("assign", "element") or opener.endswith(("(", "\\", '",', "',"))
        scalar = opener.rstrip("+-").endswith(("|", ">"))
        for line in islice(self.line.following(), _MAX_CONTINUATION):
            if named := pattern(field).match(line.text):
                yield from self._field(line, named)
                if not line.section.margin or line.data[line.first] != ord("-"):
                    return
            elif wraps and (alone := pattern(names.ALONE).fullmatch(line.text)):
                strictness = (
                    self.strictness if scalar else max(self.strictness, Strictness.GENERATED)
                )
                group = alone.lastindex or 0
                is_code = pattern(r"=[^=]|,$").search(alone[group]) or randomness(alone[group]) <= 8
                if alone[1] or line.syntax != "code" or not is_code:
                    yield from self._hit_if_secret(line, *alone.span(group), strictness)
                scalar = False
            elif not pattern(r"\s*(?:type|description|sensitive)\b").match(line.lower):
                return

    def _field(self, line: Line, named: re.Match[str]) -> Iterator[Hit]:
        strictness = self.name_strictness
        if literal := pattern(names.QUOTED).match(line.text, named.end()):
            yield from self._hit_if_secret(line, *literal.span(literal.lastindex or 0), strictness)
        elif line.syntax != "code":
            end = len(line.text.rstrip().removesuffix("</string>").removesuffix("</value>"))
            yield from self._hit_if_secret(line, named.end(), end, strictness)
