"""Repairs the spelling of keys and values in findings and reviewer records before validation."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from bug_hunter.core.contracts import PERSONAS


def _table(**spellings: str) -> dict[str, str]:
    return {word: name for name, words in spellings.items() for word in [name, *words.split()]}


_KEYS = _table(
    file="path filename file_name filepath file_path",
    line="lines lineno line_number linenumber start_line line_start",
    end_line="line_end",
    type="category",
    severity="",
    description="message",
    confidence="",
    fix_code="fixcode fix suggested_fix",
    agent="reviewer persona",
    pass_id="",
)
_TYPES = _table(
    security="vulnerability injection privacy cwe owasp secret",
    concurrency="race deadlock threading thread synchronization atomicity",
    performance="perf efficiency resource memory leak scalability",
    logic="bug correctness error reliability functional robustness",
    style="nit nitpick formatting naming readability documentation docs typo cosmetic convention",
)
_SEVERITIES = _table(
    critical="blocker fatal severe p0",
    major="high error medium moderate important p1 p2",
    minor="low warning info note trivial nit p3",
)
_STATUSES = _table(ok="success succeeded complete completed done finished passed")
_KINDS = _table(analyzer="analyser linter scanner static sarif rdjson builtin")
_CONFIDENCE_WORDS = {"high": 0.9, "medium": 0.7, "low": 0.4}
_SMALLEST_PERCENTAGE = 11  # below it, "7" may as well be out of ten
_PERSONA_NAMES = {persona.name.lower(): persona.name for persona in PERSONAS}
_LINES = re.compile(r"(?i)(?:lines? ?|L)?(\d{1,9})(?:\.0)?(?:\s*(?:[-–—~]|to|\.\.)\s*L?(\d{1,9}))?")


def normalise_finding(raw: Mapping[str, Any]) -> dict[str, Any]:
    """What cannot be understood stays as it is."""
    finding = {key: value for key, value in raw.items() if value is not None or key not in _KEYS}
    for key in finding.keys() - _REPAIRS.keys():
        if (name := _KEYS.get(key.lower())) and name not in finding:
            finding[name] = finding[key]
    if type(finding.get("line")) is not int:
        _repair_lines(finding)
    for key, repair in _REPAIRS.items():
        if type(value := finding.get(key)) is str:
            finding[key] = repair(value)
    if finding.get("type") == "style":
        finding |= {"type": "logic", "severity": "minor", "style": True}
    if type(share := finding.get("confidence")) is int and _SMALLEST_PERCENTAGE <= share <= 100:
        finding["confidence"] = share / 100
    if isinstance(fix := finding.get("fix_code"), list):
        finding["fix_code"] = "\n".join(map(str, fix))
    if finding.get("agent") == "":
        del finding["agent"]
    return finding


def _repair_lines(finding: dict[str, Any]) -> None:
    given = finding.get("line")
    if given is None and isinstance(finding.get("file"), str) and ":" in finding["file"]:
        finding["file"], _, given = finding["file"].rpartition(":")
    text = "-".join(map(str, given[:2])) if isinstance(given, list) else str(given)
    if match := _LINES.fullmatch(re.split("[,:]", text)[0].strip()):
        first, *last = sorted(int(number) for number in match.groups() if number)
        finding["line"] = first
        if last:
            finding.setdefault("end_line", last[0])


@lru_cache(maxsize=256)
def type_named_in(text: str) -> str:
    """The first finding type that a label or tag names, or the text itself if it names none."""
    return _first_known(text, _TYPES)


@lru_cache(maxsize=256)
def _severity(text: str) -> str:
    return _first_known(text, _SEVERITIES)


def _first_known(text: str, table: Mapping[str, str]) -> str:
    return next((table[word] for word in _words(text) if word in table), text)


def _words(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", text.lower())


def _number(text: str) -> int | float | str:
    text = text.strip()
    try:
        value = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return text
    return value / 100 if text.endswith("%") else int(value) if value.is_integer() else value


def _agent(text: str) -> str:
    return _PERSONA_NAMES.get(text.strip().lower(), text.strip())


_REPAIRS: dict[str, Callable[[str], object]] = {
    "file": str.strip,
    "line": str.strip,
    "type": type_named_in,
    "severity": _severity,
    "description": str.strip,
    "confidence": lambda text: _CONFIDENCE_WORDS.get(text.strip().lower()) or _number(text),
    "agent": _agent,
    "pass_id": _number,
    "end_line": _number,
}


def normalise_reviewer(raw: Mapping[str, Any]) -> dict[str, Any]:
    record = {key: value for key, value in raw.items() if value is not None}
    if isinstance(record.get("name"), str):
        record["name"] = _agent(record["name"])
    for key, table in (("status", _STATUSES), ("kind", _KINDS)):
        if isinstance(value := record.get(key), str):
            record[key] = table.get(value.strip().lower(), value.strip().lower())
    if "remit" in record:
        types = {_TYPES.get(word, "style") for word in _words(str(record.pop("remit")))}
        if remit := sorted(types - {"style"}):
            record["remit"] = remit
    return record
