"""Finding a review's repository from its artifacts, and its artifacts from the repository."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import git
from bug_hunter.core.contracts import Verdict, VerdictItem, all_items
from bug_hunter.core.errors import InputError
from bug_hunter.core.output_folder import DEFAULT_FOLDER, review_folder
from bug_hunter.core.own_files import ARTIFACTS, PROJECT_LINK, tracked
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.feedback.ownership import (
    WEIGHTS_LINK,
    LearnedFiles,
    is_same_project,
    project_at,
    read_link,
    write_link,
)
from bug_hunter.findings.loading import load_verdict

_REVIEW_LINK = "last-review"  # in the state folder
_NO_PROJECT = "without-project"  # among the artifacts, where the usual place is taken


class ReviewPaths(NamedTuple):
    """Where a review's artifacts are, and where decisions on it are written."""

    folder: Path  # of the review's artifacts
    root: Path | None  # the repository whose memory holds the world lines
    history: Path
    weights: Path

    @property
    def verdict_path(self) -> Path:
        return self.folder / ARTIFACTS["verdict"]

    @property
    def has_verdict(self) -> bool:
        return self.verdict_path.exists() and _may_be_of(self.folder, self.root)

    def verdict(self) -> Verdict:
        if not self.has_verdict:
            whose = f" of {self.root}" if self.verdict_path.exists() else ""
            raise InputError(
                f"there is no review{whose} in {self.folder}",
                remedy="Run `bug-hunter review`, or name its folder with --out-dir.",
            )
        return load_verdict(self.verdict_path)


def learned_files_near(folder: Path, root: Path | None) -> Iterator[LearnedFiles]:
    """The folders that may hold the history and weights for a review, in order of preference."""
    last = root and read_link(state_path(root) / WEIGHTS_LINK)
    places = (folder, DEFAULT_FOLDER, last and last.parent, _spare(folder, root))
    return map(LearnedFiles, dict.fromkeys(filter(None, places)))


def review_paths_at(folder: Path, root: Path | None) -> ReviewPaths:
    """Decisions go to the weights that a review in this folder would use.

    Weights elsewhere that came with a repository's files are read, and never written.
    """
    for each in learned_files_near(folder, root):
        is_open = each.exists and each.takes_decisions_of(root)
        if is_open and (each.folder == folder or not each.is_committed):
            return ReviewPaths(folder, root, each.history, each.weights)
    new = learned_files_in(folder, root)
    return ReviewPaths(folder, root, new.history, new.weights)


def learned_files_in(folder: Path, root: Path | None) -> LearnedFiles:
    """The folder itself, or a spare one if its files belong to another project or program."""
    usual = LearnedFiles(folder)
    return usual if usual.takes_decisions_of(root) else LearnedFiles(_spare(folder, root))


def _spare(folder: Path, root: Path | None) -> Path:
    return state_path(root) if root else folder / _NO_PROJECT


def find_review_paths(folder: Path | None = None, repo: Path | None = None) -> ReviewPaths:
    """The last review, seen from its repository or from where it was started."""
    here = git.checkout_at(repo or Path.cwd())
    if folder is None:
        known = [review_folder(DEFAULT_FOLDER)] if repo is None else []
        last = read_link(state_path(here) / _REVIEW_LINK)
        known += [last] if last and _may_be_of(last, here) else []
        verdicts = [path for each in known if (path := each / ARTIFACTS["verdict"]).is_file()]
        newest = max(verdicts, key=lambda path: path.stat().st_mtime, default=None)
        folder = newest.parent if newest else DEFAULT_FOLDER
    else:
        folder = review_folder(folder)
    root = here if repo else project_of(folder) or project_at(here)
    return review_paths_at(folder, root)


def link_review(folder: Path, root: Path) -> None:
    write_link(folder / PROJECT_LINK, root)
    write_link(state_dir(root) / _REVIEW_LINK, folder)


def item_named(verdict: Verdict, name: str) -> VerdictItem:
    """The item that a person means by BUG-003, bug-3, 3 or a fingerprint."""
    items = all_items(verdict)
    typed = name.strip().lower()
    for item in items:
        if typed == item["fingerprint"] or _number(typed) == _number(item["bucket_id"].lower()):
            return item
    ids = sorted((item["bucket_id"] for item in items), key=lambda each: (len(each), each))
    span = " to ".join(dict.fromkeys(ids[:1] + ids[-1:]))
    raise InputError(f"the last review has no {name}", remedy=f"It has {span or 'no finding'}.")


def _number(bucket_id: str) -> str:
    return bucket_id.removeprefix("bug-").lstrip("0")


def project_of(folder: Path) -> Path | None:
    """The project last reviewed there. A committed link is ignored: it could point anywhere."""
    target = read_link(folder / PROJECT_LINK)
    holder, name = (folder.parent, folder.name) if folder.is_symlink() else (folder, PROJECT_LINK)
    return None if target and tracked(holder, [name]) else target


def _may_be_of(folder: Path, root: Path | None) -> bool:
    """Another project's review may have replaced this one's."""
    reviewed = project_of(folder)
    return root is None or reviewed is None or is_same_project(reviewed, root)
