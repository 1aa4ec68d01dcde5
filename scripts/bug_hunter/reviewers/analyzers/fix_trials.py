"""Runs the analyzers on copies of files with suggested fixes applied.

Each fix is tried in a copy of its file. A file has only a few copies, so that the work grows with
its size and not with its size times its fixes: beyond that, the fixes of rules share a copy.
"""

import json
import tomllib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from bug_hunter.core.config import parse_yaml_documents
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.findings.edits import Edit, with_edits
from bug_hunter.reviewers.analyzers.ast_grep import AstGrep
from bug_hunter.reviewers.analyzers.hits import SYNTAX_ERROR, Hit
from bug_hunter.reviewers.analyzers.ruff import Ruff, read_project
from bug_hunter.reviewers.analyzers.running import Analyzer, examine
from bug_hunter.reviewers.analyzers.source import Source
from bug_hunter.reviewers.analyzers.time_limit import side_by_side
from bug_hunter.reviewers.analyzers.user_rules import read_user_rules
from bug_hunter.reviewers.request import ReviewRequest

MAX_CHECKED_BYTES = 8 << 20  # of all the copies together
COPIES = 4  # of one file, which all the fixes from its rules share
_DATA_PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    **dict.fromkeys((".yaml", ".yml"), lambda text: parse_yaml_documents(text.encode(), "")),
}
_UNPARSABLE = "the file does not parse with it"
_ELSEWHERE = -1  # the place of a hit on lines that no fix touches


class FixTrial(NamedTuple):
    path: str
    before: bytes
    edit: Edit
    rule: str | None  # the rule whose finding the fix should remove


_Group = list[FixTrial]  # the fixes in one copy, in the order of their lines


class _Analysis(NamedTuple):
    hits: list[tuple[int, str]]  # line and rule
    has_error: bool  # in the syntax tree, which is not consulted for Python


def problems_of(trials: Sequence[FixTrial], request: ReviewRequest) -> dict[FixTrial, str | None]:
    """Why each fix is unverified, or None. Give the most important ones first."""
    problems: dict[FixTrial, str | None] = dict.fromkeys(
        trials, "there are too many fixes to check"
    )
    by_file: dict[str, list[FixTrial]] = defaultdict(list)
    for trial in problems:
        by_file[trial.path].append(trial)
    pending = [group for own in by_file.values() for group in _grouped(own)]
    bytes_left = MAX_CHECKED_BYTES
    while pending and bytes_left > 0:
        groups = []
        for group in pending:
            if bytes_left > 0:
                groups.append(group)
                bytes_left -= len(group[0].before)
        try:
            results = list(_try_groups(groups, request))
        except IncompleteError as error:
            return dict.fromkeys(trials, f"the analyzers could not run: {error}")
        pending = []
        for group, found in results:
            if found is None:
                pending += _grouped(group)
            else:
                problems.update(zip(group, found, strict=True))
    return problems


def _grouped(trials: Sequence[FixTrial]) -> list[_Group]:
    """A model's fix is tried alone, so that it cannot rely on another fix's import."""
    alone = [[trial] for trial in trials if not trial.rule]
    shared: list[_Group] = [[] for _ in range(COPIES)]
    of_rules = sorted((trial for trial in trials if trial.rule), key=lambda trial: trial.edit)
    for number, trial in enumerate(of_rules):
        group = shared[number % COPIES]
        if group and group[-1].edit.end_line >= trial.edit.line:
            alone.append([trial])
        else:
            group.append(trial)
    return [*filter(None, shared), *alone]


