"""The folder that a review writes its artifacts to. What we did not make there is left alone."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import remove_partials, write_bytes
from bug_hunter.core.locks import locked
from bug_hunter.core.own_files import (
    ARTIFACTS,
    HISTORY_LOCK,
    HISTORY_NAME,
    IGNORE_FILE,
    PROJECT_LINK,
    WEIGHTS_NAME,
    IgnoreList,
    holds_findings,
    looks_ours,
    tracked,
)
from bug_hunter.core.terminal import say

DEFAULT_FOLDER = Path("artifacts")
MANIFEST = Path("prepared/manifest.json")  # with the prompts and replies beside it
_LOCK = ".bug-hunter.lock"
_RAW, _DIFF = ARTIFACTS["raw_findings"], ARTIFACTS["redacted_diff"]
# Raw findings may be an agent's hour of work: they are never cleared, and ours go beside them.
_CLEARED = tuple(name for name in ARTIFACTS.values() if name != _RAW)
_CONCLUSIONS = (ARTIFACTS["verdict"], ARTIFACTS["report"])


def refuse_planted_links(path: Path) -> None:
    """A change could make an output or its folder a link, and so choose where we write."""
    for part in (path, *path.parents):
        if part.is_symlink() and git.ask(part.parent, "ls-files", "--", part.name):
            raise InputError(
                f"{part} is a symbolic link that came with the repository",
                remedy="Remove the link, or name another place, as with --out-dir.",
            )


def places_in(folder: Path) -> Iterator[Path]:
    """The folder, then the subfolders to try if it holds files that are not ours."""
    yield folder
    yield folder / "bug-hunter"
    yield from (folder / f"bug-hunter-{number}" for number in count(2))


def review_folder(folder: Path) -> Path:
    """Where the last review that was sent to `folder` went."""
    name = ARTIFACTS["verdict"]
    inner = [*takewhile(os.path.lexists, places_in(folder))][1:]
    # A review removes the verdicts of the other places, unless they are the project's.
    return next((each for each in inner if _made(each, [name])), folder)


@contextmanager
def stage_output(target: Path) -> Iterator[None]:
    """A new file that a stage writes into an output folder is no part of the next change."""
    is_new = not os.path.lexists(target) and re.fullmatch(r"[\w.-]+", target.name)
    try:
        yield
    finally:
        if is_new and target.is_file():
            keep_from_git(target.parent, target.name)


def keep_from_git(folder: Path, *names: str) -> None:
    """For files that we have made. Outside an output folder, they are the user's to keep."""
    ignored = IgnoreList(folder)
    if ignored.exists or folder.name == DEFAULT_FOLDER.name:
        ignored.add(*names)


def _made(folder: Path, names: Iterable[str]) -> set[str]:
    """Those of a folder's files that are ours. One that was committed has become the project's."""
    found = {name for name in names if looks_ours(folder / name)}
    return found - tracked(folder, found)


class OutputFolder:
    """Hands out artifact paths, none of which is an input of the run or a file of the project's."""

    def __init__(self, path: Path, inputs: Iterable[Path], *, prepares: bool = False) -> None:
        self.path = path  # once it is occupied, where the artifacts do go
        self.written: dict[str, Path] = {}
        self._inputs = {each.resolve() for each in inputs}
        self._prepares = prepares
        self._ours: set[str] = set()

    @property
    def own_files(self) -> set[Path]:
        """What belongs to the review, and so is no part of the change."""
        names = self._ignored.names | ({IGNORE_FILE} if self._ignored.is_wholly_ours else set())
        if _RAW not in names and holds_findings(self.path / _RAW):  # an agent left them for us
            names.add(_RAW)
        return {self.path.resolve() / name for name in names} | self._inputs

    @contextmanager
    def occupied(self) -> Iterator[None]:
        """Hold the folder, cleared first so that a failed run leaves no old verdict to trust."""
        asked = self.path
        refuse_planted_links(asked)
        self._require_writable()
        if taken := self._obstacle(asked):
            self.path = next(each for each in places_in(asked) if not self._obstacle(each))
            say(f"{taken} is not bug-hunter's to replace, so the artifacts go to {self.path}")
        with locked(self.path / _LOCK):
            for other in takewhile(os.path.lexists, places_in(asked)):
                if other != self.path and (other == asked or not _is_no_folder(other)):
                    self._remove_old_results(other)
            self._take_over()
            write_bytes(self.path / PROJECT_LINK, b"")  # until this review names its project
            yield

    def claim(self, key: str) -> Path:
        if key not in self.written:
            usual = self.path / ARTIFACTS[key]
            others = (usual.with_stem(f"{usual.stem}.{number}") for number in count(2))
            path = usual if self._is_free(usual) else next(filter(self._is_free, others))
            self._ignored.add(path.name)
            self.written[key] = path
        return self.written[key]

    def _obstacle(self, folder: Path) -> Path | None:
        """What a review in `folder` would have to write over."""
        if _is_no_folder(folder) and folder != self.path:
            return folder
        prompts = folder / MANIFEST.parent
        if self._prepares and not _is_for_prompts(prompts):
            return prompts
        present = [name for name in (*_CLEARED, PROJECT_LINK) if os.path.lexists(folder / name)]
        ours = _made(folder, present)
        is_lone_diff = _DIFF in ours and ARTIFACTS["shuffled"] not in ours
        if is_lone_diff and _DIFF not in IgnoreList(folder).names:
            ours.remove(_DIFF)  # any diff looks like ours
        others = (folder / name for name in present if name not in ours)
        # Another run may have cleared the folder meanwhile.
        return next((p for p in others if os.path.lexists(p) and not self._is_input(p)), None)

    def _take_over(self) -> None:
        self._remove(self.path / name for name in _CLEARED)
        for name in ARTIFACTS.values():
            remove_partials(self.path / name)
        self._ignored = IgnoreList(self.path)
        numbered = (path.name for path in self.path.glob("raw_findings.[0-9]*.json"))
        known = (_RAW, *numbered, HISTORY_NAME, HISTORY_LOCK, WEIGHTS_NAME)
        # A name that stayed on the list would hide the project's next file of that name.
        self._ours = _made(self.path, {*self._ignored.names, *known})
        self._ignored.replace([*self._ours, _LOCK, PROJECT_LINK])

    def _remove_old_results(self, folder: Path) -> None:
        """Remove an earlier review's verdict and report there, so that nobody takes it as new."""
        self._remove(folder / name for name in _made(folder, _CONCLUSIONS))
        if (ignored := IgnoreList(folder)).exists:
            ignored.replace(_made(folder, ignored.names))

    def _remove(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if not self._is_input(path):
                path.unlink(missing_ok=True)

    def _is_free(self, path: Path) -> bool:
        return not self._is_input(path) and (path.name in self._ours or not os.path.lexists(path))

    def _is_input(self, path: Path) -> bool:
        return path.resolve() in self._inputs

    def _require_writable(self) -> None:
        """A container often mounts the checkout read-only."""
        path = self.path.absolute()
        nearest = next(each for each in (path, *path.parents) if each.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(
                f"cannot write {self.path}: {nearest} is not a folder that you may write to",
                remedy="Name another folder with --out-dir.",
            )


def _is_no_folder(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not path.is_dir())


def _is_for_prompts(folder: Path) -> bool:
    is_empty = not (folder.is_dir() and any(folder.iterdir()))
    return not _is_no_folder(folder) and (is_empty or bool(_made(folder, [MANIFEST.name])))
