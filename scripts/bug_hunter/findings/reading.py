"""Reads findings from files and model replies, and sets aside those that break the contract."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from bug_hunter.core import json_text, schemas
from bug_hunter.core.artifacts import check_version
from bug_hunter.core.contracts import (
    LOGIC,
    CarriedProof,
    Finding,
    Findings,
    ReviewerRecord,
    Ruling,
    RunContext,
    SetAside,
    ShardMark,
)
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, source_name
from bug_hunter.findings.normalise import normalise_finding, normalise_reviewer
from bug_hunter.findings.shards import add_spent, claims_of, merged_records, missing_shards
from bug_hunter.redaction import redact_text
from bug_hunter.redaction.scrub import scrub

if TYPE_CHECKING:
    from bug_hunter.change.model import Change
    from bug_hunter.findings.scanner_scope import ScannerScope

# An object with a key, or a list of objects, or an empty list that is not part of a sentence.
_JSON_START = re.compile(
    r'\{\s*"|\[\s*\{|(?:^|(?<=```json))[ \t]*\[\s*\](?=[ \t\r`]*$)', re.MULTILINE
)
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[ \t]*([\w+#-]*)", re.MULTILINE)


def json_documents(text: str) -> tuple[list[Any], list[str]]:
    """Every JSON value in the text, and what is wrong with those that do not parse."""
    try:
        return [json_text.loads(text)], []
    except json_text.JsonError:
        if not text.strip():
            return [], ["the file is empty"]
    documents, problems = _scan(_without_code_samples(text))
    return documents, problems or ([] if documents else ["there is no JSON in it"])


def _scan(text: str) -> tuple[list[Any], list[str]]:
    # This decoder takes NaN and raw line breaks in strings, so one bad finding spoils no other.
    decoder, position = json.JSONDecoder(strict=False), 0
    documents: list[Any] = []
    while start := _JSON_START.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.end() - len(start[0].lstrip()))
        except json.JSONDecodeError as error:
            return documents, [f"line {error.lineno}, column {error.colno}: {error.msg}"]
        except (RecursionError, ValueError):
            return documents, ["it is nested too deeply, or holds a number that is too long"]
        documents.append(document)
    return documents, []


def _without_code_samples(text: str) -> str:
    """Keep only the code fences marked as JSON, if there are any. Line numbers stay the same."""
    fences = list(_FENCE.finditer(text))
    openings = [i for i, fence in enumerate(fences) if fence[1].lower().startswith("json")]
    kept, position = [], 0
    for i in openings:
        start = fences[i].end()
        end = fences[i + 1].start() if i + 1 < len(fences) else len(text)
        kept += ["\n" * text.count("\n", position, start), text[start:end]]
        position = end
    return "".join(kept) or text


MAX_FINDINGS = 200_000
_EXCERPT_LENGTH = 400
_CONTEXT_KEYS = ("change", "reviewers", "set_aside", "spent", "shard", "debates", "proofs")


class RawFindings(NamedTuple):
    """The JSON values in one source, and the errors in the parts that did not parse."""

    name: str
    documents: list[Any]
    problems: list[str]


def stand_in_for_reviewers(sources: Iterable[RawFindings]) -> bool:
    """Whether the sources replace the reviewers. Findings do; scanners' reports add to them."""
    return not all(each.documents and all(map(is_report, each.documents)) for each in sources)


def read_raw(source: Path | None) -> RawFindings:
    return RawFindings(source_name(source), *json_documents(read_text(source)))


def understand(
    sources: Iterable[RawFindings],
    *,
    require_agent: bool = False,
    change: "Change | None" = None,
    root: Path | None = None,
) -> Findings:
    """A scanner's report is narrowed to `change`, and its paths are looked up in `root`."""
    reader = _Reader(require_agent, change, root)
    for source in sources:
        for problem in source.problems:
            reader.mark_unreadable(source.name, problem)
        for document in source.documents:
            reader.take(source.name, document)
    return reader.result()


