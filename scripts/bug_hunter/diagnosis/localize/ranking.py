"""From a run to one list of suspects, with a high score for each unrelated fault."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bug_hunter.diagnosis import parameters
from bug_hunter.diagnosis.localize.error_messages import (
    is_failed_import,
    is_unknown_name,
    module_without_name,
)
from bug_hunter.diagnosis.localize.shared_words import SourceTexts
from bug_hunter.diagnosis.localize.spectrum import GroupSuspect, Suspect
from bug_hunter.diagnosis.localize.traced import MAX_GROUPS, traced_groups
from bug_hunter.diagnosis.localize.untraced import UntracedRanker
from bug_hunter.graph import Graph, Node
from bug_hunter.testing.results import TestResult, TestRun

_MAX_SUSPECTS = 200
_TIE_BREAK = 1e-6


def localize(run: TestRun, graph: Graph) -> list[Suspect]:
    """The likeliest causes of the run's failures, best first. No two have the same score."""
    texts = SourceTexts(graph)
    obvious = _obvious_suspects(run.failures, graph)
    settled = {test for suspect in obvious for test in suspect.tests}
    run = replace(run, results=[result for result in run.results if result.id not in settled])
    groups = [*traced_groups(run, graph, texts), *([suspect] for suspect in obvious)][:MAX_GROUPS]
    first, least = parameters.FIRST_SCORE, parameters.LEAST_TOP_SCORE
    tops = [first - (first - least) * place / MAX_GROUPS for place in range(MAX_GROUPS)]
    weights = [1.0] * len(groups)
    explained = {test for group in groups for suspect in group for test in suspect.tests} - settled
    rest = [failure for failure in run.failures if failure.id not in explained]
    for group in _untraced_groups(
        UntracedRanker(run.results, graph, texts), rest, MAX_GROUPS - len(groups)
    ):
        groups.append(group)
        weights.append(parameters.GUESS_SHARE if explained and not group[0].in_traceback else 1.0)
    scored = (
        suspect
        for group, top, weight in zip(groups, tops, weights, strict=False)
        for suspect in _scored(group, top * weight)
    )
    return _merged(sorted(scored, key=lambda suspect: (-suspect.score, suspect.node_id)))


def _untraced_groups(
    ranker: UntracedRanker, failures: list[TestResult], limit: int
) -> Iterator[list[GroupSuspect]]:
    """Rank all the failures, then those that the first suspect does not reach, and so on."""
    for _ in range(limit):
        suspects = ranker.suspects(failures) if failures else []
        if not suspects:
            return
        yield suspects
        explained = set(suspects[0].tests)
        failures = [failure for failure in failures if failure.id not in explained]


def _scored(group: Sequence[GroupSuspect], top: float) -> Iterator[Suspect]:
    total = sum(math.exp(each.weight - group[0].weight) for each in group)
    is_guess = not (group[0].is_traced or group[0].is_named)
    reach = parameters.TRACED_REACH
    if group[0].is_last_resort:
        reach = parameters.LAST_RESORT_REACH
    elif is_guess:  # Where one suspect stands out, the cause is seldom beyond the call graph.
        reach = max(parameters.GUESS_REACH, reach / total**3)
    for suspect in group:
        # The square root of the odds against the best, so that a close second is a high risk too.
        odds = math.exp((suspect.weight - group[0].weight) / 2)
        share = 1.0 if suspect is group[0] else parameters.LEAST_TOP_SCORE * odds
        yield Suspect(
            suspect.node_id,
            top * share,
            suspect.line,
            suspect.tests,
            suspect.reasons,
            reach * odds**2 / total,
            suspect.is_traced,
        )


def _merged(suspects: Sequence[Suspect]) -> list[Suspect]:
    best: dict[str, Suspect] = {}
    ceiling = 1.0
    for suspect in suspects:
        if known := best.get(suspect.node_id):
            tests = list(dict.fromkeys([*known.tests, *suspect.tests]))
            best[suspect.node_id] = known._replace(tests=tests)
        elif len(best) < _MAX_SUSPECTS:
            ceiling = min(suspect.score, ceiling * (1 - _TIE_BREAK))
            best[suspect.node_id] = suspect._replace(score=ceiling)
    return list(best.values())


def _obvious_suspects(failures: Iterable[TestResult], graph: Graph) -> list[GroupSuspect]:
    """The causes that an error message gives away, the one with most tests first."""
    tests: dict[tuple[str, int, str], list[str]] = defaultdict(list)
    for failure in failures:
        if cause := _obvious_cause(failure, graph):
            tests[cause].append(failure.id)
    suspects = (
        GroupSuspect(node, 0.0, line, ids, [why], is_named=True)
        for (node, line, why), ids in tests.items()
    )
    return sorted(suspects, key=lambda suspect: -len(suspect.tests))


def _obvious_cause(failure: TestResult, graph: Graph) -> tuple[str, int, str] | None:
    file, line, _ = failure.frames[-1] if failure.frames else (failure.file, 0, "")
    if not (node := graph.node_at(file, line)) or not (line or failure.id == file):
        return None
    if module := module_without_name(failure.message):
        if source := _file_of(module, graph):
            return source.id, 1, f"It lacks a name that {node.file} imports from it."
        return node.id, line, f"It imports a name that the installed `{module}` lacks."
    # In another function, the module that failed to import may come from an argument.
    if is_failed_import(failure.message) and (node.kind == "file" or node.is_test):
        return node.id, line, "It imports something that is not installed, or has moved."
    if node.is_test and is_unknown_name(failure.message):
        return node.id, line, "The test itself uses a name that is not defined."
    return None


def _file_of(module: str, graph: Graph) -> Node | None:
    stem = "/" + module.replace(".", "/")
    endings = (f"{stem}.py", f"{stem}/__init__.py")
    files = (file for file in graph.file_hashes if f"/{file}".endswith(endings))
    # `shop/json.py` is not the module `json`: an import starts above the outermost package.
    roots = {file: f"/{file}".rpartition(stem)[0] for file in files}
    found = [file for file, root in roots.items() if f"{root}/__init__.py"[1:] not in graph]
    return graph.node(min(found, key=len)) if found else None
