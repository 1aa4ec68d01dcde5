"""The reviewed project as proofs need it: its two sides, and copies to write and run tests in."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from bug_hunter.agents import Snapshot
from bug_hunter.agents.workspace import listed_files
from bug_hunter.change.model import Change
from bug_hunter.core import git
from bug_hunter.core.patches import Files
from bug_hunter.graph import Graph
from bug_hunter.graph.graph import walk
from bug_hunter.graph.model import file_of
from bug_hunter.languages import language_of
from bug_hunter.languages.test_code import holds_tests, is_test
from bug_hunter.proofs.outcomes import digest_of
from bug_hunter.redaction import real_path
from bug_hunter.redaction.paths import read_inside
from bug_hunter.reviewers.tests.undoing import contents_after, edits_of
from bug_hunter.testing.checkout import UncommittedCopies
from bug_hunter.testing.environment import SharedDependencies
from bug_hunter.testing.sandbox import Sandbox
from bug_hunter.testing.split import Splitter
from bug_hunter.testing.suites import Suites

Stamps = dict[str, tuple[int, int]]


class Project:
    """`head` and `base` hold the changed files. All others are the checkout's."""

    def __init__(
        self, change: Change, graph: Graph, sandbox: Sandbox, suites: Suites, timeout: float
    ) -> None:
        self.change, self.graph, self.root = change, graph, graph.root
        self.sandbox, self.suites, self.timeout = sandbox, suites, timeout
        self.shared = SharedDependencies(self.root)
        self.digest = digest_of(change)
        self.edits = edits_of(change)
        self.head = contents_after(self.edits, undone=())
        self.base = contents_after(self.edits, undone=self.edits)
        self.files = listed_files(self.root)
        self.splitter = Splitter(self.files)
        self._copies = UncommittedCopies(self.shared, staged=change.staged, with_private=False)
        self._lock = threading.Lock()
        self._masked: Files | None = None

    def read(self, path: str) -> bytes | None:
        """A file as the change leaves it."""
        if path in self.head:
            return self.head[path]
        if self.change.staged:
            return git.read_blobs(self.root, [f":{path}"]).get(f":{path}")
        return read_inside(self.root, path)

    def read_base(self, path: str) -> bytes | None:
        return self.base[path] if path in self.base else self.read(path)

    def nearest_tests(self) -> list[str]:
        """The test files of the change, those named after its files, and those that use them."""
        code = [path for path in self.head if not is_test(path)]
        stems = {PurePosixPath(path).stem.lower() for path in code}
        tests = [path for path in self.files if is_test(path) and language_of(path)]
        named = [
            p
            for p in tests
            if stems & set(re.split(r"^test_|_test\b|\.", PurePosixPath(p).name.lower()))
        ]
        starts = [node.id for path in code for node in self.graph.nodes_in(path)]
        using = filter(is_test, map(file_of, walk(starts, self.graph.callers)))
        own = [p for p in self.head if p in tests or self.holds_tests(p)]  # inline tests too
        # A sample is run by a test in a folder above it.
        samples = (p for p in self.head if is_test(p) and not self.holds_tests(p))
        above = {folder for path in samples for folder in PurePosixPath(path).parents[1:]}
        running = [p for p in tests if PurePosixPath(p).parent in above]
        running.sort(key=lambda path: -path.count("/"))
        near = dict.fromkeys([*own, *named, *using, *running])
        return list(filter(self.holds_tests, near)) or list(near)

    def holds_tests(self, path: str) -> bool:
        return holds_tests(read_inside(self.root, path) or b"")

    @contextmanager
    def copy(self) -> Iterator[Path]:
        with self._copies.make(self.head) as folder:
            yield folder

    @contextmanager
    def workspace(self, visible: Snapshot) -> Iterator["Workspace"]:
        """A copy for a model, which shows no more than the reviewers' snapshot does."""
        with self._lock:
            if self._masked is None:
                self._masked = dict(self._differences(visible))
        with self._copies.make({**self.head, **self._masked}) as folder:
            yield Workspace(folder, self._masked, self)

    def _differences(self, visible: Snapshot) -> Iterator[tuple[str, bytes | None]]:
        for path in {*self.files, *self.head}:
            if (text := visible.text(path)) is None:
                real = self.root / real_path(self.root, path)
                if not (real.name == ".gitignore" or real.is_symlink() or real.is_dir()):
                    # A build may embed a binary file, and so need it to exist.
                    yield path, None if visible.raw(path) is None else b""
            elif text != (visible.raw(path) or b"").decode(errors="replace"):
                yield path, text.encode()


class Workspace:
    """Where a model writes. Only its edits are taken from there, and nothing that it built."""

    def __init__(self, folder: Path, masked: Files, project: Project) -> None:
        self.folder, self._masked, self._project = folder, masked, project
        self._stamps = stamps_in(folder)

    def original(self, path: str) -> bytes | None:
        """None for the empty stand-in of a binary file too, since no edit of it can be merged."""
        if path not in self._stamps or self._masked.get(path) == b"":
            return None
        return self._masked[path] if path in self._masked else self._project.read(path)

    def edits(self) -> dict[str, bytes | None]:
        touched = changed_since(self._stamps, self.folder)
        now = {path: read_inside(self.folder, path) for path in touched}
        return {p: text for p, text in now.items() if text != self._masked.get(p, self.original(p))}


def stamps_in(folder: Path) -> Stamps:
    """The size and time of each file that git would not ignore."""
    stamps = {}
    for path in listed_files(folder):
        with suppress(OSError):
            status = (folder / path).lstat()
            stamps[path] = status.st_size, status.st_mtime_ns
    return stamps


def changed_since(stamps: Stamps, folder: Path) -> list[str]:
    return sorted({path for path, _ in stamps.items() ^ stamps_in(folder).items()})
