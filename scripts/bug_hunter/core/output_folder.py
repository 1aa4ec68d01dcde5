"""The folder that a review writes its artifacts to."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import make_self_ignoring, remove_partials, write_text
from bug_hunter.core.locks import locked

ARTIFACTS = {
    "redacted_diff": "redacted.diff",
    "shuffled": "shuffled_passes.json",
    "raw_findings": "raw_findings.json",
    "validated_findings": "raw_findings.validated.json",
    "buckets": "buckets.json",
    "debate": "debate_candidates.json",
    "voted": "verdict.voted.json",
    "curved": "verdict.curvature.json",
    "verdict": "verdict.json",
    "debated": "verdict.debated.json",
    "report": "bug_hunter_report.md",
}
MANIFEST = Path("prepared/manifest.json")  # with the prompts and replies beside it
_LOCK = ".review.lock"
_LEARNED = (
    ".project",
    "review_history.json",
    ".review_history.json.lock",
    "weight_suggestion.json",
)
_OWN_NAMES = (".gitignore", _LOCK, *_LEARNED, *ARTIFACTS.values())


def refuse_planted_links(path: Path) -> None:
    """A change could make an output or its folder a link, and so choose where we write."""
    for part in (path, *path.parents):
        if part.is_symlink() and git.ask(part.parent, "ls-files", "--", part.name):
            raise InputError(
                f"{part} is a symbolic link that came with the repository",
                remedy="Remove the link, or name another place, as with --out-dir.",
            )


class OutputFolder:
    """Hands out artifact paths, none of which is one of the run's inputs."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        self.path = path
        self.written: dict[str, Path] = {}
        self._inputs = {each.resolve() for each in inputs}

    @property
    def own_files(self) -> set[Path]:
        """What belongs to the review, and so is no part of the change."""
        return {self.path.resolve() / name for name in _OWN_NAMES} | self._inputs

    @contextmanager
    def occupied(self) -> Iterator[None]:
        """Hold the folder, emptied first so that a failed run leaves no old verdict to trust."""
        refuse_planted_links(self.path)
        self._require_writable()
        self._ignore_in_git()
        with locked(self.path / _LOCK):
            for key, name in ARTIFACTS.items():
                # Raw findings may be an agent's hour of work, and are read only when named.
                if key != "raw_findings" and not self._is_input(self.path / name):
                    (self.path / name).unlink(missing_ok=True)
                remove_partials(self.path / name)
            yield

    def claim(self, key: str) -> Path:
        usual = self.path / ARTIFACTS[key]
        others = (usual.with_stem(f"{usual.stem}.{number}") for number in count(2))
        path = next(p for p in others if not self._is_input(p)) if self._is_input(usual) else usual
        self.written[key] = path
        return path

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

    def _ignore_in_git(self) -> None:
        marker = self.path / ".gitignore"
        if marker.exists():
            return
        in_use = self.path.is_dir() and any(self.path.iterdir())
        if not (in_use and ((self.path / ".git").exists() or git.ask(self.path, "ls-files"))):
            make_self_ignoring(self.path)
        else:  # the project keeps files of its own here, and git must go on seeing new ones
            write_text(marker, "".join(f"/{name}\n" for name in _OWN_NAMES))
