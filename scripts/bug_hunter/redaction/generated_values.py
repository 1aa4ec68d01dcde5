"""Values that look generated, where no known syntax names them as a secret."""

import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile

from bug_hunter.redaction.lines import Hit, Line, Section, pattern
from bug_hunter.redaction.names import Strictness, classify_name
from bug_hunter.redaction.randomness import is_hexadecimal, is_random, is_sequence, randomness
from bug_hunter.redaction.tokens import is_harmless, is_public_data
from bug_hunter.redaction.values import is_secret

SIGNS = "!#$%&*?@^"  # no identifier, path or base64 has them
JOINERS = "_+=~-"
SHORTEST, LONGEST = 12, 64

_MIN_LETTERS_AND_DIGITS = 9
_MIN_BITS_WITHOUT_SIGNS = 6
_LONGEST_LINE = 400  # what is longer is minified, and all of that looks random
_WORD = rf"[A-Za-z0-9{SIGNS}{JOINERS}]{{{SHORTEST},{LONGEST}}}"
_PASSWORD_CANDIDATE = rf"""(["'`])({_WORD})\1|(?<![^\s:,>])({_WORD})(?![^\s"'])"""
# Formats and escapes, mangled symbols, query strings, versioned names and addresses.
_NOTATION = (
    r"%.*%.*%|%[0-9A-F]{2}.*%[0-9A-F]{2}|^=\?|@@|^\w+=|[?&][a-z_]{3,}=|&\w+=.*&\w+="
    r"|&#\w+$|^[#@$]\w+$"
)
_ACCOUNT = (
    r"(?:admin|root)\w*\W{1,5}$|(?:\s-p|/p:|\s(?:-u|--user) \w+,) ?\W?$|\buser \w+ on >$"
    r"|passw|login|sign.?in|\bcred(?:ential)?s?\b"
    r"""|\w\([^()]*, ?["'][a-z][a-z_.@-]{1,30}["'], ?["']$"""  # a host, a user, and then this
)

_REACH = 120  # characters
_MAX_ROWS = 10_000
_NEARBY_CANDIDATE = r"""(["'`])([\w!#$%&*+=?@^~/-]{12,128})\1|(?<!\S)([0-9a-f]{32,64})(?!\S)"""
NEARBY_WORDS = ("login", "wallet(", "cookieparser", "client(", "algoliasearch(", ".init(")
_SENSITIVE = "|".join(
    (
        r"passw|secret|(?:api|private).?key|token(?!iz)|credential|(?:api|auth)\(",
        *map(re.escape, NEARBY_WORDS),
    )
)
_DERIVED = r"hash|sha\d|md5|digest|checksum|commit|address|assert|expect|uuid"
_IDENTIFIER = r"(?:id|name|user|ref|rev|type|sum|etag|nonce|version|page.?token|pub\w*)\W{1,6}$"


def may_be_password(word: str) -> bool:
    """The quick test that keeps ordinary names away from the detector."""
    plain = pattern(r"[^A-Za-z0-9]").sub("", word)
    is_mixed = not plain.islower() and not plain.isupper()
    if not is_mixed or len(plain) < _MIN_LETTERS_AND_DIGITS:
        return False
    return is_random(plain) or (is_random(word) and randomness(plain) >= _MIN_BITS_WITHOUT_SIGNS)


def find_passwords(line: Line) -> Iterator[Hit]:
    if len(line.text) > _LONGEST_LINE:
        return
    for match in pattern(_PASSWORD_CANDIDATE).finditer(line.text):
        start, end = match.span(match.lastindex or 0)
        word, before = line.text[start:end], line.before(start)
        is_code = line.syntax == "code" and not match[1] and not pattern(r"#|//").search(before)
        if is_code or not may_be_password(word) or is_sequence(word) or is_harmless(before, word):
            continue
        has_sign = any(sign in word for sign in SIGNS)
        if (has_sign or pattern(_ACCOUNT).search(before)) and not pattern(_NOTATION).search(word):
            yield line.hit(start, end, "password", "shape")


def find_nearby(line: Line) -> Iterator[Hit]:
    for match in pattern(_NEARBY_CANDIDATE).finditer(line.text):
        start, end = match.span(match.lastindex or 0)
        if _is_strong(line.text[start:end]):
            before = line.before(start, _REACH)
            around = f"{before} {line.lower[end : end + _REACH]}"
            is_harmless_value = pattern(_DERIVED).search(around) or pattern(_IDENTIFIER).search(
                before[-30:]
            )
            if pattern(_SENSITIVE).search(around) and not is_harmless_value:
                yield line.hit(start, end, "credential", "shape")


def _is_strong(value: str) -> bool:
    if is_hexadecimal(value):
        return len(value) >= 32 and "-" not in value and not is_sequence(value)
    mixed = value != value.lower() and value != value.upper()
    public = is_public_data(value) or value.startswith(("pk_", "/", "sha"))
    return mixed and not public and is_random(value) and is_secret(value, Strictness.GENERATED)


def find_inserted_rows(line: Line) -> Iterator[Hit]:
    """The rows of an INSERT whose column list names a secret."""
    columns = pattern(r"insert into [^(]{1,80}\(([^)]{1,1000})\)").search(line.lower)
    if not columns:
        return
    later = takewhile(_is_row, islice(line.following(), _MAX_ROWS))
    secret_columns = _secret_columns(columns[1].split(","))
    for row in (line, *later) if secret_columns else ():
        start = columns.end() if row is line else 0
        for values in pattern(r"\((?:'[^']{0,400}'|\w+\(\)|[^'()])++\)").finditer(row.text, start):
            cells = pattern(r"\s*(?:'([^']*)'[^,]*|[^,']*),?")
            yield from _cells(
                row, cells.finditer(row.text, values.start() + 1, values.end()), secret_columns
            )


def _is_row(line: Line) -> bool:
    return line.lower.lstrip().startswith(("(", "values")) and "insert" not in line.lower


def find_columns(data: bytes, section: Section) -> Iterator[Hit]:
    """The columns of a CSV file whose heading names a secret."""
    if not section.path.endswith((".csv", ".tsv")):
        return
    top = Line(data, section, section.start)
    lines = chain([top], top.following())
    header = next((line for line in lines if line.text.strip() and not line.is_trailer), top)
    secret_columns = _secret_columns(pattern(r"[,;\t]").split(header.text))
    for row in header.following() if secret_columns else ():
        cells = pattern(r'(?:"|(?!"))((?<=")[^"]*|[^,;\t]*)"?[,;\t]?').finditer(row.text)
        yield from _cells(row, cells, secret_columns)


def _secret_columns(headings: list[str]) -> dict[int, Strictness]:
    names = (pattern(r"\W{0,4}(\w[\w -]{0,60})\W{0,4}").fullmatch(text) for text in headings)
    meanings = (name and classify_name(name[1]) for name in names)
    return {index: meaning.strictness for index, meaning in enumerate(meanings) if meaning}


def _cells(
    row: Line, cells: Iterator[re.Match[str]], secret_columns: dict[int, Strictness]
) -> Iterator[Hit]:
    for index, cell in enumerate(cells):
        if index in secret_columns and cell[1] and is_secret(cell[1], secret_columns[index]):
            yield row.hit(*cell.span(1), "password")
