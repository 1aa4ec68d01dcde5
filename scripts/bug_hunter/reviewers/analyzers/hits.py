"""Rules, the places where they match (hits), and the finding that is made of a hit."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bug_hunter.core.contracts import Finding, FindingType, Severity
from bug_hunter.languages.syntax import text_of
from bug_hunter.reviewers.analyzers.source import Source, is_tooling_path

if TYPE_CHECKING:
    from tree_sitter import Node

RULES_FOLDER = Path(__file__).with_name("rules")
SYNTAX_ERROR = "syntax-error"
MAX_QUOTE = 90
MAX_FIX_LINES = 20
TEST_CODE_CONFIDENCE = 0.4
# Arguments that come before the data: a context, a connection, an option.
_NOT_DATA_ARGUMENT = (
    r"^(\w*[cC]tx|(self\.|this\.)?(db|conn|connection|cursor)|context\.\w+\(\)|\w+\.Context\(\))$"
    r"|^shell="
)


class Evidence(Enum):
    """How sure it is that a match is a bug. The value caps the rule's confidence."""

    CLEAR = 1.0
    LIKELY = 0.72  # accepted, but never critical
    POSSIBLE = 0.5  # shown, and accepted only if another reviewer agrees


@dataclass(frozen=True)
class Rule:
    id: str
    message: str  # may hold {code}, and {detail} from the tool or the check
    type: FindingType = "logic"
    severity: Severity = "major"
    confidence: float = 0.8
    example: str = ""  # safe code to show when no exact fix is known
    check: str = ""  # a function in `checks` that confirms the match
    tests: str = ""  # in test code: "skip", "doubt" or "same"; see `Hit.treatment`
    aliases: Sequence[str] = ()  # other tools' names for it, in suppression comments
    autofix: bool = False  # ruff's own fix removes the bug, rather than hiding it


def rule_from(name: str, fields: Mapping[str, Any]) -> Rule:
    known = {key: value for key, value in fields.items() if key in Rule.__dataclass_fields__}
    return Rule(**{**known, "id": name})


@cache
def rule_table(name: str) -> dict[str, Rule]:
    """The rules of a TOML file. A key may name several rules that are graded alike."""
    table = tomllib.loads((RULES_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    return {code: rule_from(code, row) for codes, row in table.items() for code in codes.split()}


class Replacement(NamedTuple):
    """A tool's fix for a range of bytes. `_fixed_lines` turns these into an edit of lines."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Hit:
    rule: Rule
    source: Source
    start: int
    end: int
    detail: str = ""
    edits: Sequence[Replacement] = ()
    focus: tuple[int, int] | None = None  # the bytes that the rule captured as $INPUT
    evidence: Evidence = Evidence.CLEAR
    is_from_request: bool = False

    def doubted_if(self, condition: object) -> "Hit":
        return replace(self, evidence=Evidence.POSSIBLE) if condition else self

    def moved_to(self, node: "Node", detail: str = "") -> "Hit":
        return replace(self, start=node.start_byte, end=node.end_byte, detail=detail or self.detail)

    @property
    def line(self) -> int:
        return self.source.line_at(self.start)

    @property
    def last_line(self) -> int:
        return self.source.line_at(max(self.start, self.end - 1))

    @property
    def code(self) -> str:
        return self.source.slice(self.start, self.end)

    @property
    def node(self) -> "Node":
        return self.source.node_at(self.start, self.end)

    @property
    def input(self) -> "Node":
        """What a check looks at: the rule's $INPUT, or the first argument that carries data."""
        if self.focus:
            return self.source.node_at(*self.focus)
        argument_list = self.node.child_by_field_name("arguments")
        arguments = (
            [a for a in argument_list.named_children if not a.is_extra] if argument_list else []
        )
        arguments = [a for a in arguments if not re.search(_NOT_DATA_ARGUMENT, text_of(a))]
        if self.source.language == "go":
            arguments = [a for a in arguments if not text_of(a).startswith("&")]
        return arguments[0] if arguments else argument_list or self.node

    @property
    def is_in_test(self) -> bool:
        return self.source.is_test_line(self.line)

    @property
    def is_in_tooling(self) -> bool:
        """A project's own scripts get trusted input, unless they handle requests."""
        return is_tooling_path(self.source.path) and not self.is_from_request

    @property
    def treatment(self) -> str:
        """Whether the hit is dropped ("skip"), lowered ("doubt") or reported as it is."""
        if not self.is_in_test:
            return "same"
        if self.rule.tests or self.rule.type != "logic":
            return self.rule.tests or "skip"
        return "doubt" if self.source.is_test_data else "same"


def quote(code: str) -> str:
    """Code on one short line. It is redacted first: half a secret would not be recognised."""
    from bug_hunter.redaction import redact_text

    flat = " ".join(redact_text(code).split()).replace("`", "'")
    flat = re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", flat)
    return flat if len(flat) <= MAX_QUOTE else f"{flat[:MAX_QUOTE]}…"


def finding_of(hit: Hit, agent: str) -> Finding:
    severity, confidence = _grade(hit)
    values = {"{code}": quote(hit.code), "{detail}": hit.detail}
    finding: Finding = {
        "file": hit.source.path,
        "line": hit.line,
        "type": hit.rule.type,
        "severity": severity,
        "description": re.sub(r"\{code\}|\{detail\}", lambda m: values[m[0]], hit.rule.message),
        "confidence": confidence,
        "agent": agent,
        "rule": hit.rule.id,
    }
    if exact := _fixed_lines(hit):
        finding["end_line"], finding["fix_code"] = exact
        finding["fix_replaces_lines"] = True
    elif hit.rule.example:
        finding["fix_code"] = hit.rule.example.strip("\n")
    return finding


def _grade(hit: Hit) -> tuple[Severity, float]:
    rule = hit.rule
    confidence = min(rule.confidence, hit.evidence.value)
    if hit.treatment == "doubt":
        return "minor", min(confidence, TEST_CODE_CONFIDENCE)
    trusted_input = rule.type == "security" and hit.is_in_tooling
    if rule.severity == "critical" and (
        hit.evidence is not Evidence.CLEAR or trusted_input or hit.is_in_test
    ):
        return "major", confidence
    return rule.severity, confidence


def _fixed_lines(hit: Hit) -> tuple[int, str] | None:
    """The last line that the fix touches, and the new text from the hit's line to that one."""
    if not hit.edits:
        return None
    source, edits = hit.source, sorted(hit.edits)
    position, last = source.line_starts[hit.line - 1], source.line_at(edits[-1].end)
    if edits[0].start < position or last - hit.line >= MAX_FIX_LINES:
        return None
    if not source.stand_in_lines.isdisjoint(range(hit.line, last + 1)):
        return None
    pieces = []
    for edit in edits:
        pieces += [source.slice(position, edit.start), edit.text]
        position = edit.end
    fixed = "".join([*pieces, source.slice(position, source.line_starts[last] - 1)])
    # Bytes that were not UTF-8 cannot be written back unchanged.
    return (last, fixed) if fixed.strip() and "\ufffd" not in fixed else None