class _Reader:
    def __init__(self, require_agent: bool, change: "Change | None", root: Path | None) -> None:
        self.require_agent, self._change, self._root = require_agent, change, root
        self.findings: list[Finding] = []
        self.reviewers: list[ReviewerRecord] = []
        self.set_aside: list[SetAside] = []
        self.shards: list[ShardMark] = []
        self.debates: list[Ruling] = []
        self.proofs: list[CarriedProof] = []
        self.carried: RunContext = {}

    @cached_property
    def _scope(self) -> "ScannerScope":
        from bug_hunter.findings.scanner_scope import ScannerScope

        return ScannerScope(self._change, self._root)

    def result(self) -> Findings:
        reviewers = merged_records([*self.reviewers, *missing_shards(self.shards)])
        extras = {"reviewers": reviewers, "set_aside": self.set_aside}
        extras |= {"debates": self.debates, "proofs": self.proofs}
        present = {key: value for key, value in extras.items() if value}
        return cast(Findings, {**self.carried, **present, "findings": self.findings})

    def mark_unreadable(self, source: str, problem: str) -> None:
        """Record an unreadable source, so that the review counts as incomplete."""
        self.set_aside.append({"source": source, "problems": [problem], "text": ""})
        self.reviewers.append({"name": source, "status": "unreadable", "detail": problem})

    def take(self, source: str, document: Any) -> None:
        try:
            is_scan = is_report(document)
            envelope = self._scope.envelope(source, document) if is_scan else _as_envelope(document)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            self.mark_unreadable(source, f"it is not valid SARIF or rdjson ({error!r})")
            return
        if envelope is None:
            self.mark_unreadable(
                source, 'it is neither a list of findings nor has a "findings" list'
            )
            return
        check_version(envelope, source)
        if len(self.findings) + len(envelope["findings"]) > MAX_FINDINGS:
            raise InputError(
                f"{source} takes this review past the limit of {MAX_FINDINGS:,} findings"
            )
        context, first = self._take_context(source, envelope), len(self.findings)
        for number, raw in enumerate(envelope["findings"], 1):
            finding = normalise_finding(raw) if isinstance(raw, dict) else raw
            if problems := self._problems(finding, envelope):
                self._set_aside(f"{source}, finding {number}", problems, raw)
            else:
                finding.pop("fix_check", None)  # only our own check may mark a fix as verified
                self.findings.append(cast(Finding, finding))
        if "debates" in context or "proofs" in context:
            self._take_verifications(context, self.findings[first:])

    def _take_verifications(self, context: RunContext, findings: list[Finding]) -> None:
        """Keep only the rulings and proofs that are about the source's own findings."""
        own = Counter(claims_of(findings))
        rulings, proofs = context.get("debates", []), context.get("proofs", [])
        scrub([*(each["debate"] for each in rulings), *(each["proof"] for each in proofs)])
        self.debates += [each for each in rulings if not Counter(each["claims"]) - own]
        self.proofs += [each for each in proofs if not Counter(each["claims"]) - own]

    def _problems(self, finding: Any, envelope: dict[str, Any]) -> list[str]:
        if not isinstance(finding, dict):
            return ["it is not an object"]
        if problem := _serialisation_problem(finding):
            return [problem]
        if "agent" not in finding and (envelope.get("agent") or not self.require_agent):
            finding["agent"] = envelope.get("agent") or LOGIC.name
        missing = [] if "agent" in finding else ["'agent' is required in strict mode"]
        return schemas.problems(finding, "finding") + missing

    def _take_context(self, source: str, envelope: dict[str, Any]) -> RunContext:
        """Take all but the findings, and the rulings and proofs that must be checked by them."""
        context = {key: envelope[key] for key in _CONTEXT_KEYS if envelope.get(key)}
        if isinstance(records := context.get("reviewers"), list):
            context["reviewers"] = [
                normalise_reviewer(r) if isinstance(r, dict) else r for r in records
            ]
        problem = _serialisation_problem(context)
        if problems := [problem] if problem else schemas.problems(context, "run_context"):
            self.mark_unreadable(source, redact_text("; ".join(problems)))
            return {}
        self.reviewers += context.get("reviewers", [])
        self.set_aside += context.get("set_aside", [])
        self.shards += [context["shard"]] if "shard" in context else []
        add_spent(self.carried, context.get("spent"))
        if "change" in context:
            self.carried["change"] = context["change"]
        return cast(RunContext, context)

    def _set_aside(self, source: str, problems: list[str], raw: object) -> None:
        text = "…" if json_text.is_too_deep(raw) else json.dumps(raw, ensure_ascii=False)
        excerpt = redact_text(text.encode(errors="replace").decode())[:_EXCERPT_LENGTH]
        self.set_aside.append(
            {"source": source, "problems": list(map(redact_text, problems)), "text": excerpt}
        )


def _as_envelope(document: Any) -> dict[str, Any] | None:
    if isinstance(document, list):
        return {"findings": document}
    if not isinstance(document, dict):
        return None
    fields = {key.lower(): value for key, value in document.items()}
    if "findings" in fields:
        return fields if isinstance(fields["findings"], list) else None
    return {"findings": [document]} if fields.keys() & {"file", "description"} else None


def is_report(document: Any) -> bool:
    """Whether it is SARIF, rdjson, a line of rdjsonl or Semgrep's JSON."""
    if not isinstance(document, dict) or "findings" in map(str.lower, document):
        return False
    is_diagnostic = isinstance(document.get("location"), dict) and "confidence" not in document
    keys = set(document)
    is_semgrep = keys >= {"results", "errors", "paths"}
    return is_diagnostic or is_semgrep or bool(keys & {"runs", "diagnostics"}) or keys == {"source"}


def _serialisation_problem(value: dict[str, Any]) -> str | None:
    """Unknown fields pass through every stage, so they must be fit to write."""
    try:
        written = json_text.dumps(value)
    except json_text.JsonError as error:
        return f"it cannot be written as JSON: {error}"
    if written.count(b"{") + written.count(b"[") > json_text.MOST_NESTING and json_text.is_too_deep(
        value
    ):
        return f"it is nested more than {json_text.MOST_NESTING} levels deep"
    return None
