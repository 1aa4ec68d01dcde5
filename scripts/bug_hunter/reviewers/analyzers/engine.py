"""What ruff and ast-grep share: from files or from a change to findings."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from bug_hunter.core.contracts import FINDING_TYPES, Finding, Findings, ReviewerRecord
from bug_hunter.reviewers.analyzers.hits import Hit, finding_of
from bug_hunter.reviewers.analyzers.source import Source

if TYPE_CHECKING:
    from bug_hunter.core.change import Change, ChangedFile

SYNTAX_ERROR = "syntax-error"


class Analyzer(Protocol):
    @property
    def name(self) -> str: ...

    def reads(self, path: str, content: bytes) -> bool: ...

    def match(self, sources: Sequence[Source]) -> Mapping[Source, list[Hit]]:
        """Run the tool once over all the sources."""

    def inspect(self, source: Source, matches: list[Hit]) -> list[Hit]:
        """The matches that hold, and what else is wrong. Only asked where the answer matters."""


class _Versions(NamedTuple):
    file: "ChangedFile"
    old: Source | None
    new: Source | None


def analyse_files(
    analyzer: Analyzer, files: Mapping[str, bytes], disabled: Collection[str] = ()
) -> Findings:
    """Everything that the analyzer finds in these files, whoever wrote it."""
    sources = list(filter(None, (_source(analyzer, *file) for file in files.items())))
    matches = _match(analyzer, sources)
    hits = {source: analyzer.inspect(source, found) for source, found in matches.items()}
    findings = [
        finding_of(hit, analyzer.name)
        for found in hits.values()
        for hit in found
        if _is_wanted(hit, disabled, ())
    ]
    return _result(analyzer, findings, [source.path for source in sources], hits)


def review_change(analyzer: Analyzer, change: "Change", disabled: Collection[str]) -> Findings:
    """What the change introduced: the hits that the old versions of the files do not explain."""
    versions = list(_versions(analyzer, change))
    sources = [version.new for version in versions if version.new]
    olds = [version.old for version in versions if version.old and sources]
    matches = _match(analyzer, sources + olds)
    hits = {new: analyzer.inspect(new, matches[new]) for new in sources if new in matches}
    findings = []
    if any(hits.values()):
        before = {old: analyzer.inspect(old, matches[old]) for old in olds if old in matches}
        findings = [
            finding_of(hit, analyzer.name)
            for file, hit in _introduced(versions, before | hits)
            if _is_wanted(hit, disabled, file.added if change.distrust else ())
        ]
    due = [f.path for f in _due(change) if analyzer.reads(f.path, f.new_text or b"")]
    return _result(analyzer, findings, due, hits)


def _due(change: "Change") -> list["ChangedFile"]:
    """A distrusted change is not excused by making its source files look binary."""
    binary = [f for f in change.files if f.skip_reason == "binary" and f.status != "deleted"]
    return change.reviewable + (binary if change.distrust else [])


def _source(analyzer: Analyzer, path: str, content: bytes | None) -> Source | None:
    return Source(path, content) if content is not None and analyzer.reads(path, content) else None


def _versions(analyzer: Analyzer, change: "Change") -> Iterator[_Versions]:
    """Deleted files count too, because their code may have moved to another file."""
    for file in change.files:
        if not file.skip_reason:
            old = _source(analyzer, file.old_path or file.path, file.old_text)
            yield _Versions(file, old, _source(analyzer, file.path, file.new_text))


def _match(analyzer: Analyzer, sources: Sequence[Source]) -> dict[Source, list[Hit]]:
    within_limits = [source for source in sources if source.is_within_limits]
    found = analyzer.match(within_limits) if within_limits else {}
    return {source: found.get(source, []) for source in within_limits}


def _is_wanted(hit: Hit, disabled: Collection[str], distrusted_lines: Collection[int]) -> bool:
    from bug_hunter.reviewers.analyzers.suppression import is_suppressed

    if hit.rule.id in disabled or hit.treatment == "skip":
        return False
    return hit.rule.id == SYNTAX_ERROR or not is_suppressed(
        hit, lambda line: line not in distrusted_lines
    )


def _is_broken(hits: Sequence[Hit]) -> bool:
    return any(hit.rule.id == SYNTAX_ERROR for hit in hits)


def _introduced(
    versions: Sequence[_Versions], hits: Mapping[Source, list[Hit]]
) -> Iterator[tuple["ChangedFile", Hit]]:
    """Each old hit explains one new one: on the same line if possible, else wherever it moved."""
    fresh: list[tuple[ChangedFile, Hit]] = []
    vanished: Counter[tuple[str, str]] = Counter()
    for file, old, new in versions:
        before, after = (hits.get(source, []) if source else [] for source in (old, new))
        if _is_broken(before) or (old and old not in hits):
            # What the old version held is unknown, so only added lines can be blamed.
            after = [] if _is_broken(after) and _is_broken(before) else after
            fresh += [(file, hit) for hit in after if hit.line in file.added]
            continue
        in_place = {(hit.line, _subject(hit)) for hit in before}
        kept = {(file.old_line(hit.line), _subject(hit)) for hit in after} & in_place
        fresh += [(file, h) for h in after if (file.old_line(h.line), _subject(h)) not in kept]
        vanished.update(_identity(hit) for hit in before if (hit.line, _subject(hit)) not in kept)
    for file, hit in fresh:
        vanished[_identity(hit)] -= 1
        if vanished[_identity(hit)] < 0:
            yield file, hit


def _kind(hit: Hit) -> str:
    """A call that was doubtful and that the change made plainly dangerous is a new bug."""
    return f"{hit.rule.id} {hit.evidence.name}"


def _subject(hit: Hit) -> tuple[str, str]:
    """What tells two hits on one line apart. The later lines of a long match may be edited."""
    return _kind(hit), hit.code.partition("\n")[0]


def _identity(hit: Hit) -> tuple[str, str]:
    """The same for code that a formatter indented, wrapped or quoted anew."""
    return _kind(hit), re.sub(r"""[\s"',;()]|line \d+""", "", hit.code + hit.detail)


def _result(
    analyzer: Analyzer,
    findings: list[Finding],
    due: Sequence[str],
    hits: Mapping[Source, list[Hit]],
) -> Findings:
    analysed = {source.path for source, found in hits.items() if not _is_broken(found)}
    record: ReviewerRecord = {
        "name": analyzer.name,
        "kind": "analyzer",
        "remit": list(FINDING_TYPES),
        "files": sorted(analysed),
        "status": "ok",
    }
    if missed := set(due) - {source.path for source in hits}:
        record["missed"] = sorted(missed)
    if relaxed := {source.path for source in hits if source.lines_of_tests}:
        record["relaxed"] = sorted(relaxed)
    findings.sort(key=lambda finding: (finding["file"], finding["line"], finding["rule"]))
    return {"findings": findings, "reviewers": [record]}
