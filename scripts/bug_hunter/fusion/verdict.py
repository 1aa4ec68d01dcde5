"""From scores to outcomes."""

from collections.abc import Mapping

from bug_hunter.core.contracts import (
    SEVERITIES,
    Bucket,
    Buckets,
    Outcome,
    Verdict,
    VerdictItem,
    context_of,
    ranked,
)
from bug_hunter.fusion.fingerprints import fingerprints
from bug_hunter.fusion.vote import Electorate

THRESHOLD = 0.60
BORDERLINE_MARGIN = 0.10
DISPUTED: tuple[Outcome, ...] = ("borderline", "outvoted", "unlocated")


def decide(buckets: Buckets, threshold: float, weights: Mapping[str, float] | None) -> Verdict:
    electorate = Electorate(buckets, weights)
    named = zip(buckets["buckets"], fingerprints(buckets["buckets"]), strict=True)
    items = ranked(_item(bucket, name, electorate, threshold) for bucket, name in named)
    return {
        **context_of(buckets),
        "threshold": threshold,
        "weights": electorate.weights,
        "accepted": [item for item in items if item["outcome"] == "accepted"],
        "rejected": [item for item in items if item["outcome"] != "accepted"],
    }


def _item(bucket: Bucket, name: str, electorate: Electorate, threshold: float) -> VerdictItem:
    tally = electorate.tally(bucket["findings"])
    outcome: Outcome = "accepted" if tally.score >= threshold else "below_threshold"
    return {
        **bucket,
        "score": tally.score,
        "consensus_strength": round(tally.score * 10, 2),
        "severity": min((f["severity"] for f in bucket["findings"]), key=SEVERITIES.index),
        "outcome": outcome,
        "disputed": outcome in DISPUTED,
        "fingerprint": name,
        "score_reasons": [],
        "rank_reasons": [],
    }
