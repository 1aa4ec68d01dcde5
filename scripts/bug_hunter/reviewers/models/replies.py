"""Turning a model's reply into findings, with only the allowed fields, at the quoted lines."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, cast

from bug_hunter.change.file import ChangedFile
from bug_hunter.core import schemas
from bug_hunter.core.contracts import FINDING_TYPES, SEVERITIES, Finding
from bug_hunter.findings.edits import indented_like
from bug_hunter.findings.normalise import normalise_finding
from bug_hunter.redaction import MASK
from bug_hunter.reviewers.models.code import Code, Lines
from bug_hunter.reviewers.models.prompts import PromptBuilder

_ROW_PREFIX = re.compile(r"(?m)^ *\d* ?[-+~ ]?\| ?|^[-+]")
_SHORTEST_FRAGMENT = 6
_LEAST_LIKENESS = 90  # of 100


class QuoteMatch(NamedTuple):
    lines: range
    whole: bool  # the quote is these lines, and not just a part of them


def find_quote(
    lines: Lines, quote: str, near: int, changed: Collection[int] = ()
) -> QuoteMatch | None:
    """Of several matches, prefers the stated line, then the nearest changed, then the nearest."""
    flat = {number: _flat(text) for number, text in lines.items()}
    for fits in (str.__eq__, _contains):
        for wanted in _variants(quote):
            if starts := list(_starts(flat, wanted, fits)):
                start = min(starts, key=lambda n: (n != near, n not in changed, abs(n - near)))
                return QuoteMatch(range(start, start + len(wanted)), fits is not _contains)
    return None


def find_alike(lines: Lines, quote: str, near: int) -> int | None:
    """The line most like the quote's first. Enough to place a finding, but not as evidence."""
    from rapidfuzz import fuzz, process

    flat = {number: _flat(text) for number, text in lines.items()}
    alike = [
        (-likeness, abs(number - near), number)
        for first, *_ in _variants(quote)
        for _, likeness, number in process.extract_iter(
            first, flat, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS
        )
    ]
    return min(alike)[-1] if alike else None


def _variants(quote: str) -> list[list[str]]:
    """The quote as given, and without line numbers and markers copied from the prompt."""
    texts = dict.fromkeys(text.strip() for text in (quote, _ROW_PREFIX.sub("", quote)))
    return [list(map(_flat, text.split("\n"))) for text in texts if text]


def _starts(flat: Lines, wanted: list[str], fits: Callable[[str, str], bool]) -> Iterator[int]:
    for start, text in flat.items():
        if fits(text, wanted[0]) and all(
            number in flat and fits(flat[number], each) for number, each in enumerate(wanted, start)
        ):
            yield start


def _contains(text: str, wanted: str) -> bool:
    """The prompt was redacted once more, so a quote may have a mask where the line has none."""
    fragments = wanted.split(MASK)
    is_long_enough = len("".join(fragments)) >= _SHORTEST_FRAGMENT
    return text == wanted or (is_long_enough and all(each in text for each in fragments))


def _flat(text: str) -> str:
    return " ".join(text.split())


_TEXT = {"type": "string"}
# All that a reply may set. Its order has a model describe a bug before it grades it.
_FIELDS: dict[str, Any] = {
    "file": _TEXT,
    "line": {"type": "integer"},
    "quote": _TEXT,
    "description": _TEXT,
    "title": _TEXT,
    "contradicts": _TEXT,
    "type": {"type": "string", "enum": list(FINDING_TYPES)},
    "severity": {"type": "string", "enum": list(SEVERITIES)},
    "confidence": {"type": "number"},
    "fix_code": _TEXT,
}
_EXTRA_TEXTS = ("title", "contradicts")  # not worth asking again for
MOST_FINDINGS = 200
_FENCED = re.compile(r"\s*```[\w+#-]*\n(.*?)\n?```\s*", re.DOTALL)


def object_schema(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields)}


REPLY_SCHEMA = object_schema({"findings": {"type": "array", "items": object_schema(_FIELDS)}})


class ParsedReply(NamedTuple):
    usable: list[dict[str, Any]]
    problems: list[str]


