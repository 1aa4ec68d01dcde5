"""Fit the constants in findings/parameters.py to labelled reviews, one constant at a time.

The objective is the mean of merge F1 and verdict F1 over the panels. The search starts at the
shipped values, and takes a step only if it gains --least-gain, since small gains are noise.
learning_cases.py describes the CASES folder.

example:
  fusion_fit.py CASES --panel all --panel claude,copilot,gemini --hold-out grafana
"""

import argparse
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

from bug_hunter.findings import parameters

CANDIDATES: dict[str, Sequence[float]] = {
    "PARAPHRASE_COSINE": (0.2, 0.225, 0.25, 0.275, 0.3),
    "PART_WEIGHT": (0.3, 0.5, 0.7),
    "FADE": (0.0, 0.02, 0.04),
    "USE_EXPONENT": (1.0, 1.07, 1.15),
    "FEW_STATEMENTS": (1, 2, 4),
    "OTHER_KIND_FACTOR": (0.4, 0.6, 0.8),
    "REPEAT_NOVELTY": (0.2, 0.3, 0.4),
    "TEMPLATE_RATIO": (0.6, 0.7, 0.8),
    "LISTED_APART_MARGIN": (-1.0, -0.5, -0.25),
    "STATEMENTS_PER_SOURCE": (1.25, 1.5, 2.0),
    "SILENCE_COST": (0.2, 0.3, 0.4),
    "SILENCE_EXPONENT": (0.5, 0.7, 0.9),
}

Setting = Mapping[str, float]
Scores = list[tuple[float, float]]  # merge F1 and verdict F1, for each panel


def scores_of(
    setting: Setting, folder: Path, panels: Sequence[str], projects: Collection[str]
) -> Scores:
    """Needs a process of its own, because modules read the constants when they are imported."""
    vars(parameters).update(setting)
    from learning_cases import load_cases, merge_f1, quality

    cases = [case for case in load_cases(folder) if case.project in projects]
    scores = []
    for panel in panels:
        chosen = [case if panel == "all" else case.of(panel.split(",")) for case in cases]
        verdicts = [(case, case.verdict()) for case in chosen]
        accepted = [(case, [i["findings"] for i in each["accepted"]]) for case, each in verdicts]
        scores.append((merge_f1(verdicts), quality(accepted).f1))
    return scores


def fit(start: Setting, objective: Callable[[Setting], float], least_gain: float) -> Setting:
    best, before = start, None
    while best != before:
        before = best
        for name, values in CANDIDATES.items():
            trial = max(({**best, name: value} for value in values), key=objective)
            if objective(trial) - objective(best) > least_gain:
                best = trial
    return best


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path)
    parser.add_argument("--panel", action="append", help="`all`, or reviewers joined by commas")
    parser.add_argument("--hold-out", metavar="PROJECT", help="score it, but do not fit to it")
    parser.add_argument("--least-gain", type=float, default=0.01)
    args = parser.parse_args()
    panels = args.panel or ["all"]
    projects = {path.name.partition("-")[0] for path in args.cases.glob("*.findings.json")}
    training = frozenset(projects - {args.hold_out})
    if not training or args.hold_out not in (None, *projects):
        parser.error(f"the projects in {args.cases} are: {', '.join(sorted(projects)) or 'none'}")

    @cache
    def measure(values: tuple[tuple[str, float], ...], scored: frozenset[str]) -> Scores:
        with get_context("spawn").Pool(1) as pool:
            return pool.apply(scores_of, (dict(values), args.cases, panels, scored))

    def objective(setting: Setting) -> float:
        return fmean(map(fmean, measure(tuple(setting.items()), training)))

    shipped = {name: getattr(parameters, name) for name in CANDIDATES}
    fitted = fit(shipped, objective, args.least_gain)
    for name, value in fitted.items():
        print(f"{name} = {value}", *([f"# was {shipped[name]}"] if value != shipped[name] else []))
    scored = frozenset([args.hold_out]) if args.hold_out else training
    for label, setting in (("shipped", shipped), ("fitted", fitted)):
        scores = measure(tuple(setting.items()), scored)
        for panel, (merge, verdict) in zip(panels, scores, strict=True):
            print(f"{label}, {panel}: merge F1 {merge:.4f}, verdict F1 {verdict:.4f}")


if __name__ == "__main__":
    main()
