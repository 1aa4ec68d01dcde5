"""Keeping a mask inside the string, brackets or comment that its value stands in.

A detector that takes a value up to the next space cannot know what surrounds it, so this is
settled once, for all of them.
"""

from bug_hunter.redaction.lines import Hit, pattern

_REACH = 2000  # bytes; further into a line, a miscounted quote is likelier than not
_SHORTEST_VALUE = 4
_MAY_BE_SYNTAX = r"""["'`\\)\]}>]|\*/|--$"""
# A string, which may still be open at the end. An apostrophe within a word opens none.
_STRING = (
    r"""\\.|(?P<quote>"{3}|'{3}|["`]|(?:(?<!\w)|(?<=\b[bBrRuUfFNE]))')"""
    r"""(?:\\.?|(?!(?P=quote)).)*+(?:(?P=quote)|(?P<open>$))"""
)
_SPACE = r"(?:\\[nrt]| )"
_OPENERS = {")": "(", "]": "[", "}": "{", "*/": "/*", "-->": "<!--"}
_CLOSERS = r"(?:(?:[)\]}]|\*/|-->)[;,]?)+$"


def enclosed(hit: Hit, data: bytes) -> Hit:
    """`hit` without the code that it took along."""
    value = data[hit.start : hit.end].decode("latin-1")
    if len(value) > _REACH or not pattern(_MAY_BE_SYNTAX).search(value):
        return hit
    before = data[max(0, hit.start - _REACH) : hit.start].decode("latin-1").rpartition("\n")[2]
    if len(before) == _REACH:
        return hit
    last = [None, *pattern(_STRING).finditer(before)][-1]
    after = data[hit.end : hit.end + 1].decode("latin-1")
    if last and last["open"] is not None:
        start, end = _in_string(value, last["quote"], after)
        before = last[0]
    else:
        start, end = 0, len(value)
    if not before.endswith(("'", '"', "`", '\\"')):  # all that stands between quotes is the value
        whole = value + after if value.endswith("--") and after == ">" else value[:end]
        end = min(end, _before_closers(before, whole))
    if end - start < _SHORTEST_VALUE:
        return hit
    return hit._replace(start=hit.start + start, end=hit.start + end)


def _in_string(value: str, quote: str, after: str) -> tuple[int, int]:
    """Up to the closing quote, without the line breaks around it or half of an escape."""
    # SQL doubles a quote to escape it, and no string is followed at once by a word.
    inside = pattern(rf"(?:\\.|''|{quote}(?=\w)|(?!{quote})[^\\])*").match(value)
    end = inside.end() if inside else len(value)
    if value[end:] == "\\" and after not in ("'", '"'):
        end += 1
    trimmed = pattern(rf"""{_SPACE}*+(?:\\["'])?(.*?)(?:\\["'][)\]}};,]*)?{_SPACE}*$""")
    core = trimmed.match(value, 0, end)
    return core.span(1) if core else (0, end)


def _before_closers(before: str, value: str) -> int:
    """Where the brackets start that close what was opened before the value."""
    tail = pattern(_CLOSERS).search(value)
    for closer in pattern(r"[)\]}]|\*/|-->").finditer(value, tail.start() if tail else len(value)):
        opener, own = _OPENERS[closer[0]], value[: closer.start()]
        is_own = own.count(opener) > own.count(closer[0])
        if not is_own and before.count(opener) > before.count(closer[0]):
            return closer.start()
    return len(value)
