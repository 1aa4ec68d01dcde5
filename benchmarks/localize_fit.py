"""Fit the ranking to real faults, and judge it on each project with that project left out.

A case is a folder NAME/ that holds a project with one faulty function, such as the parent of a fix
with the tests of that fix. NAME.json stands beside it:

    {"set": "go", "project": "chi", "command": ["go", "test", "./..."],
     "answer": "mux.go::Mux.routeHTTP", "excluded": ["the ids of tests that fail after the fix"]}

localize_cases.json lists real fixes in this form, each with its GitHub repository and its commit.

Each case is recorded once, into NAME.pickle. It is ranked with its traces, and without them as
from a JUnit report. The model is a softmax over the suspects, so it gives their confidence too.
The last lines are for diagnosis/parameters.py.
"""

import argparse
import json
import math
import os
import pickle
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import mul
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest import mock

from bug_hunter.diagnosis import parameters
from bug_hunter.diagnosis.briefing_format import LIKELY
from bug_hunter.diagnosis.localize.ranking import localize
from bug_hunter.diagnosis.localize.shared_words import SourceTexts
from bug_hunter.diagnosis.localize.spectrum import GroupSuspect, Spectrum
from bug_hunter.diagnosis.localize.traced import TracedRanker
from bug_hunter.diagnosis.localize.untraced import UntracedRanker
from bug_hunter.graph import Graph, load_graph
from bug_hunter.testing.recording import record
from bug_hunter.testing.results import TestRun

RIDGE = 0.1
NEWTON_STEPS = 8
BIN_EDGES = (0.05, 0.2, 0.4, LIKELY, 0.8)
LISTED = 10


class Choice(NamedTuple):
    """The suspects of one case: their inputs, and the log odds that the fit does not move."""

    rows: list[list[float]]
    offsets: list[float]
    answer: int


class Case(NamedTuple):
    facts: Mapping[str, str]
    graph: Graph
    run: TestRun
    traced: Choice | None  # None if the faulty function is no suspect
    guessed: Choice | None


def recorded(project: Path, command: list[str]) -> TestRun:
    cache = project.parent / f"{project.name}.pickle"
    if not cache.exists():
        os.environ["PYTHONPATH"] = str(project / "src" if (project / "src").is_dir() else project)
        cache.write_bytes(pickle.dumps(record(project, command)))
    run: TestRun = pickle.loads(cache.read_bytes())
    return run


def without_traces(run: TestRun) -> TestRun:
    return TestRun(run.id, run.started, [replace(result, lines={}) for result in run.results])


def choice(
    suspects: Sequence[GroupSuspect], weights: Mapping[str, float], answer: str
) -> Choice | None:
    ids = [each.node_id for each in suspects]
    rows = [[each.inputs[name] for name in weights] for each in suspects]
    fitted = (sum(map(mul, row, weights.values())) for row in rows)
    offsets = [each.weight - part for each, part in zip(suspects, fitted, strict=True)]
    return Choice(rows, offsets, ids.index(answer)) if answer in ids else None


def load(manifest: Path) -> Case:
    facts, project = json.loads(manifest.read_bytes()), manifest.parent / manifest.stem
    run, graph = recorded(project, facts["command"]), load_graph(project)
    run = replace(run, results=[r for r in run.results if r.id not in facts.get("excluded", ())])
    texts, traced = SourceTexts(graph), []
    if run.traces:
        ranker = TracedRanker(run, Spectrum(run.traces, graph), texts)
        traced = ranker.rank(ranker.traced) if ranker.traced else []
    bare = without_traces(run)
    guessed = UntracedRanker(bare.results, graph, texts).suspects(bare.failures)
    return Case(
        facts,
        graph,
        run,
        choice(traced, parameters.TRACED_WEIGHTS, facts["answer"]),
        choice(guessed, parameters.GUESS_WEIGHTS, facts["answer"]),
    )