def _try_groups(
    groups: Sequence[_Group], request: ReviewRequest
) -> Iterator[tuple[_Group, list[str | None] | None]]:
    """The problem of each fix in each group, or None if it is unclear which fix caused one."""
    texts = {group[0].path: group[0].before for group in groups}
    originals = {path: Source(path, text) for path, text in texts.items()}
    copies = [Source(g[0].path, with_edits(g[0].before, (t.edit for t in g))) for g in groups]
    analyses = _analyse([*originals.values(), *copies], request)
    for group, copy in zip(groups, copies, strict=True):
        before, after = analyses[originals[copy.path]], analyses[copy]
        if before is None or after is None:
            yield group, ["its file is too big for the analyzers"] * len(group)
        elif any(trial.edit.line in originals[copy.path].stand_in_lines for trial in group):
            yield group, None if len(group) > 1 else ["there is no parser for its lines"]
        elif before.has_error and not _has_syntax_error(after):
            yield group, ["our parser does not understand its file"] * len(group)
        elif problem := _syntax_problem(copy, after):
            is_unclear = problem is _UNPARSABLE and len(group) > 1
            yield group, None if is_unclear else [problem] * len(group)
        else:
            yield group, _rule_problems(group, before, after)


def _rule_problems(group: _Group, before: _Analysis, after: _Analysis) -> list[str | None] | None:
    if len(group) == 1:
        counts = (Counter(rule for _, rule in analysis.hits) for analysis in (before, after))
        return [_rule_problem(group[0].rule, *counts)]
    old_places, new_places, shift = [], [], 0
    for edit in (trial.edit for trial in group):
        old_places.append(range(edit.line, edit.end_line + 1))
        new_places.append(range(edit.line + shift, edit.end_line + 1 + shift + edit.growth))
        shift += edit.growth
    old, new = _by_place(before, old_places), _by_place(after, new_places)
    if old[_ELSEWHERE] != new[_ELSEWHERE]:
        return None
    return [_rule_problem(trial.rule, old[place], new[place]) for place, trial in enumerate(group)]


def _by_place(analysis: _Analysis, places: Sequence[range]) -> dict[int, Counter[str]]:
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for line, rule in analysis.hits:
        place = bisect_right(places, line, key=lambda lines: lines.start) - 1
        counts[place if line in places[place] else _ELSEWHERE][rule] += 1
    return counts


def _rule_problem(rule: str | None, before: Counter[str], after: Counter[str]) -> str | None:
    if new := after - before:
        return f"it brings a new finding: {', '.join(sorted(new))}"
    return f"{rule} still finds the bug" if rule and 0 < before[rule] == after[rule] else None


def _has_syntax_error(analysis: _Analysis) -> bool:
    return any(rule == SYNTAX_ERROR for _, rule in analysis.hits)


def _syntax_problem(source: Source, analysis: _Analysis) -> str | None:
    if _has_syntax_error(analysis) or analysis.has_error:
        return _UNPARSABLE
    if source.language:
        return None
    if (parse := _DATA_PARSERS.get(PurePosixPath(source.path).suffix.lower())) is None:
        return "there is no parser for its kind of file"
    try:
        parse(source.text)
    except (ValueError, RecursionError, InputError):
        return _UNPARSABLE
    return None


def _analyse(sources: Sequence[Source], request: ReviewRequest) -> dict[Source, _Analysis | None]:
    """The hits of all analyzers in each source. None if one of them could not read it."""

    def run(analyzer: Analyzer) -> list[tuple[Source, _Analysis | None]]:
        own = (source for source in sources if analyzer.reads(source.path, source.data))
        return list(examine(analyzer, own, _analysis))

    analyses = {source: None if source.is_too_big else _Analysis([], False) for source in sources}
    change, config = request.change, request.config
    rules = read_user_rules(change, config.rules)
    analyzers: list[Analyzer] = [Ruff(read_project(change)), AstGrep(rules, change.root)]
    with side_by_side(run, analyzers) as running:
        pass  # they run until the block has ended
    for source, new in (pair for future in running for pair in future.result()):
        if new and (old := analyses[source]):
            hits = [hit for hit in new.hits if hit[1] not in config.disable_rules]
            analyses[source] = _Analysis(old.hits + hits, old.has_error or new.has_error)
        else:
            analyses[source] = None
    return analyses


def _analysis(source: Source, hits: list[Hit]) -> _Analysis:
    has_error = source.language not in (None, "python") and source.root.has_error
    return _Analysis(
        [(hit.line, hit.rule.id) for hit in hits if hit.treatment != "skip"], has_error
    )
