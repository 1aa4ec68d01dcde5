"""The vote of a review, with the weights that apply to it: named, learned or pooled."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from bug_hunter.core import git
from bug_hunter.core.contracts import Buckets, Verdict
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import decode, read_bytes
from bug_hunter.core.terminal import say
from bug_hunter.feedback.ownership import project_at
from bug_hunter.feedback.review_paths import learned_files_near
from bug_hunter.findings.gate import set_gate
from bug_hunter.findings.verdict import THRESHOLD, decide
from bug_hunter.findings.weights import load_weights, parse_weights

if TYPE_CHECKING:
    from bug_hunter.change.model import Change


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
        return _trusted_weights(named, change, distrust=distrust, is_named=True)
    root = root or project_at((change and change.root) or Path.cwd())
    near = learned_files_near(folder, root)
    found = [each for each in near if each.weights.is_file() and each.serves(root)]
    weights: dict[str, float] = {}
    if learned := next((each for each in found if each.has_our_weights), None):
        weights |= _trusted_weights(learned.weights, change, distrust=distrust)
    if given := next((each for each in found if not each.has_our_weights), None):
        try:
            weights |= _trusted_weights(given.weights, change, distrust=distrust)
        except InputError as error:
            if re.search(rb'"(suggested_weights|personas)"', read_bytes(given.weights)):
                raise  # otherwise it may be any file of the project's
            say(f"{given.weights} is not used as weights: {error}")
    return weights


def _trusted_weights(
    path: Path, change: "Change | None", *, distrust: bool, is_named: bool = False
) -> dict[str, float]:
    """In CI mode, a change cannot bring weights that silence its own reviewers."""
    if not distrust:
        return load_weights(path)
    if change and change.root:
        if not _is_touched(path, change, change.root):
            return load_weights(path)
        relative = path.parent.resolve() / path.name
        inside = relative.is_relative_to(change.root) and path.parent.absolute() == relative.parent
        before = (
            change.trusted_file(relative.relative_to(change.root).as_posix()) if inside else None
        )
        say(f"{path} is part of the change, so the base's weights are used")
        return parse_weights(decode(before, str(path)), str(path)) if before else {}
    if not is_named and git.ask(path.parent, "ls-files", "--", path.name):
        say(f"{path} may be part of the change, so it is used only if named with --weights")
        return {}
    return load_weights(path)


def _is_touched(path: Path, change: "Change", root: Path) -> bool:
    """Whether the change touches the file, or a link on the way to it."""
    touched = {str(root / file.path).casefold() for file in change.files}
    steps = {step.parent.resolve() / step.name for step in (path, *path.parents)} | {path.resolve()}
    return any(str(step).casefold() in touched for step in steps)