def solve(matrix: list[list[float]], vector: list[float]) -> list[float]:
    """Gauss-Jordan elimination. The matrix is positive definite, so no pivot is zero."""
    rows = [[*row, value] for row, value in zip(matrix, vector, strict=True)]
    for place in range(len(rows)):
        pivot = [value / rows[place][place] for value in rows[place]]
        rows = [[a - row[place] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[place] = pivot
    return [row[-1] for row in rows]


def fit(choices: Sequence[Choice], start: Mapping[str, float]) -> dict[str, float]:
    """The likeliest weights, by Newton's method. There is one optimum, whatever the start."""
    weights, places = list(start.values()), range(len(start))
    for _ in range(NEWTON_STEPS):
        slope = [-RIDGE * weight for weight in weights]
        curve = [[RIDGE * (a == b) for b in places] for a in places]
        for rows, offsets, answer in choices:
            pairs = zip(rows, offsets, strict=True)
            odds = [math.exp(sum(map(mul, row, weights), offset)) for row, offset in pairs]
            total, columns = sum(odds), list(zip(*rows, strict=True))
            weighted = [list(map(mul, odds, column)) for column in columns]
            means = [sum(column) / total for column in weighted]
            for a in places:
                slope[a] += rows[answer][a] - means[a]
                for b in places:
                    product = sum(map(mul, weighted[a], columns[b])) / total
                    curve[a][b] += product - means[a] * means[b]
        step = solve(curve, slope)
        size = max(map(abs, step))
        weights = [w + change / max(1, size) for w, change in zip(weights, step, strict=True)]
        if size < 0.1:  # The next step would be about the square of this one.
            break
    return {name: round(weight, 1) for name, weight in zip(start, weights, strict=True)}


def fitted_parameters(cases: Sequence[Case]) -> dict[str, object]:
    guessed = [case.guessed for case in cases if case.guessed]
    return {
        "TRACED_WEIGHTS": fit([c.traced for c in cases if c.traced], parameters.TRACED_WEIGHTS),
        "GUESS_WEIGHTS": fit(guessed, parameters.GUESS_WEIGHTS),
        "GUESS_REACH": round(len(guessed) / len(cases), 2),
    }


Ranking = list[tuple[float, bool]]  # each suspect's confidence, and whether it is the answer


def ranking(case: Case, run: TestRun) -> Ranking:
    suspects = localize(run, case.graph)[:LISTED]
    return [(each.confidence, each.node_id == case.facts["answer"]) for each in suspects]


def report(title: str, rankings: Sequence[tuple[Case, Ranking]]) -> None:
    print(f"\n{title:24} cases  first  top five  mean confidence of the first")
    groups = {(c.facts["set"], name) for c, _ in rankings for name in ("", c.facts["project"])}
    for group, project in sorted(groups):
        own = [
            each
            for case, each in rankings
            if case.facts["set"] == group and project in ("", case.facts["project"])
        ]
        first, five = (fmean(any(hit for _, hit in each[:cut]) for each in own) for cut in (1, 5))
        said = fmean(each[0][0] if each else 0 for each in own)
        name = f"  {project}" if project else group
        print(f"{name:24} {len(own):5} {first:6.0%} {five:9.0%} {said:5.0%}")
    for name, cut in (("first suspects", 1), ("all listed suspects", LISTED)):
        print(f"{name:24} count   said     right")
        pairs = [pair for _, each in rankings for pair in each[:cut]]
        for place, least in enumerate((0, *BIN_EDGES)):
            if near := [pair for pair in pairs if bisect_right(BIN_EDGES, pair[0]) == place]:
                said, right = map(fmean, zip(*near, strict=True))
                print(f"  from {least:<17.0%} {len(near):5} {said:6.0%} {right:9.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--never-fit", nargs="*", default=[], metavar="PROJECT")
    options = parser.parse_args()
    cases = [load(path) for path in sorted(options.folder.resolve().glob("*.json"))]
    usable = [case for case in cases if case.facts["project"] not in options.never_fit]
    traced, guessed = [], []
    for project in sorted({case.facts["project"] for case in cases}):
        others = [case for case in usable if case.facts["project"] != project]
        with mock.patch.dict(vars(parameters), fitted_parameters(others)):
            for case in [case for case in cases if case.facts["project"] == project]:
                traced.append((case, ranking(case, case.run)))
                guessed.append((case, ranking(case, without_traces(case.run))))
    report("With traces", traced)
    report("Without traces", guessed)
    print()
    for name, value in fitted_parameters(usable).items():
        print(name, "=", json.dumps(value))


if __name__ == "__main__":
    main()
