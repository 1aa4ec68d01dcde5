"""Which of the user's decisions are about a function.

World lines guess at renames from what vanished and what appeared, and a switch of branches looks
just like one. A guess may rank a finding. To dismiss one, the rename must have happened.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.graph import Graph
from bug_hunter.graph.model import ID_SEPARATOR, file_of
from bug_hunter.graph.records import facts_of, record_of
from bug_hunter.memory import sources
from bug_hunter.memory.events import Event, digest
from bug_hunter.memory.project_memory import Memory

_MOST_COMMITS = 20  # of one file, that are searched for a function


def branch_key(root: Path) -> str:
    """Empty without a branch. Exports hold it, so it is not the name itself."""
    name = git.ask(root, "symbolic-ref", "--quiet", "HEAD")
    return digest(ascii(name)).hex() if name else ""


def file_key(lines: Iterable[str], node: str) -> str:
    """The same after a function and its file have both been renamed, and nothing else changed."""
    return digest("".join(map(str.strip, lines)).replace(_own_name(node), "")).hex()


class Decisions:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._graph = memory, memory.graph
        self._branch = cache(lambda: branch_key(memory.graph.root))
        self._was_in = cache(self._search)
        self.on = cache(self._on)

    def _on(self, node: str) -> list[Event]:
        """Newest first."""
        inherited = self._memory.lines.events("decision", node)
        # A wrong guess may also have carried them away from their own code.
        left = [d for d in self._memory.store.on_node("decision", node) if d not in inherited]
        found = [d for d in inherited if self._is_about(d, node)]
        found += [d for d in left if self._origin(d) == node]
        return sorted(found, key=lambda decision: -decision.time)

    def _origin(self, decision: Event) -> str:
        """What the code was called when it was reviewed."""
        findings = self._memory.store.about("finding", decision.data["fingerprint"])
        return next((f.node for f in findings if f.data == decision.data["finding"]), decision.node)

    def _is_about(self, decision: Event, node: str) -> bool:
        if (origin := self._origin(decision)) == node:
            return True
        body, there = decision.data["finding"]["body"], self._graph.node(origin)
        if there and (there.kind == "file" or there.body_hash == body):
            return False
        return self._is_heir(decision, origin, node) and self._came_this_way(decision, origin)

    def _is_heir(self, decision: Event, origin: str, node: str) -> bool:
        """The same body under another name in another file is, as a rule, other code."""
        if _is_one_step(origin, node) or self._graph.renames.get(file_of(origin)) == file_of(node):
            return True
        steps = self._memory.lines.moves(node)
        if steps and all(_is_one_step(step.node, step.subject) for step in steps):
            return True
        lines = sources.file_lines(self._graph, file_of(node))
        return bool(decision.data["finding"].get("file_key") == file_key(lines, node))

    def _came_this_way(self, decision: Event, origin: str) -> bool:
        """Whether the code was on this branch, and was not left behind on another."""
        finding = decision.data["finding"]
        if self._was_in(origin, finding["body"], "HEAD"):
            return True
        # It may never have been committed, or its commit was amended.
        is_same_branch = self._branch() and finding.get("branch") == self._branch()
        elsewhere = ("--branches", "--glob=refs/stas[h]", "^HEAD")
        return bool(is_same_branch) and not self._was_in(origin, finding["body"], *elsewhere)

    def _search(self, node: str, body: str, *revisions: str) -> bool:
        file, options = file_of(node), ("--full-history", f"--max-count={_MOST_COMMITS}")
        listed = git.ask(self._graph.root, "rev-list", *options, *revisions, "--", file)
        if not listed or node == file:
            return bool(listed)
        blobs = git.read_blobs(self._graph.root, (f"{commit}:{file}" for commit in listed.split()))
        records = (record_of(facts_of(file, blob), "") for blob in blobs.values())
        versions = (Graph(self._graph.root, {file: record}).node(node) for record in records)
        return any(version and version.body_hash == body for version in versions)


def _is_one_step(old: str, new: str) -> bool:
    """A function keeps its file or its name. A file's own node has no name but the file's."""
    return file_of(old) == file_of(new) or _own_name(old) == _own_name(new)


def _own_name(node: str) -> str:
    return node.partition(ID_SEPARATOR)[2].rpartition(".")[2]
