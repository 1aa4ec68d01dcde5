"""What ruff and ast-grep share: from files or from a change to findings."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from bug_hunter.core.contracts import FINDING_TYPES, Finding, Findings, ReviewerRecord
from bug_hunter.findings.ignore_comments import marker_lines
from bug_hunter.languages.lookalikes import is_foreign
from bug_hunter.reviewers.analyzers.hits import SYNTAX_ERROR, Hit, Rule, finding_of
from bug_hunter.reviewers.analyzers.running import Analyzer, examine
from bug_hunter.reviewers.analyzers.source import Source

if TYPE_CHECKING:
    from bug_hunter.change import Change, ChangedFile

_NAMES = r"(?:[:\[ ] *(?P<names>[\w@/-]+(?:(?: *, *| +(?=[A-Z]+\d))[\w@/-]+)*))?"
_ON_LINE = (
    r"(?:#|//|/\*) *(?i:noqa|ruff: *ignore|ast-grep-ignore|eslint-disable-(?:next-)?line)\b"
    + _NAMES
)
_ON_FILE = (
    r"\s*(?:# *(?:ruff|flake8): *|/\* *eslint-)(?P<marker>noqa|disable|enable)(?![\w-])" + _NAMES
)
_TYPE_ERROR_EXPECTED = r"@ts-(?:ignore|expect-error)"
_SECURITY_REVIEWED = r"(?:#|//).*\b(nosec|nosemgrep|NOSONAR|nolint:[\w,]*gosec)\b"


def is_suppressed(hit: Hit, trusts: Callable[[int], bool]) -> bool:
    """`trusts` tells whether a line of the file may take part in silencing a finding."""
    lines = hit.source.lines
    above = lines[hit.line - 2] if hit.line > 1 else ""
    near = marker_lines(hit.line, hit.last_line, above, trusts)
    return _is_switched_off(hit, trusts) or any(_silences(lines[n - 1], hit.rule) for n in near)


def _silences(line: str, rule: Rule) -> bool:
    if rule.type == "security" and re.search(_SECURITY_REVIEWED, line):
        return True
    if rule.id == "js-undefined-name" and re.search(_TYPE_ERROR_EXPECTED, line):
        return True
    return any(_covers(match, rule) for match in re.finditer(_ON_LINE, line))


def _covers(match: re.Match[str], rule: Rule) -> bool:
    names = set(re.findall(r"\w[\w@/-]*", match["names"] or ""))
    return not names or not names.isdisjoint((rule.id, *rule.aliases))


def _is_switched_off(hit: Hit, trusts: Callable[[int], bool]) -> bool:
    disabled = False
    for number, line in hit.source.directive_lines:
        match = re.match(_ON_FILE, line)
        if not match or not _covers(match, hit.rule):
            continue
        marker = match["marker"]
        if marker == "noqa" and trusts(number):
            return True
        if number <= hit.line and (trusts(number) or marker == "enable"):
            disabled = marker == "disable"
    return disabled


class _Versions(NamedTuple):
    file: "ChangedFile"
    old: Source | None
    new: Source | None


class _Match(NamedTuple):
    """What is kept of a hit once its syntax tree is gone."""

    line: int
    subject: tuple[str, str]
    identity: tuple[str, str]
    finding: Finding
    is_suppressed: bool


class _Analysis(NamedTuple):
    matches: list[_Match]
    is_broken: bool
    is_relaxed: bool


def analyse_files(
    analyzer: Analyzer, files: Mapping[str, bytes], disabled: Collection[str] = ()
) -> Findings:
    """Everything that the analyzer finds in these files, whoever wrote it."""
    sources = list(filter(None, (_source(analyzer, *file) for file in files.items())))
    examined = examine(analyzer, sources, partial(_analysis, analyzer.name, disabled))
    done = {source: analysis for source, analysis in examined if analysis}
    findings = [m.finding for each in done.values() for m in each.matches if not m.is_suppressed]
    return _result(analyzer, findings, [source.path for source in sources], done)


def review_change(analyzer: Analyzer, change: "Change", disabled: Collection[str]) -> Findings:
    """What the change introduced: the hits that the old versions of the files do not explain."""
    versions = list(_versions(analyzer, change))
    sources = [version.new for version in versions if version.new]
    olds = [version.old for version in versions if version.old and sources]
    examined = examine(analyzer, sources + olds, partial(_analysis, analyzer.name, disabled))
    done = {new: analysis for new, analysis in islice(examined, len(sources)) if analysis}
    findings = []
    if any(analysis.matches for analysis in done.values()):
        before = {old: analysis for old, analysis in examined if analysis}
        findings = [m.finding for m in _introduced(versions, before | done) if not m.is_suppressed]
    return _result(analyzer, findings, _due(analyzer, change), done)


def _due(analyzer: Analyzer, change: "Change") -> list[str]:
    """A distrusted change is not excused by making its source files look binary."""
    due = [
        file.path for file in change.reviewable if analyzer.reads(file.path, file.new_text or b"")
    ]
    for file in change.files if change.distrust else ():
        is_binary = file.skip_reason == "binary" and file.status != "deleted"
        is_due = is_binary and analyzer.reads(file.path, b"")
        if is_due and not is_foreign(file.path, change.read_checkout(file.path) or b""):
            due.append(file.path)
    return due


def _source(analyzer: Analyzer, path: str, content: bytes | None) -> Source | None:
    return Source(path, content) if content is not None and analyzer.reads(path, content) else None


def _versions(analyzer: Analyzer, change: "Change") -> Iterator[_Versions]:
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
    """A hit that is left off in test code is dropped here, so it explains none in product code."""
    matches = [
        _Match(hit.line, _subject(hit), _identity(hit), finding_of(hit, agent), _is_suppressed(hit))
        for hit in hits
        if hit.rule.id not in disabled and hit.treatment != "skip"
    ]
    is_broken = any(hit.rule.id == SYNTAX_ERROR for hit in hits)
    return _Analysis(matches, is_broken, bool(source.test_ranges))


def _is_suppressed(hit: Hit) -> bool:

    distrusted = hit.source.distrusted_lines
    return hit.rule.id != SYNTAX_ERROR and is_suppressed(hit, lambda line: line not in distrusted)


def _introduced(
    versions: Sequence[_Versions], done: Mapping[Source, _Analysis]
) -> Iterator[_Match]:
    """Each old hit explains one new one: on the same line if possible, else wherever it moved."""
    fresh: list[_Match] = []
    vanished: Counter[tuple[str, str]] = Counter()
    for file, old, new in versions:
        before, after = (done[each].matches if each and each in done else [] for each in (old, new))
        if old and (old not in done or done[old].is_broken):
            # What the old version held is unknown, so only added lines can be blamed.
            known = SYNTAX_ERROR if old in done else None
            fresh += [m for m in after if m.line in file.added and m.finding["rule"] != known]
            continue
        in_place = {(match.line, match.subject) for match in before}
        kept = {(file.old_line(match.line), match.subject) for match in after} & in_place
        fresh += [m for m in after if (file.old_line(m.line), m.subject) not in kept]
        vanished.update(m.identity for m in before if (m.line, m.subject) not in kept)
    for match in fresh:
        vanished[match.identity] -= 1
        if vanished[match.identity] < 0:
            yield match


def _kind(hit: Hit) -> str:
    """A call is a new bug if the change made it plainly dangerous, or took it into the product."""
    is_in_product = not (hit.is_in_test or hit.is_in_tooling)
    return f"{hit.rule.id} {hit.evidence.name} {is_in_product or hit.rule.type == 'logic'}"


def _subject(hit: Hit) -> tuple[str, str]:
    """What tells two hits on one line apart. The later lines of a long match may be edited."""
    return _kind(hit), hit.code.partition("\n")[0]


def _identity(hit: Hit) -> tuple[str, str]:
    """The same for code that a formatter indented, wrapped or quoted anew."""
    return _kind(hit), re.sub(r"""[\s"',;()]|line \d+""", "", hit.code + hit.detail)


def _is_unparsed_module(source: Source, analysis: _Analysis) -> bool:
    is_module = source.language == "python" and source.dialect != "template"
    return is_module and analysis.is_broken and not analysis.is_relaxed


def _result(
    analyzer: Analyzer,
    findings: list[Finding],
    due: Sequence[str],
    done: Mapping[Source, _Analysis],
) -> Findings:
    record: ReviewerRecord = {
        "name": analyzer.name,
        "kind": "analyzer",
        "remit": list(FINDING_TYPES),
        "files": sorted({source.path for source, each in done.items() if not each.is_broken}),
        "status": "ok",
    }
    # ruff applies no rule to a file that it cannot parse. If no finding says so, the record must.
    unparsed = {source.path for source, each in done.items() if _is_unparsed_module(source, each)}
    unexplained = unparsed - {finding["file"] for finding in findings}
    if missed := (set(due) - {source.path for source in done}) | unexplained:
        record["missed"] = sorted(missed)
    if relaxed := {source.path for source, each in done.items() if each.is_relaxed}:
        record["relaxed"] = sorted(relaxed)
    findings.sort(key=lambda finding: (finding["file"], finding["line"], finding["rule"]))
    return {"findings": findings, "reviewers": [record]}
