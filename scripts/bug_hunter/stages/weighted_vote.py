"""Accept or reject each bucket."""

from collections.abc import Mapping

from bug_hunter.core.contracts import Buckets, Verdict
from bug_hunter.findings.verdict import THRESHOLD, decide


def weighted_vote(
    buckets: Buckets, *, threshold: float = THRESHOLD, weights: Mapping[str, float] | None = None
) -> Verdict:
    return decide(buckets, threshold, weights)
