"""Does a hub's pool help a new project? Each project in turn is left out of the pool.

    python benchmarks/cold_start.py --decisions FOLDER --repos CLONE CLONE ...

FOLDER holds PROJECT-CASE.findings.json and PROJECT-CASE.labels.json. A tool stands in for a rule,
and a match with a known issue for an acceptance. In the clones, a fix commit that changes one
source file stands in for a recorded fix; it has no curvature, so all fixes have one shape.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mean

from bug_hunter.core import artifacts, git
from bug_hunter.diagnosis.experience import expected_patterns, pattern_of
from bug_hunter.feedback.history import History
from bug_hunter.feedback.pooled_weights import pooled_weight
from bug_hunter.findings.weights import HIGHEST_WEIGHT, LOWEST_WEIGHT, NEUTRAL_WEIGHT
from bug_hunter.graph.history import is_fix
from bug_hunter.hub.database import MOST_PER_KEY, capped_sum
from bug_hunter.languages import language_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.memory.sharing.pool import Section, Tallies, experience_of

Case = list[tuple[str, bool]]  # each finding's tool, and whether it was accepted
Scores = dict[tuple[str, str], dict[str, list[float]]]  # by stage and method, then by project
SHAPE = "pressed"
NAMED = 3
STAGES = {"0": range(1), "1-4": range(1, 5), "5-19": range(5, 20), "20-49": range(20, 50)}
LIFE = 50  # fixes; a history is cut into lives, each of which starts as a new project


def pool_without(project: str, tallies: Mapping[str, Tallies], section: Section) -> Tallies:
    """Every other project contributes under a key of its own."""
    others = (row for name, own in tallies.items() if name != project for row in own.items())
    return experience_of(capped_sum(others, MOST_PER_KEY[section]), {})["rules"]


def read_cases(folder: Path) -> dict[str, list[Case]]:
    projects: dict[str, list[Case]] = defaultdict(list)
    for path in sorted(folder.glob("*.findings.json")):
        findings = json.loads(path.read_bytes())["findings"]
        labels = path.with_name(path.name.replace(".findings.", ".labels."))
        matches = json.loads(labels.read_bytes())["matches"]
        case = [(each["agent"], matches[each["id"]] != []) for each in findings]
        projects[path.name.rpartition("-")[0]].append(case)
    return projects


def outcomes(cases: list[Case]) -> Tallies:
    tallies: Tallies = defaultdict(lambda: {"accepted": 0, "rejected": 0})
    for tool, accepted in (finding for case in cases for finding in case):
        tallies[tool]["accepted" if accepted else "rejected"] += 1
    return tallies


def rule_precision(folder: Path, weights_folder: Path | None) -> Scores:
    """The squared error of each weight, read as a chance of acceptance, before it is learned."""
    projects = read_cases(folder)
    tallies = {name: outcomes(cases) for name, cases in projects.items()}
    scores: Scores = defaultdict(lambda: defaultdict(list))
    for name, cases in projects.items():
        pool = pool_without(name, tallies, "rules")
        # The control knows how often findings are accepted, but not whose.
        usual = {s: round(mean(n[s] for n in pool.values())) for s in ("accepted", "rejected")}
        pools = {"alone": {}, "base rate": dict.fromkeys(pool, usual), "pooled": pool}
        for known in range(len(cases)):
            for method, each in pools.items():
                scores[str(known), method][name] = list(squared_errors(cases, known, each))
        if weights_folder:
            cold = {tool: pooled_weight(NEUTRAL_WEIGHT, 0, counts) for tool, counts in pool.items()}
            artifacts.save(weights_folder / f"{name}.json", {"suggested_weights": cold})
    return scores


def squared_errors(cases: list[Case], known: int, pool: Tallies) -> Iterator[float]:
    """Of every case, after learning from the `known` that precede it in a circle."""
    for index, case in enumerate(cases):
        own = outcomes([cases[index - back] for back in range(1, known + 1)])
        weights = History({"persona": own}).weights()
        for tool, accepted in case:
            weight, decided = weights.get(tool, NEUTRAL_WEIGHT), sum(own[tool].values())
            weight = pooled_weight(weight, decided, pool.get(tool, {}))
            yield ((weight - LOWEST_WEIGHT) / (HIGHEST_WEIGHT - LOWEST_WEIGHT) - accepted) ** 2


def fixes_of(repo: Path) -> Iterator[str]:
    """Their patterns, oldest first."""
    log = git.git(repo, "log", "--reverse", "--no-merges", "--format=%H %s").decode(
        errors="replace"
    )
    commits = [line.partition(" ") for line in log.split("\n")]
    wanted = "".join(f"{commit}\n" for commit, _, subject in commits if is_fix(subject))
    diffs = git.git(
        repo, "diff-tree", "--stdin", "-p", "-U0", "--format=%x00", stdin=wanted.encode()
    )
    for commit in diffs.decode(errors="replace").split("\0"):
        files = [part.split("\n") for part in commit.split("\ndiff --git ")[1:]]
        paths = [lines[0].rpartition(" b/")[2] for lines in files]
        code = [
            [line for line in lines if not line.startswith(("+++ ", "--- "))]
            for path, lines in zip(paths, files, strict=True)
            if language_of(path) and not is_test(path)
        ]
        if len(code) == 1 and (pattern := pattern_of(code[0])):
            yield pattern


def fix_patterns(repos: list[Path]) -> Scores:
    """How often the next fix has one of the three patterns that the advice would name."""
    histories = {repo.name: list(fixes_of(repo)) for repo in repos}
    tallies: dict[str, Tallies] = {name: {SHAPE: Counter(each)} for name, each in histories.items()}
    scores: Scores = defaultdict(lambda: defaultdict(list))
    for name, fixes in histories.items():
        print(f"{name}: {len(fixes)} fixes, {Counter(fixes).most_common(NAMED + 1)}")
        pools = {"alone": {}, "pooled": pool_without(name, tallies, "fixes")[SHAPE]}
        for index, pattern in enumerate(fixes):
            own = fixes[index - index % LIFE : index]
            stage = next(label for label, span in STAGES.items() if len(own) in span)
            for method, pool in pools.items():
                expected = expected_patterns(Counter(own), pool)
                scores[stage, method][name].append(chance_of_naming(pattern, expected))
    return scores


def chance_of_naming(pattern: str, expected: Mapping[str, float]) -> float:
    """Ties are broken at random."""
    ahead = sum(count > expected[pattern] for count in expected.values())
    tied = sum(count == expected[pattern] for count in expected.values())
    return min(max((NAMED - ahead) / tied, 0.0), 1.0)


def show(title: str, scores: Scores) -> None:
    print(title)
    for (stage, method), projects in scores.items():
        values = [value for each in projects.values() for value in each]
        parts = "  ".join(f"{name} {mean(each):.3f}" for name, each in projects.items())
        print(f"{stage:>6} {method:<10}{mean(values):.3f}  n={len(values):<5} {parts}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=Path, metavar="FOLDER")
    parser.add_argument("--weights", type=Path, metavar="FOLDER", help="for each project's weights")
    parser.add_argument("--repos", type=Path, nargs="+", metavar="CLONE")
    args = parser.parse_args()
    if args.decisions:
        scores = rule_precision(args.decisions, args.weights)
        show("Brier score (lower is better), by own pull requests decided", scores)
    if args.repos:
        show("Next fix among three patterns, by own fixes known", fix_patterns(args.repos))


if __name__ == "__main__":
    main()
