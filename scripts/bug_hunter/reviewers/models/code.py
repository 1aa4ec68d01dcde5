"""The project as a model may see it: after the change, redacted, without ignored files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from bug_hunter.agents import Snapshot, snapshot
from bug_hunter.agents.snapshots import Overlay
from bug_hunter.agents.workspace import listed_files
from bug_hunter.change.model import Change
from bug_hunter.findings.paths import PathResolver
from bug_hunter.graph import Graph, Node, load_graph
from bug_hunter.graph.records import facts_of, record_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.redaction import redact_text

Lines = dict[int, str]


@contextmanager
def open_code(change: Change, root: Path | None) -> Iterator["Code"]:
    """Without `root`, nothing is known but the diff."""
    listed = set(listed_files(root)) if root else set()
    with snapshot(root, overlay := _overlay(change, listed)) as files:
        yield Code(change, root, files, overlay, listed)


def _overlay(change: Change, listed: set[str]) -> Overlay:
    """The checkout may hold the old side of a diff, or edits that are not staged.

    A diff file can name any path, and must not thereby fetch an ignored file.
    """

    def is_private(path: str) -> bool:
        return path not in listed and change.read_checkout(path) is not None

    moved = {file.old_path: None for file in change.files if file.status == "renamed"}
    return moved | {
        file.path: None if is_private(file.path) or is_private(file.old_path) else file.new_text
        for file in change.files
    }


class Code:
    def __init__(
        self, change: Change, root: Path | None, files: Snapshot, overlay: Overlay, listed: set[str]
    ) -> None:
        self.change, self.root, self.files, self._overlay = change, root, files, overlay
        self.listed = listed  # the checkout's files that git does not ignore
        self._lines: dict[str, Lines] = {}

    def lines(self, path: str) -> Lines:
        """Empty for a file that does not exist, or that a model must not see."""
        if path not in self._lines:
            if file := self.change.by_path.get(path):
                known = file.shown if self._overlay[path] is None else file.known_lines
                self._lines[path] = redacted_lines(known, path)
            else:
                text = self.files.text(path) or ""
                self._lines[path] = dict(enumerate(_split(text), 1)) if text else {}
        return self._lines[path]

    def is_product(self, path: str) -> bool:
        """Whether a changed file is code, and no test."""
        return self.change.by_path[path].is_source and not is_test(path)

    def resolve(self, written: str) -> str:
        """A model with tools may name a file by its place in the snapshot."""
        return self._resolver.resolve(written)

    @cached_property
    def _resolver(self) -> PathResolver:
        return PathResolver(self.root or Path.cwd(), self.change.by_path)

    @cached_property
    def graph(self) -> Graph | None:
        return load_graph(self.root) if self.root else None

    def nodes_in(self, path: str) -> list[Node]:
        """The nodes of a file as the change leaves it, whatever the checkout holds."""
        if self.graph is None:
            return []
        if self.is_mapped(path):
            return self.graph.nodes_in(path)
        record = record_of(facts_of(path, self._overlay[path] or b""), "")
        return Graph(self.graph.root, {path: record}).nodes_in(path)

    def is_mapped(self, path: str) -> bool:
        """Whether the graph's line numbers, which are the checkout's, hold for this file."""
        return path not in self._unlike_checkout

    @cached_property
    def _unlike_checkout(self) -> set[str]:
        read = self.change.read_checkout
        return {path for path, text in self._overlay.items() if text != read(path)}


def redacted_lines(numbered: dict[int, bytes], path: str) -> Lines:
    """The lines are redacted together, since a few lines alone may not look like a key."""
    text = b"".join(line.rstrip(b"\r\n") + b"\n" for line in numbered.values())
    redacted = redact_text(text.decode(errors="replace"), path)
    return dict(zip(numbered, _split(redacted), strict=False))


def _split(text: str) -> list[str]:
    """Only a line feed ends a line, as for git."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n").split("\n")
