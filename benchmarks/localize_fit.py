"""Fit the weights of the ranking's signals, and validate them by leaving one package out.

Each case is a project NAME/ with one faulty function, beside a NAME.json that has its `package`,
`file`, `qualname` and `test_args`, and `kind` if the fault was seeded. A case is recorded once,
into NAME.pickle. The model is a softmax over the functions that the failing tests ran.

The last line is `FITTED_WEIGHTS`, for diagnosis/parameters.py. The chosen weights are held fixed.
"""

import argparse
import json
import math
import os
import pickle
from collections.abc import Sequence
from dataclasses import replace
from operator import mul
from pathlib import Path
from typing import NamedTuple

from bug_hunter.diagnosis.localize.ranking import localize
from bug_hunter.diagnosis.localize.shared_words import SourceTexts
from bug_hunter.diagnosis.localize.signals import WEIGHTS, FailureGroup, Signals, measure
from bug_hunter.diagnosis.localize.spectrum import Spectrum
from bug_hunter.diagnosis.parameters import CHOSEN_WEIGHTS, FITTED_WEIGHTS
from bug_hunter.graph import load_graph
from bug_hunter.testing.recording import record
from bug_hunter.testing.results import TestRun

RIDGE = 0.5
SWEEPS = 15
# Seeded faults are easier to find than real ones, so they count for less.
SEEDED_WEIGHT = 0.5


class Case(NamedTuple):
    package: str
    is_seeded: bool
    rows: Sequence[Signals]
    answer: int | None  # None if no traced test ran the faulty function


def recorded(project: Path, command: list[str]) -> TestRun:
    cache = project.parent / f"{project.name}.pickle"
    if not cache.exists():
        os.environ["PYTHONPATH"] = str(project / "src" if (project / "src").is_dir() else project)
        cache.write_bytes(pickle.dumps(record(project, command)))
    run: TestRun = pickle.loads(cache.read_bytes())
    return run


def load(manifest: Path, python: str) -> Case:
    facts, project = json.loads(manifest.read_bytes()), manifest.parent / manifest.stem
    run, graph = (
        recorded(project, [python, "-m", "pytest", *facts["test_args"]]),
        load_graph(project),
    )
    if run.traces is None:
        return Case(facts["package"], "kind" in facts, [], None)
    spectrum, traced = Spectrum(run.traces, graph), run.traces.failures
    failures = {failure.id: failure for failure in run.failures}
    group = FailureGroup(spectrum, traced, [failures[w.test] for w in traced], SourceTexts(graph))
    candidates = spectrum.candidates(traced)
    places = {candidate.node.id: place for place, candidate in enumerate(candidates)}
    answer = places.get(f"{facts['file']}::{facts['qualname']}")
    return Case(facts["package"], "kind" in facts, measure(group, candidates), answer)


def rank_without_traces(manifest: Path, python: str) -> float:
    """As from a JUnit report: outcomes, messages and tracebacks only."""
    facts, project = json.loads(manifest.read_bytes()), manifest.parent / manifest.stem
    run = recorded(project, [python, "-m", "pytest", *facts["test_args"]])
    bare = TestRun(run.id, run.started, [replace(result, lines={}) for result in run.results])
    order = [suspect.node_id for suspect in localize(bare, load_graph(project))]
    answer = f"{facts['file']}::{facts['qualname']}"
    return order.index(answer) + 1 if answer in order else math.inf


def scores(case: Case, weights: Sequence[float]) -> list[float]:
    return [sum(map(mul, row, weights)) for row in case.rows]


def fit(cases: Sequence[Case]) -> list[float]:
    """Newton's method on one fitted weight at a time, from zero."""
    weights = [CHOSEN_WEIGHTS.get(name, 0.0) for name in Signals._fields]
    for signal in [Signals._fields.index(name) for name in FITTED_WEIGHTS] * SWEEPS:
        slope, curve = -RIDGE * weights[signal], RIDGE
        for case in cases:
            if case.answer is not None:
                odds = list(map(math.exp, scores(case, weights)))
                values = [row[signal] for row in case.rows]
                mean = sum(map(mul, odds, values)) / sum(odds)
                spread = sum(map(mul, odds, map(mul, values, values))) / sum(odds) - mean**2
                share = SEEDED_WEIGHT if case.is_seeded else 1.0
                slope += share * (values[case.answer] - mean)
                curve += share * spread
        weights[signal] += max(-1.0, min(1.0, slope / curve))
    return weights


def rank(case: Case, weights: Sequence[float]) -> float:
    """Ties count against the answer."""
    values = scores(case, weights)
    return math.inf if case.answer is None else sum(v >= values[case.answer] for v in values)


def report(title: str, ranks: Sequence[float]) -> None:
    first, five = (sum(each <= cut for each in ranks) / max(len(ranks), 1) for cut in (1, 5))
    print(f"{title:36} {len(ranks):4} cases  top-1 {first:4.0%}  top-5 {five:4.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", required=True, help="an interpreter that can run the tests")
    options = parser.parse_args()
    manifests = sorted(options.folder.resolve().glob("*.json"))
    cases = [load(path, options.python) for path in manifests]
    packages = sorted({case.package for case in cases})
    without = {name: fit([case for case in cases if case.package != name]) for name in packages}
    for name in packages:
        report(f"left out: {name}", [rank(c, without[name]) for c in cases if c.package == name])
    for kind, is_seeded in (("real", False), ("seeded", True)):
        chosen = [case for case in cases if case.is_seeded == is_seeded]
        report(f"{kind}, own package left out", [rank(c, without[c.package]) for c in chosen])
        report(f"{kind}, with the weights in use", [rank(case, WEIGHTS) for case in chosen])
        paths = [path for path, c in zip(manifests, cases, strict=True) if c.is_seeded == is_seeded]
        report(f"{kind}, without traces", [rank_without_traces(p, options.python) for p in paths])
    fitted = Signals(*fit(cases))._asdict()
    print("FITTED_WEIGHTS =", json.dumps({name: round(fitted[name], 1) for name in FITTED_WEIGHTS}))


if __name__ == "__main__":
    main()
