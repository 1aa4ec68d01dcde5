"""Which project a folder's history and weights belong to, since projects may share a folder.

The history and the weights carry their project's id, which is kept in its state folder.
"""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from bug_hunter.core import git
from bug_hunter.core.artifacts import parse_json
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes, read_text, write_bytes, write_text
from bug_hunter.core.own_files import HISTORY_NAME, PROJECT_LINK, WEIGHTS_NAME, looks_ours, tracked
from bug_hunter.core.state import STATE_FOLDER, state_dir, state_path
from bug_hunter.feedback.history import OWNER_FIELD, Owner

# In the state folder.
PROJECT_ID, WEIGHTS_LINK, PLACES = "project-id", "weights", "learned-in"


class LearnedFiles:
    """The files in a folder that are named like a history and its weights."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.history, self.weights = folder / HISTORY_NAME, folder / WEIGHTS_NAME

    @property
    def exists(self) -> bool:
        return os.path.lexists(self.history) or os.path.lexists(self.weights)

    @property
    def has_our_history(self) -> bool:
        return self.history.is_file() and (self._history is None or "persona" in self._history)

    @property
    def has_our_weights(self) -> bool:
        """False for weights written by hand, and for another file of that name."""
        if self._weights is None:
            return self.has_our_history
        is_saved_by_us = self.has_our_history or looks_ours(self.weights)
        return "suggested_weights" in self._weights and is_saved_by_us

    @property
    def is_committed(self) -> bool:
        if self.folder.is_symlink():
            return bool(tracked(self.folder.parent, [self.folder.name]))
        return bool(tracked(self.folder, [HISTORY_NAME, WEIGHTS_NAME]))

    def takes_decisions_of(self, root: Path | None) -> bool:
        return (
            (self.has_our_history or not os.path.lexists(self.history))
            and (self.has_our_weights or not os.path.lexists(self.weights))
            and self.serves(root)
        )

    def serves(self, root: Path | None) -> bool:
        """Whether this project may use them. None stands for findings without a project."""
        if not self.exists:
            return True
        owner = (self._weights or {}).get(OWNER_FIELD) or (self._history or {}).get(OWNER_FIELD)
        if not isinstance(owner, dict):
            return root is None or self._unmarked_serves(root)
        if root is None:
            return False
        # A fresh clone has no id, but may have been given its own artifacts again.
        return owner.get("project") == _id_of(root) or (
            is_same_project(self._host, root) and (owner.get("inside") or self.is_committed)
        )

    def _unmarked_serves(self, root: Path) -> bool:
        """For files without a project id: from release 0.1, from Bug Hunter, or written by hand."""
        if is_same_project(self._host, root) or self._is_linked_from(root):
            return True
        if self._host and (self.is_committed or self._is_linked_from(self._host)):
            return False
        rows = (self._history or {}).get("decisions")
        is_from_reviews = isinstance(rows, list) and any(
            isinstance(row, dict) and "fingerprint" in row for row in rows
        )
        return not (is_from_reviews and (self.folder / PROJECT_LINK).exists())

    def _is_linked_from(self, root: Path) -> bool:
        return read_link(state_path(root) / WEIGHTS_LINK) == self.weights.resolve()

    @cached_property
    def _host(self) -> Path | None:
        return git.top_level(self.folder)

    @cached_property
    def _history(self) -> dict[str, Any] | None:
        return _fields(self.history)

    @cached_property
    def _weights(self) -> dict[str, Any] | None:
        return _fields(self.weights)


def _fields(path: Path) -> dict[str, Any] | None:
    """None for a damaged JSON object, and no fields for any other kind of file."""
    if not path.is_file():
        return {}
    try:
        data = parse_json(read_text(path), str(path))
    except InputError:
        return None if read_bytes(path).lstrip(b"\0 \r\n")[:1] in (b"", b"{") else {}
    return data if isinstance(data, dict) else {}


def mark_as_owned_by(weights: Path, root: Path | None) -> Owner | None:
    """Note where a project is about to write weights, and return the mark that they must carry."""
    if root is None or weights.name != WEIGHTS_NAME:  # under another name, they are an experiment
        return None
    with suppress(InputError):  # a checkout may be read-only
        state, folder = state_dir(root), weights.parent.resolve()
        if not _id_of(root):
            write_text(state / PROJECT_ID, os.urandom(8).hex())
        if folder not in (places := places_of(root)):
            write_bytes(state / PLACES, b"\0".join(map(os.fsencode, [*places, folder])))
        write_link(state / WEIGHTS_LINK, weights)
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        return Owner(project=_id_of(root), inside=is_same_project(git.top_level(nearest), root))
    return None


def places_of(root: Path) -> list[Path]:
    """Every folder that a project has learned in."""
    path = state_path(root) / PLACES
    listed = read_bytes(path).split(b"\0") if path.is_file() else []
    return [Path(os.fsdecode(each)) for each in listed]


def _id_of(root: Path) -> str:
    path = state_path(root) / PROJECT_ID
    return read_text(path) if path.is_file() else ""


def project_at(folder: Path) -> Path | None:
    """The repository that holds a folder. A plain folder is a project once it has a memory."""
    return git.top_level(folder) or (folder.resolve() if (folder / STATE_FOLDER).is_dir() else None)


def is_same_project(one: Path | None, other: Path) -> bool:
    """The worktrees of a repository are one project."""
    return one is not None and (one == other or state_path(one) == state_path(other))


def write_link(path: Path, target: Path) -> None:
    write_bytes(path, os.fsencode(target.resolve()))


def read_link(path: Path) -> Path | None:
    target = Path(os.fsdecode(read_bytes(path))) if path.is_file() else None
    return target if target and target.is_absolute() and target.exists() else None
