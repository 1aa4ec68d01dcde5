"""Labelled pull requests, and how well a verdict does on them.

A folder holds PROJECT-ID.findings.json, a findings file whose findings have an `id`, and beside
it PROJECT-ID.labels.json: {"golden_count": N, "matches": {id: [known bugs that it describes]}}.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.core.contracts import Verdict, all_items
from bug_hunter.feedback.history import Decision, History
from bug_hunter.findings.verdict import THRESHOLD, decide
from bug_hunter.stages.semantic_bucket import semantic_bucket

Group = Sequence[Any]  # findings shown as one


class Case(NamedTuple):
    project: str
    findings: list[Any]
    matches: Mapping[str, list[str] | None]  # None: it matches, but which bug is not known
    bug_count: int

    def of(self, panel: Collection[str]) -> "Case":
        return self._replace(findings=[f for f in self.findings if f["agent"] in panel])

    def is_right(self, finding: Any) -> bool:
        return self.matches.get(finding["id"], []) != []

    def decision_on(self, finding: Any) -> Decision:
        right = self.is_right(finding)
        return {"agent": finding["agent"], "status": "accepted" if right else "rejected"}

    def verdict(self, weights: Mapping[str, float] | None = None) -> Verdict:
        return decide(semantic_bucket({"findings": self.findings}), THRESHOLD, weights)

    def accepted(self, weights: Mapping[str, float] | None = None) -> list[Group]:
        return [item["findings"] for item in self.verdict(weights)["accepted"]]

    def credit(self, groups: Iterable[Group]) -> float:
        """Each bug pays one group, by the share of its findings that describe that bug."""
        shares = []
        for number, group in enumerate(groups):
            bugs = Counter(bug for f in group for bug in self.matches.get(f["id"]) or [])
            shares += [(-n / len(group), len(bugs), number, bug) for bug, n in bugs.items()]
        total, settled = 0.0, set[int | str]()
        for share, _, number, bug in sorted(shares):
            if settled.isdisjoint((number, bug)):
                settled |= {number, bug}
                total -= share
        return total


class Quality(NamedTuple):
    precision: float
    recall: float
    f1: float
    shown: int

    def __str__(self) -> str:
        return f"{self.precision:.2f} / {self.recall:.2f} / {self.f1:.3f} / {self.shown}"


def quality(results: Sequence[tuple[Case, Sequence[Group]]]) -> Quality:
    credit = sum(case.credit(groups) for case, groups in results)
    shown = sum(len(groups) for _, groups in results)
    bugs = sum(case.bug_count for case, _ in results)
    return Quality(credit / max(shown, 1), credit / bugs, 2 * credit / (shown + bugs), shown)


def merge_f1(results: Sequence[tuple[Case, Verdict]]) -> float:
    """Over the pairs of findings of which at least one describes a known bug."""
    right = merged = duplicates = 0
    for case, verdict in results:
        groups: list[Group] = [item["findings"] for item in all_items(verdict)]
        labelled = [
            (number, set(bugs))
            for number, group in enumerate(groups)
            for finding in group
            if (bugs := case.matches[finding["id"]]) is not None
        ]
        for (home, own), (other_home, other) in combinations(labelled, 2):
            if own or other:
                merged += home == other_home
                duplicates += bool(own & other)
                right += home == other_home and bool(own & other)
    return 2 * right / max(merged + duplicates, 1)


def weights_from(decisions: Iterable[Decision]) -> dict[str, float]:
    history = History({})
    for decision in decisions:
        history.add(decision)
    return history.weights()


def load_cases(folder: Path) -> list[Case]:
    cases = []
    for path in sorted(folder.glob("*.findings.json")):
        labels = json.loads(path.with_name(path.name.replace(".findings", ".labels")).read_bytes())
        findings = json.loads(path.read_bytes())["findings"]
        project = path.name.partition("-")[0]
        cases.append(Case(project, findings, labels["matches"], labels["golden_count"]))
    return cases
