"""Does learning from decisions help? Each project is scored with weights from the others.

example:
  learning.py CASES --panel all --panel claude,copilot,gemini
"""

import argparse
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from bug_hunter.feedback.history import Decision
from learning_cases import Case, Group, Quality, load_cases, quality, weights_from

NOISY = "noisy reviewer"
NOISE_PER_CASE = 4
NOISE_CONFIDENCE = 0.95
DECISION_COUNTS = (0, 10, 20, 30)
SHOWN_COUNTS = (30, 60)

Teacher = Callable[[Sequence[Case]], dict[str, float]]


def held_out(cases: Sequence[Case], teach: Teacher) -> Quality:
    results: list[tuple[Case, Sequence[Group]]] = []
    for project in sorted({case.project for case in cases}):
        weights = teach([case for case in cases if case.project != project])
        results += [(case, case.accepted(weights)) for case in cases if case.project == project]
    return quality(results)


def every_finding(cases: Sequence[Case]) -> dict[str, float]:
    return weights_from(case.decision_on(f) for case in cases for f in case.findings)


def first_on_noise(count: int) -> Teacher:
    """The first decisions on the noisy reviewer's findings, and no others."""

    def teach(cases: Sequence[Case]) -> dict[str, float]:
        decisions = (case.decision_on(f) for case in cases for f in case.of([NOISY]).findings)
        return weights_from(islice(decisions, count))

    return teach


def first_shown(count: int) -> Teacher:
    """A user decides on the first accepted buckets, learning after each pull request."""

    def teach(cases: Sequence[Case]) -> dict[str, float]:
        decisions: list[Decision] = []
        left = count
        for case in cases:
            groups = case.accepted(weights_from(decisions))[:left] if left else []
            left -= len(groups)
            for group in groups:
                decisions += decisions_on(group, case)
        return weights_from(decisions)

    return teach


def decisions_on(group: Group, case: Case) -> Iterator[Decision]:
    right = any(map(case.is_right, group))
    for agent in sorted({finding["agent"] for finding in group}):
        yield {"agent": agent, "status": "accepted" if right else "rejected"}


def with_noise(case: Case, chance: random.Random) -> Case:
    """The worst kind of noise: it is sure of itself, and seconds the panel's own false alarms."""
    wrong = [finding for finding in case.findings if not case.is_right(finding)]
    noise = [
        {**f, "id": f"noise-{f['id']}", "agent": NOISY, "confidence": NOISE_CONFIDENCE}
        for f in chance.sample(wrong, min(NOISE_PER_CASE, len(wrong)))
    ]
    return case._replace(findings=case.findings + noise)


def best_single_tool(cases: Sequence[Case], tools: Sequence[str]) -> tuple[str, Quality]:
    alone = {
        tool: quality([(case, [[f] for f in case.of([tool]).findings]) for case in cases])
        for tool in tools
    }
    return max(alone.items(), key=lambda pair: pair[1].f1)


def report(cases: Sequence[Case], tools: Sequence[str], seed: int) -> None:
    name, best = best_single_tool(cases, tools)
    print(f"  {f'best single tool ({name})':44}{best}")
    print(f"  {'default weights':44}{held_out(cases, lambda _: {})}")
    print(f"  {'learned from every finding':44}{held_out(cases, every_finding)}")
    chance = random.Random(seed)
    noisy = [with_noise(case, chance) for case in cases]
    for count in DECISION_COUNTS:
        label = f"with noise, {count} decisions on its findings"
        print(f"  {label:44}{held_out(noisy, first_on_noise(count))}")
    for count in SHOWN_COUNTS:
        label = f"with noise, {count} decisions on what was shown"
        print(f"  {label:44}{held_out(noisy, first_shown(count))}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path, help="a folder, as learning_cases.py describes")
    parser.add_argument("--panel", action="append", help="all (the default), or TOOL,TOOL")
    parser.add_argument("--seed", type=int, default=1, help="for the noise")
    args = parser.parse_args()
    cases = load_cases(args.cases)
    known = sorted({finding["agent"] for case in cases for finding in case.findings})
    for panel in args.panel or ["all"]:
        tools = known if panel == "all" else panel.split(",")
        if not tools or not set(tools) <= set(known):
            parser.error(f"the tools in {args.cases} are: {', '.join(known) or 'none'}")
        print(f"{panel}: precision / recall / F1 / findings shown")
        report([case.of(tools) for case in cases], tools, args.seed)


if __name__ == "__main__":
    main()
