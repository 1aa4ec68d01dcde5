"""Generated passwords that no name gives away, and that are too short or mixed for a token."""

from collections.abc import Iterator

from bug_hunter.core.redaction.lines import Hit, Line, pattern
from bug_hunter.core.redaction.randomness import evidence, is_counting, is_random
from bug_hunter.core.redaction.tokens import is_harmless

SIGNS = "!#$%&*?@^"  # no identifier, path or base64 has them
JOINERS = "_+=~-"
SHORTEST, LONGEST = 12, 64

_MIN_LETTERS_AND_DIGITS = 9
_MIN_BITS_WITHOUT_SIGNS = 6
_LONGEST_LINE = 400  # what is longer is minified, and all of that looks random
_WORD = rf"[A-Za-z0-9{SIGNS}{JOINERS}]{{{SHORTEST},{LONGEST}}}"
_CANDIDATE = rf"""(["'`])({_WORD})\1|(?<![^\s:,>])({_WORD})(?![^\s"'])"""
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


def may_be_password(word: str) -> bool:
    """The quick test that keeps ordinary names away from the detector."""
    plain = pattern(r"[^A-Za-z0-9]").sub("", word)
    is_mixed = not plain.islower() and not plain.isupper()
    if not is_mixed or len(plain) < _MIN_LETTERS_AND_DIGITS:
        return False
    return is_random(plain) or (is_random(word) and evidence(plain) >= _MIN_BITS_WITHOUT_SIGNS)


def find_passwords(line: Line) -> Iterator[Hit]:
    if len(line.text) > _LONGEST_LINE:
        return
    for match in pattern(_CANDIDATE).finditer(line.text):
        start, end = match.span(match.lastindex or 0)
        word, before = line.text[start:end], line.before(start)
        is_code = line.syntax == "code" and not match[1] and not pattern(r"#|//").search(before)
        if is_code or not may_be_password(word) or is_counting(word) or is_harmless(before, word):
            continue
        has_sign = any(sign in word for sign in SIGNS)
        if (has_sign or pattern(_ACCOUNT).search(before)) and not pattern(_NOTATION).search(word):
            yield line.hit(start, end, "password", "shape")
