"""The vote of a review, with the weights that apply to it: named, learned or pooled."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from bug_hunter.core.contracts import Buckets, Verdict
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes
from bug_hunter.core.terminal import say
from bug_hunter.feedback.ownership import project_at
from bug_hunter.feedback.review_paths import learnings_near
from bug_hunter.findings.gate import set_gate
from bug_hunter.findings.trusted_weights import trusted_weights
from bug_hunter.findings.verdict import THRESHOLD, decide

if TYPE_CHECKING:
    from bug_hunter.change import Change


def vote(
    buckets: Buckets,
    folder: Path | None,
    *,
    threshold: float = THRESHOLD,
    gate: str = "none",
    weights: Path | None = None,
    change: "Change | None" = None,
    project: Path | None = None,
    distrust: bool = False,
) -> Verdict:
    """`folder` holds the run's artifacts. Without one, the default weights apply.

    `project` is the repository whose memory takes part.
    """
    root = None if change else project
    chosen = weights_for(weights, folder, change, distrust=distrust, root=root) if folder else {}
    verdict = decide(buckets, threshold, chosen)
    set_gate(verdict, gate)
    if project is None or folder is None or weights:
        return verdict
    from bug_hunter.feedback.pooled_weights import with_pooled_precision  # it loads the memory

    return with_pooled_precision(verdict, buckets, project, folder)


def weights_for(
    named: Path | None,
    folder: Path,
    change: "Change | None" = None,
    *,
    distrust: bool = False,
    root: Path | None = None,
) -> dict[str, float]:
    """`folder` holds the run's artifacts. Weights written by hand win over learned ones."""
    if named:
        return trusted_weights(named, change, distrust=distrust, is_named=True)
    root = root or project_at((change and change.root) or Path.cwd())
    near = learnings_near(folder, root)
    found = [each for each in near if each.weights.is_file() and each.serves(root)]
    weights: dict[str, float] = {}
    if learned := next((each for each in found if each.has_our_weights), None):
        weights |= trusted_weights(learned.weights, change, distrust=distrust)
    if given := next((each for each in found if not each.has_our_weights), None):
        try:
            weights |= trusted_weights(given.weights, change, distrust=distrust)
        except InputError as error:
            if re.search(rb'"(suggested_weights|personas)"', read_bytes(given.weights)):
                raise  # otherwise it may be any file of the project's
            say(f"{given.weights} is not used as weights: {error}")
    return weights
