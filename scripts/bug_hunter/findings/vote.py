"""The score of a bucket, and the reasons for it. references/CONTRACTS.md lists what it promises.

    belief   a finding's confidence, less without a fix, moved by its reviewer's weight
    support  1 - (1 - b1)(1 - b2/2)(1 - b3/3)..., over each reviewer's best belief, strongest first
    for      the sum of each belief times its reviewer's voice
    against  SILENCE_COST * n ** SILENCE_EXPONENT, for n silent reviewers
    score    support * for / (for + against)

Each further reviewer counts for less, speaking or silent, because reviewers share blind spots.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from operator import mul
from typing import NamedTuple

from bug_hunter.core.contracts import (
    PERSONAS,
    Buckets,
    Finding,
    FindingType,
    Outcome,
    ReviewerRecord,
)
from bug_hunter.findings.gate import has_finished
from bug_hunter.findings.parameters import (
    DISTRUST_EXPONENT,
    LEAST_TRUST,
    LEAST_VOICE,
    NO_FIX_FACTOR,
    SILENCE_COST,
    SILENCE_EXPONENT,
)
from bug_hunter.findings.weights import (
    DEFAULT_WEIGHTS,
    LOWEST_WEIGHT,
    NEUTRAL_WEIGHT,
    default_weight,
    rule_key,
)

_PERSONA_REMITS = {persona.name: persona.remit for persona in PERSONAS}

MOST_SILENT = 50  # further ones add nothing
SCORE_DIGITS = 4

# The first n add up to SILENCE_COST * n ** SILENCE_EXPONENT.
_SILENCE_COSTS = [
    SILENCE_COST * ((n + 1) ** SILENCE_EXPONENT - n**SILENCE_EXPONENT) for n in range(MOST_SILENT)
]

Voices = Mapping[str, float]  # how much each reviewer counts, the highest first

MOST_NAMED = 5

_OUTCOMES: dict[Outcome, str] = {
    "accepted": "Accepted: the score {score:g} reaches the threshold {threshold:g}",
    "borderline": "Disputed: the score {score:g} is just under the threshold {threshold:g}",
    "outvoted": "Disputed: it is critical and would pass alone, but the silence of others leaves "
    "it at {score:g}, under the threshold {threshold:g}",
    "unlocated": "Disputed: its place is neither in the diff nor in the checkout",
    "below_threshold": "Rejected: the score {score:g} is under the threshold {threshold:g}",
    "style": "Rejected: it is a remark on style, not a bug",
}


def analyzers_of(records: Iterable[ReviewerRecord]) -> frozenset[str]:
    return frozenset(record["name"] for record in records if record.get("kind") == "analyzer")


def _eligible_reviewers(
    records: Sequence[ReviewerRecord], findings: Iterable[Finding]
) -> dict[tuple[str, FindingType], set[str]]:
    """For each file and type, the reviewers who saw the file and whose remit covers the type.

    What a record does not declare is taken from what the reviewer reported. A reviewer may have
    several records, one for each shard; only those that finished count.
    """
    files: dict[str, set[str]] = defaultdict(set)
    types: dict[str, set[FindingType]] = defaultdict(set)
    for finding in findings:
        files[finding["agent"]].add(finding["file"])
        types[finding["agent"]].add(finding["type"])
    unlisted = files.keys() - {record["name"] for record in records}
    analyzers = analyzers_of(records)
    eligible: dict[tuple[str, FindingType], set[str]] = defaultdict(set)
    for record in (*records, *(ReviewerRecord(name=name) for name in unlisted)):
        name = record["name"]
        if name in analyzers or not has_finished(record):
            continue
        for kind in record.get("remit") or _PERSONA_REMITS.get(name) or types[name]:
            for file in record.get("files", files[name]):
                eligible[file, kind].add(name)
    return eligible


class Vote(NamedTuple):
    """One finding's support for its bucket."""

    belief: float
    weight: float
    finding: Finding


class Tally(NamedTuple):
    score: float
    unopposed: float  # the score if nobody had been silent
    votes: Mapping[str, Vote]  # by reviewer, the strongest first
    eligible: Voices  # who could have reported the bug, whether they did or not


def has_fix(finding: Finding) -> bool:
    return bool(finding.get("fix_code", "").strip())


def stated_belief(finding: Finding) -> float:
    return finding["confidence"] * (1.0 if has_fix(finding) else NO_FIX_FACTOR)