def claims_in(reply: Any) -> ParsedReply:
    listed = reply
    if isinstance(reply, dict):
        listed = next((value for key, value in reply.items() if key.lower() == "findings"), None)
    if not isinstance(listed, list):
        return ParsedReply([], ['it has no "findings" list'])
    claims = ParsedReply([], [])
    if len(listed) > MOST_FINDINGS:
        claims.problems.append(f"it has more than {MOST_FINDINGS} findings")
    for number, raw in enumerate(listed[:MOST_FINDINGS], 1):
        claim = _allowed(raw) if isinstance(raw, dict) else raw
        if problems := schemas.problems(claim, "finding"):
            claims.problems.extend(f"finding {number}: {problem}" for problem in problems)
        else:
            claims.usable.append(claim)
    return claims


def _allowed(raw: dict[str, Any]) -> dict[str, Any]:
    tidy = normalise_finding({key: value for key, value in raw.items() if key != "style"})
    kept = {key: tidy[key] for key in (*_FIELDS, "style") if tidy.get(key) not in (None, "")}
    kept = {k: v for k, v in kept.items() if isinstance(v, str) or k not in _EXTRA_TEXTS}
    if kept.get("quote") and not kept.get("line"):
        kept["line"] = 1  # a removed line has no number; the quote will place it
    # JSON escapes can spell half a character, which no artifact could hold.
    return {
        k: v.encode(errors="replace").decode() if type(v) is str else v for k, v in kept.items()
    }


def findings_from(
    claims: Sequence[dict[str, Any]],
    agent: str,
    pass_id: int,
    files: Sequence[str],
    prompter: PromptBuilder,
) -> list[Finding]:
    """`files` are those that the persona was asked about."""
    code = prompter.code
    findings = [cast(Finding, {**claim, "agent": agent, "pass_id": pass_id}) for claim in claims]
    for finding in findings:
        finding["file"] = code.resolve(finding["file"])
        if fenced := _FENCED.fullmatch(finding.get("fix_code", "")):
            finding["fix_code"] = fenced[1]
        if "quote" in finding:
            _place(finding, files, code)
        if "contradicts" in finding and not prompter.states(finding):
            del finding["contradicts"]
    return findings


def _place(finding: Finding, files: Sequence[str], code: Code) -> None:
    path, quote, stated = finding["file"], finding["quote"], finding["line"]
    file = code.change.by_path.get(path)
    found = find_quote(code.lines(path), quote, stated, file.touched if file else ())
    is_in_change = found and (not file or stated in found.lines or file.touched & set(found.lines))
    if file and not is_in_change and (gap := _removed_at(file, quote, stated)):
        finding["line"] = gap
    elif found:
        _move(finding, found, code)
    elif alike := find_alike(code.lines(path), quote, stated):
        finding["line"] = alike
    elif place := _only_place(quote, files, code):
        finding["file"] = place[0]
        _move(finding, place[1], code)


def _removed_at(file: ChangedFile, quote: str, near: int) -> int | None:
    """The line of the new file that stands where the quoted line was removed."""
    removed: dict[int, str] = {}
    successor: dict[int, int] = {}
    for hunk in file.parts[-1].hunks:
        following = hunk.new_start
        for old, new, text in hunk.lines():
            if new:
                following = new + 1
            elif old:
                removed[old], successor[old] = text.decode(errors="replace"), following
    found = find_quote(removed, quote, near)
    return found and min(successor[found.lines[0]], max(file.known_lines, default=1))


def _only_place(quote: str, files: Sequence[str], code: Code) -> tuple[str, QuoteMatch] | None:
    """For a model that named the wrong file: the one changed place that has its quote."""
    touched = {path: file.touched for path in files if (file := code.change.by_path.get(path))}
    places = [
        (path, found)
        for path, lines in touched.items()
        if (found := find_quote(code.lines(path), quote, 0, lines)) and found.lines[0] in lines
    ]
    return places[0] if len(places) == 1 else None


def _move(finding: Finding, found: QuoteMatch, code: Code) -> None:
    finding["line"] = found.lines[0]
    if len(found.lines) > 1:
        finding["end_line"] = found.lines[-1]
    if found.whole and (fix := finding.get("fix_code", "")).strip():
        first = code.lines(finding["file"])[found.lines[0]]
        finding["fix_code"] = fix if finding["quote"][0].isspace() else indented_like(first, fix)
        finding["end_line"], finding["fix_replaces_lines"] = found.lines[-1], True
