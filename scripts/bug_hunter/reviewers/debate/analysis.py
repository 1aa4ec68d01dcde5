"""What the analyzers make of files with a fix in them. Each tool runs once for all the fixes."""

import json
import tomllib
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath

from bug_hunter.core.config import parse_yaml_documents
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.reviewers.analyzers.ast_grep import AstGrep
from bug_hunter.reviewers.analyzers.engine import SYNTAX_ERROR, Analyzer
from bug_hunter.reviewers.analyzers.python_project import read_project
from bug_hunter.reviewers.analyzers.ruff import Ruff
from bug_hunter.reviewers.analyzers.source import Source
from bug_hunter.reviewers.analyzers.user_rules import read_user_rules
from bug_hunter.reviewers.debate.fixes import Trial
from bug_hunter.reviewers.request import ReviewRequest

_DATA_PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    **dict.fromkeys((".yaml", ".yml"), lambda text: parse_yaml_documents(text.encode(), "")),
}
_UNPARSABLE = "the file does not parse with it"


def faults_of(trials: Collection[Trial], request: ReviewRequest) -> dict[Trial, str | None]:
    """Why each fix is unverified, or None."""
    versions = {(t.path, text) for t in trials for text in (t.before, t.after)}
    sources = {version: Source(*version) for version in versions}
    readable = [source for source in sources.values() if source.is_within_limits]
    try:
        hits = _hits(readable, request)
    except IncompleteError as error:
        return dict.fromkeys(trials, f"the analyzers could not run: {error}")
    return {
        trial: _fault(
            sources[trial.path, trial.before], sources[trial.path, trial.after], trial, hits
        )
        for trial in trials
    }


def _fault(
    before: Source, after: Source, trial: Trial, hits: Mapping[Source, Counter[str]]
) -> str | None:
    if before not in hits or after not in hits:
        return "its file is too big for the analyzers"
    if fault := _syntax_fault(before, after, hits[after]):
        return fault
    if new := hits[after] - hits[before]:
        return f"it brings a new finding: {', '.join(sorted(new))}"
    if trial.rule and 0 < hits[before][trial.rule] == hits[after][trial.rule]:
        return f"{trial.rule} still finds the bug"
    return None


def _syntax_fault(before: Source, after: Source, hits: Counter[str]) -> str | None:
    if hits[SYNTAX_ERROR]:
        return _UNPARSABLE
    if after.language == "python":  # ruff has parsed it
        return None
    if after.language and before.root.has_error:
        return "our parser does not understand its file"
    if after.language:
        return _UNPARSABLE if after.root.has_error else None
    if (parse := _DATA_PARSERS.get(PurePosixPath(after.path).suffix.lower())) is None:
        return "there is no parser for its kind of file"
    try:
        parse(after.text)
    except (ValueError, RecursionError, InputError):
        return _UNPARSABLE
    return None


def _hits(sources: Sequence[Source], request: ReviewRequest) -> dict[Source, Counter[str]]:
    """How often each rule fires in each source."""
    counts = {source: Counter[str]() for source in sources}

    def run(analyzer: Analyzer) -> list[tuple[Source, str]]:
        own = [source for source in sources if analyzer.reads(source.path, source.data)]
        matches = analyzer.match(own) if own else {}
        return [
            (source, hit.rule.id)
            for source in own
            for hit in analyzer.inspect(source, matches.get(source, []))
            if hit.treatment != "skip" and hit.rule.id not in request.config.disable_rules
        ]

    with ThreadPoolExecutor() as pool:
        for found in pool.map(run, _analyzers(request)):
            for source, rule in found:
                counts[source][rule] += 1
    return counts


def _analyzers(request: ReviewRequest) -> list[Analyzer]:
    change = request.change
    rules = [rule for folder in request.config.rules for rule in read_user_rules(change, folder)]
    return [Ruff(read_project(change)), AstGrep(rules, change.root)]