class Voters:
    """The reviewers of one run, and their weights."""

    def __init__(self, buckets: Buckets, weights: Mapping[str, float] | None) -> None:
        records = buckets.get("reviewers", [])
        findings = (finding for bucket in buckets["buckets"] for finding in bucket["findings"])
        self.weights = {**DEFAULT_WEIGHTS, **(weights or {})}
        self.analyzers = analyzers_of(records)
        self._eligible: dict[tuple[str, FindingType | None], Voices] = {}
        for place, names in _eligible_reviewers(records, findings).items():
            voices = ((name, _voice(self.weights.get(name, NEUTRAL_WEIGHT))) for name in names)
            self._eligible[place] = dict(sorted(voices, key=lambda pair: (-pair[1], pair[0])))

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
            _count(votes, lead.belief, self._eligible.get((lead.finding["file"], kind), {}))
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
            belief = _weighted_belief(belief, weight, default)
        return Vote(belief, weight, finding)


def _weighted_belief(belief: float, weight: float, default: float) -> float:
    """A slightly low weight costs little, since good reviewers also have findings rejected."""
    if weight > default:
        return float(belief ** (default / weight))
    shortfall = min((default - weight) / (default - LOWEST_WEIGHT), 1.0)
    return belief * (1 - (1 - LEAST_TRUST) * shortfall**DISTRUST_EXPONENT)


def _voice(weight: float) -> float:
    """How much a reviewer's vote or silence counts. It is 1 at the neutral weight."""
    return max((weight - LOWEST_WEIGHT) / (NEUTRAL_WEIGHT - LOWEST_WEIGHT), LEAST_VOICE)


def _count(votes: Mapping[str, Vote], ceiling: float, eligible: Voices) -> Tally:
    """No vote counts for more than `ceiling`, the belief in the type that is being scored.

    Otherwise a weak finding of another type would free strong ones from the silence against them.
    """
    doubt, in_favour = 1.0, 0.0
    for rank, (belief, weight, _) in enumerate(votes.values(), start=1):
        belief = min(belief, ceiling)
        doubt *= 1 - belief / rank
        in_favour += belief * _voice(weight)
    score = unopposed = round(1 - doubt, SCORE_DIGITS)
    silent = (voice for reviewer, voice in eligible.items() if reviewer not in votes)
    if against := sum(map(mul, _SILENCE_COSTS, silent)):
        score = round(unopposed * in_favour / (in_favour + against), SCORE_DIGITS)
    return Tally(score, unopposed, votes, eligible)


def explain(tally: Tally, outcome: Outcome, threshold: float) -> list[str]:
    """Sentences on who reported the bug, who did not, and the outcome."""
    reasons = [_describe(vote) for vote in islice(tally.votes.values(), MOST_NAMED)]
    if len(tally.votes) > 1:
        together = f"together {tally.unopposed:g}"
        reasons.append(f"{len(tally.votes)} reviewers agree, with one vote each: {together}")
    if silent := len(tally.eligible) - sum(name in tally.eligible for name in tally.votes):
        names = _listed((name for name in tally.eligible if name not in tally.votes), silent)
        reasons.append(
            f"{names} looked for such bugs in this file and did not report it, "
            f"which takes {tally.unopposed:g} down to {tally.score:g}"
        )
    reasons.append(conclusion(outcome, tally.score, threshold))
    return [f"{reason}." for reason in reasons]


def conclusion(outcome: Outcome, score: float, threshold: float) -> str:
    return _OUTCOMES[outcome].format(score=score, threshold=threshold)


def explain_low_weights(score: float, threshold: float) -> str:
    return (
        f"Disputed: the weights leave it at {score:g}, under the threshold {threshold:g}, but it "
        "is critical, and weights alone never clear a critical finding."
    )


def _describe(vote: Vote) -> str:
    finding = vote.finding
    text = f"{finding['agent']} reports it as {finding['severity']}"
    text += f" with confidence {finding['confidence']:g}"
    if not has_fix(finding):
        text += f" and no fix (times {NO_FIX_FACTOR})"
    if vote.belief != stated_belief(finding):
        text += f"; at weight {vote.weight:g} that counts as {vote.belief:.2f}"
    return text


def _listed(names: Iterable[str], count: int) -> str:
    *others, last = islice(names, MOST_NAMED)
    if count > MOST_NAMED:
        others, last = [*others, last], f"{count - MOST_NAMED} more"
    return f"{', '.join(others)} and {last}" if others else last
