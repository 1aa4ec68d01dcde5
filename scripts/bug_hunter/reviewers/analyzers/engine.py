"""Analyses each changed file before and after the change, and reports only what is new."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from bug_hunter.change.file import ChangedFile
from bug_hunter.change.model import Change
from bug_hunter.core.contracts import FINDING_TYPES, Finding, Findings, ReviewerRecord
from bug_hunter.findings.ignore_comments import LinterComments
from bug_hunter.languages.file_kinds import has_misleading_suffix
from bug_hunter.reviewers.analyzers.hits import SYNTAX_ERROR, Hit, finding_of
from bug_hunter.reviewers.analyzers.running import Analyzer, examine
from bug_hunter.reviewers.analyzers.source import Source


class _Versions(NamedTuple):
    file: ChangedFile
    old: Source | None
    new: Source | None


class _Match(NamedTuple):
    """The parts of a hit that are needed after its syntax tree has been freed."""

    line: int
    key_on_line: tuple[str, str]
    key_anywhere: tuple[str, str]
    finding: Finding
    is_suppressed: bool


class _Analysis(NamedTuple):
    matches: list[_Match]
    has_syntax_error: bool
    has_test_code: bool


def review_change(analyzer: Analyzer, change: Change, disabled: Collection[str]) -> Findings:
    """Report the hits that the old versions of the files did not have."""

    def analyse(sources: Iterable[Source | None]) -> dict[Source, _Analysis]:
        summarise = partial(_analysis, analyzer.name, disabled)
        examined = examine(analyzer, filter(None, sources), summarise)
        return {source: analysis for source, analysis in examined if analysis}

    versions = list(_versions(analyzer, change))
    analysed = analyse(each.new for each in versions)
    # An old version matters only if it can excuse a hit: in its own file, or one that moved.
    with_hits = {new for new, analysis in analysed.items() if analysis.matches}
    known = analysed | analyse(each.old for each in versions if each.new in with_hits)
    if fresh := {_words(match.key_on_line[1]) for match in _introduced(versions, known)}:
        others = (each for each in versions if each.new not in with_hits)
        known |= analyse(each.old for each in others if _may_have_lost(each, fresh))
    findings = [m.finding for m in _introduced(versions, known) if not m.is_suppressed]
    return _result(analyzer, findings, _expected_paths(analyzer, change), analysed)


def _words(code: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", code))


def _may_have_lost(versions: _Versions, hits: Iterable[frozenset[str]]) -> bool:
    """Whether the lines that left a file hold all the words of one of these hits."""
    old, new = (Counter(s.text.split("\n") if s else ()) for s in (versions.old, versions.new))
    return any(map(_words("\n".join(old - new)).issuperset, hits))


def _expected_paths(analyzer: Analyzer, change: Change) -> list[str]:
    """The files that must be analysed. In CI that includes source files made to look binary."""
    expected = [
        file.path for file in change.reviewable if analyzer.reads(file.path, file.new_text or b"")
    ]
    for file in change.files if change.distrust else ():
        is_binary = file.skip_reason == "binary" and file.status != "deleted"
        is_source = is_binary and analyzer.reads(file.path, b"")
        if is_source and not has_misleading_suffix(
            file.path, change.read_checkout(file.path) or b""
        ):
            expected.append(file.path)
    return expected


def _source(analyzer: Analyzer, path: str, content: bytes | None) -> Source | None:
    return Source(path, content) if content is not None and analyzer.reads(path, content) else None


def _versions(analyzer: Analyzer, change: Change) -> Iterator[_Versions]:
    """Deleted files count too, because their code may have moved to another file."""
    for file in change.files:
        if not file.skip_reason:
            old_text = None if file.is_new_code else file.old_text
            old = _source(analyzer, file.old_path or file.path, old_text)
            new = _source(analyzer, file.path, file.new_text)
            if new and change.distrust:
                # A change cannot excuse a module by marking it as a notebook or a template.
                is_plain = old is not None and old.dialect is None and bool(old.data.strip())
                new = Source(file.path, file.new_text or b"", plain=True) if is_plain else new
                new.distrusted_lines = frozenset(file.added)
            yield _Versions(file, old, new)


def _analysis(agent: str, disabled: Collection[str], source: Source, hits: list[Hit]) -> _Analysis:
    """Hits whose rule is off in test code are dropped here, so they cannot excuse product code."""
    comments = LinterComments(source.lines, source.distrusted_lines)
    matches = [
        _Match(
            hit.line,
            _key_on_line(hit),
            _key_anywhere(hit),
            finding_of(hit, agent),
            _is_suppressed(hit, comments),
        )
        for hit in hits
        if hit.rule.id not in disabled and hit.treatment != "skip"
    ]
    has_syntax_error = any(hit.rule.id == SYNTAX_ERROR for hit in hits)
    return _Analysis(matches, has_syntax_error, bool(source.test_ranges))


def _is_suppressed(hit: Hit, comments: LinterComments) -> bool:
    rule = hit.rule
    return rule.id != SYNTAX_ERROR and comments.silence(
        hit.line, hit.last_line, (rule.id, *rule.aliases), is_security=rule.type == "security"
    )


def _introduced(
    versions: Sequence[_Versions], analysed: Mapping[Source, _Analysis]
) -> Iterator[_Match]:
    """The new hits. Each old hit cancels one: on its own line if possible, else where it moved."""
    unmatched: list[_Match] = []
    vanished: Counter[tuple[str, str]] = Counter()
    for file, old, new in versions:
        before, after = (
            analysed[each].matches if each and each in analysed else [] for each in (old, new)
        )
        if old and (old not in analysed or analysed[old].has_syntax_error):
            # What the old version held is unknown, so only added lines can be blamed.
            old_error = SYNTAX_ERROR if old in analysed else None
            added = (match for match in after if match.line in file.added)
            unmatched += [match for match in added if match.finding["rule"] != old_error]
            continue
        in_place = {(match.line, match.key_on_line) for match in before}
        kept = {(file.old_line(match.line), match.key_on_line) for match in after} & in_place
        unmatched += [m for m in after if (file.old_line(m.line), m.key_on_line) not in kept]
        vanished.update(m.key_anywhere for m in before if (m.line, m.key_on_line) not in kept)
    for match in unmatched:
        vanished[match.key_anywhere] -= 1
        if vanished[match.key_anywhere] < 0:
            yield match


def _category(hit: Hit) -> str:
    """An old hit counts as new if its evidence changes or it moves into product code."""
    is_in_product = not (hit.is_in_test or hit.is_in_tooling)
    return f"{hit.rule.id} {hit.evidence.name} {is_in_product or hit.rule.type == 'logic'}"


def _key_on_line(hit: Hit) -> tuple[str, str]:
    """Tells the hits of one line apart. It ignores the later lines of a long match."""
    return _category(hit), hit.code.partition("\n")[0]


def _key_anywhere(hit: Hit) -> tuple[str, str]:
    """Recognises a hit after its code was moved, or a formatter indented, wrapped or quoted it."""
    return _category(hit), re.sub(r"""[\s"',;()]|line \d+""", "", hit.code + hit.detail)


