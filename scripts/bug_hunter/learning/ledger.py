"""Finding a review's repository from its artifacts, and its artifacts from the repository."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bug_hunter.core import git
from bug_hunter.core.contracts import Verdict, VerdictItem
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes, write_bytes
from bug_hunter.core.output_folder import ARTIFACTS
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.fusion.learning import DEFAULT_HISTORY_PATH
from bug_hunter.fusion.loading import load_verdict
from bug_hunter.fusion.weights import WEIGHTS_NAME, learned_weights_path

if TYPE_CHECKING:
    from bug_hunter.core.change import Change

DEFAULT_FOLDER = DEFAULT_HISTORY_PATH.parent
_PROJECT_LINK = ".project"  # among the artifacts
_REVIEW_LINK, _WEIGHTS_LINK = "last-review", "weights"  # in the state folder


class Ledger(NamedTuple):
    """Where decisions are written down."""

    folder: Path  # of the review's artifacts
    root: Path | None  # the repository whose memory holds the world lines
    history: Path
    weights: Path

    @property
    def verdict_path(self) -> Path:
        return self.folder / ARTIFACTS["verdict"]

    def verdict(self) -> Verdict:
        if not self.verdict_path.exists():
            raise InputError(
                f"there is no review in {self.folder}",
                remedy="Run `bug-hunter review`, or name its folder with --out-dir.",
            )
        return load_verdict(self.verdict_path)


def ledger_at(folder: Path, root: Path | None) -> Ledger:
    """Decisions go to the weights that a review in this folder would use.

    Weights elsewhere that came with a repository's files are read, and never written.
    """
    weights = _learned(folder, root)
    if weights is None or (weights.parent != folder and _is_planted(weights)):
        weights = folder / WEIGHTS_NAME
    return Ledger(folder, root, weights.with_name(DEFAULT_HISTORY_PATH.name), weights)


def find_ledger(folder: Path | None = None, repo: Path | None = None) -> Ledger:
    """The last review, seen from its repository or from where it was started."""
    here = git.checkout_at(repo or Path.cwd())
    if folder is None:
        known = [DEFAULT_FOLDER] if repo is None else []
        known += filter(None, [_follow(state_path(here) / _REVIEW_LINK)])
        verdicts = [path for each in known if (path := each / ARTIFACTS["verdict"]).is_file()]
        newest = max(verdicts, key=lambda path: path.stat().st_mtime, default=None)
        folder = newest.parent if newest else DEFAULT_FOLDER
    root = here if repo else _project_of(folder) or git.top_level(here)
    return ledger_at(folder, root)


def weights_of(folder: Path, change: "Change") -> Path | None:
    """The weights that a repository has learned, whichever folder its review writes to."""
    return _learned(folder, change.root) if change.root else None


def link_review(folder: Path, root: Path) -> None:
    _link(folder / _PROJECT_LINK, root)
    _link(state_dir(root) / _REVIEW_LINK, folder)


def link_weights(weights: Path, root: Path) -> None:
    if weights.name == WEIGHTS_NAME:  # under another name, they are an experiment
        _link(state_dir(root) / _WEIGHTS_LINK, weights)


def item_named(verdict: Verdict, name: str) -> VerdictItem:
    """The item that a person means by BUG-003, bug-3, 3 or a fingerprint."""
    items = verdict["accepted"] + verdict["rejected"]
    typed = name.strip().lower()
    for item in items:
        if typed == item["fingerprint"] or _number(typed) == _number(item["bucket_id"].lower()):
            return item
    ids = sorted((item["bucket_id"] for item in items), key=lambda each: (len(each), each))
    span = " to ".join(dict.fromkeys(ids[:1] + ids[-1:]))
    raise InputError(f"the last review has no {name}", remedy=f"It has {span or 'no finding'}.")


def _number(bucket_id: str) -> str:
    return bucket_id.removeprefix("bug-").lstrip("0")


def _learned(folder: Path, root: Path | None) -> Path | None:
    return learned_weights_path(folder) or (root and _follow(state_path(root) / _WEIGHTS_LINK))


def _project_of(folder: Path) -> Path | None:
    """A link that came with a repository's files could point at any other."""
    link = folder / _PROJECT_LINK
    return None if link.exists() and _is_planted(link) else _follow(link)


def _is_planted(path: Path) -> bool:
    tracked = path.parent if path.parent.is_symlink() else path
    return git.ask(tracked.parent, "ls-files", "--", tracked.name) is not None


def _link(link: Path, target: Path) -> None:
    write_bytes(link, os.fsencode(target.resolve()))


def _follow(link: Path) -> Path | None:
    target = Path(os.fsdecode(read_bytes(link))) if link.is_file() else None
    return target if target and target.is_absolute() and target.exists() else None
