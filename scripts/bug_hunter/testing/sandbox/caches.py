"""Build caches that the runs of one sandbox share, apart from the user's own."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Loan(NamedTuple):
    folders: list[Path]
    variables: dict[str, str]


@dataclass
class _CargoTarget:
    folder: Path
    tree: Path | None = None  # what was last built in it
    used_ns: int = 0


class BuildCaches:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._idle: list[_CargoTarget] = []
        self._made = 0
        (folder / "go").mkdir(exist_ok=True)

    @contextmanager
    def lent(self, cwd: Path, writable: Sequence[Path], home: Path | None = None) -> Iterator[Loan]:
        """The caches for one run. `home` is its scratch home folder, if it has one."""
        go = self._folder / "go"
        variables = {"GOCACHE": str(go)}
        tree = next((path for path in writable if cwd.is_relative_to(path)), None)
        places = [p for p in (cwd, *cwd.parents) if tree and p.is_relative_to(tree)]
        crates = [place for place in places if (place / "Cargo.toml").is_file()]
        if not (tree and crates):
            yield Loan([go], variables)
            return
        with (
            self._cargo_target(tree) as target,
            _linked(crates[-1] / "target", target),  # where scripts look for what was built
            _linked(target / "home", home / ".cargo") if home else nullcontext(),
        ):
            variables["CARGO_TARGET_DIR"] = str(target)
            if home:  # at a new path in each run, crates would be built anew
                variables["CARGO_HOME"] = str(target / "home")
            yield Loan([go, target], variables)

    @contextmanager
    def _cargo_target(self, tree: Path) -> Iterator[Path]:
        """One run has it at a time, or it could start the program that another has just built."""
        with self._lock:
            self._idle.sort(key=lambda each: each.tree == tree)
            self._made += 1
            new = _CargoTarget(self._folder / f"cargo-{self._made}")
            target = self._idle.pop() if self._idle else new
        target.folder.mkdir(exist_ok=True)
        _touch(tree, changed_after_ns=target.used_ns if target.tree == tree else 0)
        target.tree, target.used_ns = tree, time.time_ns()
        try:
            yield target.folder
        finally:
            with self._lock:
                self._idle.append(target)


def _touch(tree: Path, changed_after_ns: int) -> None:
    """Cargo goes by relative paths and times, and would reuse another copy's build."""
    for folder, _, names in os.walk(tree):
        for path in (Path(folder, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink() and path.stat().st_ctime_ns > changed_after_ns:
                    os.utime(path)


@contextmanager
def _linked(link: Path, folder: Path) -> Iterator[None]:
    with suppress(OSError):
        link.symlink_to(folder)
    try:
        yield
    finally:
        with suppress(OSError):
            if link.readlink() == folder:
                link.unlink()
