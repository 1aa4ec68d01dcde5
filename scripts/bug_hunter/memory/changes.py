"""The nodes that changed between two snapshots, leaving out what cannot affect a test."""

import math
import re
from functools import cached_property
from typing import NamedTuple

from bug_hunter.core import git
from bug_hunter.graph.model import file_of
from bug_hunter.languages import language_of
from bug_hunter.memory import snapshots, sources
from bug_hunter.memory.project_memory import Memory
from bug_hunter.memory.snapshots import FileChange

# Test runs write reports and logs into the tree. If those were changes, no test would be flaky.
_PROSE_OR_OUTPUT = re.compile(
    r"\.(md|rst|adoc|log)$|(junit|report|results?|coverage|TEST-)[^/]*\.(xml|json)$", re.I
)
_SETTINGS = re.compile(r"(\.(json|ya?ml|toml|ini|cfg|csv|sql|html|lock|mod)|requirements.*\.txt)$")


class NodeChange(NamedTuple):
    file: FileChange
    before: str  # body hashes; "" for a node that was not there, or is not known
    after: str
    certain: bool = True  # False if only its file is known to have changed


class NodeChanges:
    """What changed on the way to one snapshot."""

    def __init__(self, memory: Memory, snapshot: str) -> None:
        self._store, self._graph, self._lines = memory.store, memory.graph, memory.lines
        self._snapshot = snapshot
        self._since: dict[str, dict[str, NodeChange]] = {}

    def since(self, earlier: str) -> dict[str, NodeChange]:
        if earlier not in self._since:
            files = snapshots.changed_files(self._store, earlier, self._snapshot)
            changes = {
                node: change
                for file in filter(self._can_affect_tests, files)
                for node, change in self._in_file(file).items()
            }
            seen = self._store.latest("snapshot", earlier)
            self._since[earlier] = self._with_moves_joined(changes, seen.time if seen else 0)
        return self._since[earlier]

    def _with_moves_joined(
        self, changes: dict[str, NodeChange], time: float
    ) -> dict[str, NodeChange]:
        """A function that was renamed or moved is one change, under its present id."""
        for node, old in list(changes.items()):
            new_id = self._lines.current_id(node, math.nextafter(time, math.inf))
            new = changes.get(new_id)
            if old.before and not old.after and new and not new.before:
                file = new.file._replace(before=old.file.before)
                changes[new_id] = NodeChange(file, old.before, new.after, new.certain)
                del changes[node]
        return changes

    def diff(self, node_id: str, change: NodeChange) -> list[str]:
        """The change as redacted diff lines. Empty if either side is not at hand."""
        before = self._source(node_id, change.before, change.file.before)
        after = self._source(node_id, change.after, change.file.after)
        if before is None or after is None or not change.certain:
            return []
        return sources.difference(before, after)

    def _source(self, node_id: str, body: str, content: str) -> list[str] | None:
        file = file_of(node_id)
        if not body:
            return []
        if content == self._graph.file_hashes.get(file) and (node := self._graph.node(node_id)):
            return sources.source_of(self._graph, node)
        if kept := sources.kept_source(self._store, body):
            return kept
        version = sources.committed_version(self._graph, file, content)
        if version and (node := version[0].node(node_id)):
            return sources.source_of(version[0], node, version[1])
        return None

    def _in_file(self, file: FileChange) -> dict[str, NodeChange]:
        old, new = self._bodies(file.file, file.before), self._bodies(file.file, file.after)
        if old is None or new is None:
            nodes = self._graph.nodes_in(file.file)
            return {node.id: NodeChange(file, "", "", certain=False) for node in nodes}
        differing = sorted({node for node, _ in old.items() ^ new.items()})
        return {node: NodeChange(file, old.get(node, ""), new.get(node, "")) for node in differing}

    def _bodies(self, file: str, content: str) -> dict[str, str] | None:
        """Body hashes. The pytest plugin stores none, so they may have to be read from git."""
        unseen = snapshots.bodies(self._store, file, content) is None
        if unseen and (version := sources.committed_version(self._graph, file, content)):
            snapshots.keep_outline(self._store, content, version[0].nodes_in(file))
        return snapshots.bodies(self._store, file, content)

    def _can_affect_tests(self, change: FileChange) -> bool:
        if language_of(change.file):
            return True
        if _PROSE_OR_OUTPUT.search(change.file):
            return False
        if self._tracked:
            return change.file in self._tracked
        return bool(change.before and _SETTINGS.search(change.file))

    @cached_property
    def _tracked(self) -> set[str]:
        try:
            return set(git.paths(self._graph.root, "ls-files", "-z"))
        except git.GitError:
            return set()
