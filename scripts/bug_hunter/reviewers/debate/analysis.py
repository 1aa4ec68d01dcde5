"""What the analyzers make of files with fixes in them.

Each fix is tried in a copy of its file. A file has only a few copies, so that the work grows with
its size and not with its size times its fixes: beyond that, the fixes of rules share a copy.
"""

import json
import tomllib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath
from typing import NamedTuple

from bug_hunter.core.config import parse_yaml_documents
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.reviewers.analyzers.ast_grep import AstGrep
from bug_hunter.reviewers.analyzers.hits import SYNTAX_ERROR, Hit
from bug_hunter.reviewers.analyzers.python_project import read_project
from bug_hunter.reviewers.analyzers.ruff import Ruff
from bug_hunter.reviewers.analyzers.running import Analyzer, examine
from bug_hunter.reviewers.analyzers.source import Source
from bug_hunter.reviewers.analyzers.user_rules import read_user_rules
from bug_hunter.reviewers.debate.fixes import FixedFile
from bug_hunter.reviewers.request import ReviewRequest
from bug_hunter.reviewers.suggested_fixes import with_edits

MAX_CHECKED_BYTES = 8 << 20  # of all the copies together
COPIES = 4  # among which the fixes of rules in one file are dealt
_DATA_PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    **dict.fromkeys((".yaml", ".yml"), lambda text: parse_yaml_documents(text.encode(), "")),
}
_UNPARSABLE = "the file does not parse with it"
_ELSEWHERE = -1  # the place of a hit on lines that no fix touches

_Group = list[FixedFile]  # the fixes in one copy, in the order of their lines


class _Reading(NamedTuple):
    hits: list[tuple[int, str]]  # line and rule
    has_error: bool  # for tree-sitter, which is asked about all languages but Python


def faults_of(trials: Sequence[FixedFile], request: ReviewRequest) -> dict[FixedFile, str | None]:
    """Why each fix is unverified, or None. Give the most important ones first."""
    faults: dict[FixedFile, str | None] = dict.fromkeys(trials, "there are too many fixes to check")
    by_file: dict[str, list[FixedFile]] = defaultdict(list)
    for trial in faults:
        by_file[trial.path].append(trial)
    pending = [group for own in by_file.values() for group in _dealt(own)]
    room = MAX_CHECKED_BYTES
    while pending and room > 0:
        groups = []
        for group in pending:
            if room > 0:
                groups.append(group)
                room -= len(group[0].before)
        try:
            judged = list(_judge(groups, request))
        except IncompleteError as error:
            return dict.fromkeys(trials, f"the analyzers could not run: {error}")
        pending = []
        for group, found in judged:
            if found is None:
                pending += _dealt(group)
            else:
                faults.update(zip(group, found, strict=True))
    return faults


def _dealt(trials: Sequence[FixedFile]) -> list[_Group]:
    """A model's fix is tried alone, since it may lean on another, say for an import."""
    alone = [[trial] for trial in trials if not trial.rule]
    shared: list[_Group] = [[] for _ in range(COPIES)]
    of_rules = sorted((trial for trial in trials if trial.rule), key=lambda trial: trial.edit)
    for number, trial in enumerate(of_rules):
        group = shared[number % COPIES]
        if group and group[-1].edit.last >= trial.edit.first:
            alone.append([trial])
        else:
            group.append(trial)
    return [*filter(None, shared), *alone]


def _judge(
    groups: Sequence[_Group], request: ReviewRequest
) -> Iterator[tuple[_Group, list[str | None] | None]]:
    """The fault of each fix in each group, or None if it is not plain which fix is to blame."""
    texts = {group[0].path: group[0].before for group in groups}
    originals = {path: Source(path, text) for path, text in texts.items()}
    copies = [Source(g[0].path, with_edits(g[0].before, (t.edit for t in g))) for g in groups]
    readings = _readings([*originals.values(), *copies], request)
    for group, copy in zip(groups, copies, strict=True):
        before, after = readings[originals[copy.path]], readings[copy]
        if before is None or after is None:
            yield group, ["its file is too big for the analyzers"] * len(group)
        elif any(trial.edit.first in originals[copy.path].stand_in_lines for trial in group):
            yield group, None if len(group) > 1 else ["there is no parser for its lines"]
        elif before.has_error and not _is_broken(after):
            yield group, ["our parser does not understand its file"] * len(group)
        elif fault := _syntax_fault(copy, after):
            yield group, None if fault is _UNPARSABLE and len(group) > 1 else [fault] * len(group)
        else:
            yield group, _rule_faults(group, before, after)


def _rule_faults(group: _Group, before: _Reading, after: _Reading) -> list[str | None] | None:
    if len(group) == 1:
        counts = (Counter(rule for _, rule in reading.hits) for reading in (before, after))
        return [_rule_fault(group[0].rule, *counts)]
    old_places, new_places, shift = [], [], 0
    for edit in (trial.edit for trial in group):
        old_places.append(range(edit.first, edit.last + 1))
        new_places.append(range(edit.first + shift, edit.last + 1 + shift + edit.growth))
        shift += edit.growth
    old, new = _by_place(before, old_places), _by_place(after, new_places)
    if old[_ELSEWHERE] != new[_ELSEWHERE]:
        return None
    return [_rule_fault(trial.rule, old[place], new[place]) for place, trial in enumerate(group)]


def _by_place(reading: _Reading, places: Sequence[range]) -> dict[int, Counter[str]]:
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for line, rule in reading.hits:
        place = bisect_right(places, line, key=lambda lines: lines.start) - 1
        counts[place if line in places[place] else _ELSEWHERE][rule] += 1
    return counts


def _rule_fault(rule: str | None, before: Counter[str], after: Counter[str]) -> str | None:
    if new := after - before:
        return f"it brings a new finding: {', '.join(sorted(new))}"
    return f"{rule} still finds the bug" if rule and 0 < before[rule] == after[rule] else None


def _is_broken(reading: _Reading) -> bool:
    return any(rule == SYNTAX_ERROR for _, rule in reading.hits)


def _syntax_fault(source: Source, reading: _Reading) -> str | None:
    if _is_broken(reading) or reading.has_error:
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


def _readings(sources: Sequence[Source], request: ReviewRequest) -> dict[Source, _Reading | None]:
    """What the analyzers together make of each source. None if one could not read it."""

    def run(analyzer: Analyzer) -> list[tuple[Source, _Reading | None]]:
        own = (source for source in sources if analyzer.reads(source.path, source.data))
        return list(examine(analyzer, own, _reading))

    readings = {source: None if source.is_too_big else _Reading([], False) for source in sources}
    with ThreadPoolExecutor() as pool:
        for source, new in (pair for found in pool.map(run, _analyzers(request)) for pair in found):
            if new and (old := readings[source]):
                hits = [hit for hit in new.hits if hit[1] not in request.config.disable_rules]
                readings[source] = _Reading(old.hits + hits, old.has_error or new.has_error)
            else:
                readings[source] = None
    return readings


def _reading(source: Source, hits: list[Hit]) -> _Reading:
    has_error = source.language not in (None, "python") and source.root.has_error
    return _Reading([(hit.line, hit.rule.id) for hit in hits if hit.treatment != "skip"], has_error)


def _analyzers(request: ReviewRequest) -> list[Analyzer]:
    change = request.change
    rules = [rule for folder in request.config.rules for rule in read_user_rules(change, folder)]
    return [Ruff(read_project(change)), AstGrep(rules, change.root)]
