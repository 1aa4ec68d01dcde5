"""The score of a bucket. references/VOTING.md gives the formula and its reasons."""

from collections.abc import Mapping, Sequence
from operator import mul
from typing import NamedTuple

from bug_hunter.core.contracts import Buckets, Finding, FindingType
from bug_hunter.fusion.panel import analyzers_of, watchers_of
from bug_hunter.fusion.weights import (
    DEFAULT_WEIGHTS,
    LOWEST_WEIGHT,
    NEUTRAL_WEIGHT,
    default_weight,
    rule_key,
)

NO_FIX_FACTOR = 0.9
LEAST_TRUST = 0.1  # the share of its belief that a reviewer of the lowest weight keeps
DISTRUST_EXPONENT = 3
LEAST_VOICE = 0.05
SILENCE_COST = 0.3  # of one silent reviewer, where one who is certain of the bug counts 1
SILENCE_EXPONENT = 0.7  # reviewers overlook the same things, so each further one says less
MOST_SILENT = 50  # further ones add nothing
SCORE_DIGITS = 4

# The first n add up to SILENCE_COST * n ** SILENCE_EXPONENT.
_SILENCE_COSTS = [
    SILENCE_COST * ((n + 1) ** SILENCE_EXPONENT - n**SILENCE_EXPONENT) for n in range(MOST_SILENT)
]

Voices = Mapping[str, float]  # by reviewer, the loudest first


class Vote(NamedTuple):
    """What one finding says for its bucket."""

    belief: float
    weight: float
    finding: Finding


class Tally(NamedTuple):
    score: float
    unopposed: float  # the score if nobody had been silent
    votes: Mapping[str, Vote]  # by reviewer, the strongest first
    watchers: Voices  # who was placed to make the finding, whether they did or not


def has_fix(finding: Finding) -> bool:
    return bool(finding.get("fix_code", "").strip())


def stated_belief(finding: Finding) -> float:
    return finding["confidence"] * (1.0 if has_fix(finding) else NO_FIX_FACTOR)


class Electorate:
    """The reviewers of one run, and their weights."""

    def __init__(self, buckets: Buckets, weights: Mapping[str, float] | None) -> None:
        records = buckets.get("reviewers", [])
        findings = (finding for bucket in buckets["buckets"] for finding in bucket["findings"])
        self.weights = {**DEFAULT_WEIGHTS, **(weights or {})}
        self.analyzers = analyzers_of(records)
        self._watchers: dict[tuple[str, FindingType | None], Voices] = {}
        for place, names in watchers_of(records, findings).items():
            voices = ((name, _voice(self.weights.get(name, NEUTRAL_WEIGHT))) for name in names)
            self._watchers[place] = dict(sorted(voices, key=lambda pair: (-pair[1], pair[0])))

    def tally(self, findings: Sequence[Finding]) -> Tally:
        """The best score of any claim in the bucket.

        Whose silence counts depends on the type claimed, and an analyzer's claim meets none.
        Taking the best means that no finding can lower the score by joining.
        """
        votes: dict[str, Vote] = {}
        claims: dict[FindingType | None, Vote] = {}
        for vote in sorted(map(self._vote_of, findings), key=lambda v: v[:2], reverse=True):
            reviewer = vote.finding["agent"]
            votes.setdefault(reviewer, vote)
            claims.setdefault(None if reviewer in self.analyzers else vote.finding["type"], vote)
        tallies = [
            _count(votes, lead.belief, self._watchers.get((lead.finding["file"], kind), {}))
            for kind, lead in claims.items()
        ]
        return tallies[0] if len(tallies) == 1 else max(tallies, key=lambda tally: tally.score)

    def unopposed(self, findings: Sequence[Finding]) -> float:
        """The score of these findings with nobody silent."""
        return _count(self.tally(findings).votes, 1.0, {}).score

    def _vote_of(self, finding: Finding) -> Vote:
        reviewer = finding["agent"]
        weight = self.weights.get(reviewer, NEUTRAL_WEIGHT)
        if "rule" in finding:
            weight = self.weights.get(rule_key(reviewer, finding["rule"]), weight)
        belief = stated_belief(finding)
        if weight != (default := default_weight(reviewer)):
            belief = _trusted(belief, weight, default)
        return Vote(belief, weight, finding)


def _trusted(belief: float, weight: float, default: float) -> float:
    """Distrust starts gently: good reviewers, too, have many of their findings turned down."""
    if weight > default:
        return float(belief ** (default / weight))
    shortfall = min((default - weight) / (default - LOWEST_WEIGHT), 1.0)
    return belief * (1 - (1 - LEAST_TRUST) * shortfall**DISTRUST_EXPONENT)


def _voice(weight: float) -> float:
    """How loud a reviewer is beside others, speaking or silent: 1 at the neutral weight."""
    return max((weight - LOWEST_WEIGHT) / (NEUTRAL_WEIGHT - LOWEST_WEIGHT), LEAST_VOICE)


def _count(votes: Mapping[str, Vote], ceiling: float, watchers: Voices) -> Tally:
    """No vote counts for more than `ceiling`, so a faint claim cannot lift others' silence."""
    doubt, spoken = 1.0, 0.0
    for rank, (belief, weight, _) in enumerate(votes.values(), start=1):
        belief = min(belief, ceiling)
        doubt *= 1 - belief / rank
        spoken += belief * _voice(weight)
    score = unopposed = round(1 - doubt, SCORE_DIGITS)
    silent = (voice for reviewer, voice in watchers.items() if reviewer not in votes)
    if against := sum(map(mul, _SILENCE_COSTS, silent)):
        score = round(unopposed * spoken / (spoken + against), SCORE_DIGITS)
    return Tally(score, unopposed, votes, watchers)