def _is_unparsed_module(source: Source, analysis: _Analysis) -> bool:
    is_module = source.language == "python" and source.dialect != "template"
    return is_module and analysis.has_syntax_error and not analysis.has_test_code


def _result(
    analyzer: Analyzer,
    findings: list[Finding],
    expected: Sequence[str],
    analysed: Mapping[Source, _Analysis],
) -> Findings:
    record: ReviewerRecord = {
        "name": analyzer.name,
        "kind": "analyzer",
        "remit": list(FINDING_TYPES),
        "files": sorted(
            {source.path for source, each in analysed.items() if not each.has_syntax_error}
        ),
        "status": "ok",
    }
    # ruff applies no rule to a file that it cannot parse. If no finding says so, the record must.
    unparsed = {
        source.path for source, each in analysed.items() if _is_unparsed_module(source, each)
    }
    unexplained = unparsed - {finding["file"] for finding in findings}
    if missed := (set(expected) - {source.path for source in analysed}) | unexplained:
        record["missed"] = sorted(missed)
    if relaxed := {source.path for source, each in analysed.items() if each.has_test_code}:
        record["relaxed"] = sorted(relaxed)
    findings.sort(key=lambda finding: (finding["file"], finding["line"], finding["rule"]))
    return {"findings": findings, "reviewers": [record]}
