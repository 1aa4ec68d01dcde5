"""The score of a bucket. references/VOTING.md gives the formula and its reasons."""

from collections.abc import Iterable, Mapping, Sequence
from math import fsum
from typing import NamedTuple

from bug_hunter.core.contracts import Buckets, Finding, FindingType
from bug_hunter.fusion.panel import analyzers_of, watchers_of
from bug_hunter.fusion.weights import DEFAULT_WEIGHTS, default_weight, rule_key

NO_FIX_FACTOR = 0.9
SILENCE_COST = 0.15  # what a silent reviewer weighs, where a certain one weighs 1
SCORE_DIGITS = 4


class Vote(NamedTuple):
    """What one finding says for its bucket."""

    belief: float
    weight: float
    finding: Finding


class Tally(NamedTuple):
    score: float
    unopposed: float  # the score if nobody had been silent
    votes: list[Vote]  # one for each reviewer, the strongest first
    watchers: Sequence[str]  # who was placed to make the finding, whether they did or not


def has_fix(finding: Finding) -> bool:
    return bool(finding.get("fix_code", "").strip())


class Electorate:
    """The reviewers of one run, and their weights."""

    def __init__(self, buckets: Buckets, weights: Mapping[str, float] | None) -> None:
        records = buckets.get("reviewers", [])
        findings = (finding for bucket in buckets["buckets"] for finding in bucket["findings"])
        self.weights = {**DEFAULT_WEIGHTS, **(weights or {})}
        self.analyzers = analyzers_of(records)
        self._watchers = watchers_of(records, findings)

    def weight_of(self, reviewer: str) -> float:
        return self.weights.get(reviewer) or default_weight(reviewer)

    def vote_of(self, finding: Finding) -> Vote:
        reviewer = finding["agent"]
        weight = self.weight_of(reviewer)
        if "rule" in finding:
            weight = self.weights.get(rule_key(reviewer, finding["rule"]), weight)
        belief = finding["confidence"] * (1.0 if has_fix(finding) else NO_FIX_FACTOR)
        trust = (weight / default_weight(reviewer)) ** 0.5
        return Vote(belief * trust if trust <= 1 else belief ** (1 / trust), weight, finding)

    def tally(self, findings: Sequence[Finding]) -> Tally:
        strongest = sorted(map(self.vote_of, findings), key=lambda v: (-v.belief, -v.weight))
        votes: dict[str, Vote] = {}
        claims: dict[FindingType | None, Vote] = {}
        for vote in strongest:
            reviewer = vote.finding["agent"]
            votes.setdefault(reviewer, vote)
            claims.setdefault(None if reviewer in self.analyzers else vote.finding["type"], vote)
        tallies = []
        for kind, lead in claims.items():
            watchers = self._watchers.get((lead.finding["file"], kind), []) if kind else []
            beliefs = [min(vote.belief, lead.belief) for vote in votes.values()]
            support = joint_belief(beliefs)
            spoken = fsum(b * v.weight for b, v in zip(beliefs, votes.values(), strict=True))
            silent = SILENCE_COST * fsum(self.weight_of(w) for w in watchers if w not in votes)
            score = support * spoken / (spoken + silent) if silent else support
            tallies.append(Tally(round(score, SCORE_DIGITS), support, [*votes.values()], watchers))
        return max(tallies, key=lambda tally: tally.score)


def joint_belief(beliefs: Iterable[float]) -> float:
    doubt = 1.0
    for rank, belief in enumerate(beliefs, start=1):
        doubt *= 1 - belief / rank
    return 1 - doubt
