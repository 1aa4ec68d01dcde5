"""`reset`: removing what a project has learned, wherever it was written."""

from pathlib import Path

from bug_hunter.core.output_folder import DEFAULT_FOLDER
from bug_hunter.core.own_files import HISTORY_LOCK
from bug_hunter.core.state import state_path
from bug_hunter.feedback import decisions
from bug_hunter.feedback.ownership import PLACES, PROJECT_ID, WEIGHTS_LINK, LearnedFiles, places_of
from bug_hunter.feedback.review_paths import find_review_paths, learned_files_near
from bug_hunter.reviewers.models import open_findings

_STATE = (decisions.ANSWERS_FILE, open_findings.FILE_NAME, PROJECT_ID, WEIGHTS_LINK, PLACES)


def learned_files_of(root: Path) -> list[LearnedFiles]:
    near = [each.folder for each in learned_files_near(find_review_paths(repo=root).folder, root)]
    folders = {each.resolve() for each in (*near, root / DEFAULT_FOLDER, *places_of(root))}
    return [
        each for each in map(LearnedFiles, sorted(folders)) if each.exists and each.serves(root)
    ]


def forget(root: Path) -> list[Path]:
    """Returns the weights that stay, because they were committed or written by hand."""
    learned = learned_files_of(root)
    for each in (each for each in learned if not each.is_committed):
        ours = {each.weights: each.has_our_weights, each.history: each.has_our_history}
        for path in filter(ours.get, ours):
            path.unlink()
        (each.folder / HISTORY_LOCK).unlink(missing_ok=True)
    for name in _STATE:
        (state_path(root) / name).unlink(missing_ok=True)
    return [each.weights for each in learned if each.weights.exists()]
