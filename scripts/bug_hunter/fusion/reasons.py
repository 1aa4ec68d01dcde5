"""Why a bucket scored as it did, in words."""

from collections.abc import Iterable
from itertools import islice

from bug_hunter.core.contracts import Outcome
from bug_hunter.fusion.vote import NO_FIX_FACTOR, Tally, Vote, has_fix, stated_belief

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


def explain(tally: Tally, outcome: Outcome, threshold: float) -> list[str]:
    """Sentences on who spoke, who was silent, and what follows."""
    reasons = [_testimony(vote) for vote in islice(tally.votes.values(), MOST_NAMED)]
    if len(tally.votes) > 1:
        together = f"together {tally.unopposed:g}"
        reasons.append(f"{len(tally.votes)} reviewers agree, with one vote each: {together}")
    if silent := len(tally.watchers) - sum(name in tally.watchers for name in tally.votes):
        names = _listed((name for name in tally.watchers if name not in tally.votes), silent)
        reasons.append(
            f"{names} looked for such bugs in this file and did not report it, "
            f"which takes {tally.unopposed:g} down to {tally.score:g}"
        )
    reasons.append(conclusion(outcome, tally.score, threshold))
    return [f"{reason}." for reason in reasons]


def conclusion(outcome: Outcome, score: float, threshold: float) -> str:
    return _OUTCOMES[outcome].format(score=score, threshold=threshold)


def distrusted(score: float, threshold: float) -> str:
    return (
        f"Disputed: the weights leave it at {score:g}, under the threshold {threshold:g}, but it "
        "is critical, and weights alone never clear a critical finding."
    )


def _testimony(vote: Vote) -> str:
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
