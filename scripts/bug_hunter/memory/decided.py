"""Looking up the remembered decisions on a function, or on the items of a verdict.

World lines guess renames from what vanished and what appeared, and a switch of branches looks the
same. That is too weak to dismiss a finding, so renames are checked against the history in git.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, cast, get_args

from bug_hunter.core import git
from bug_hunter.core.contracts import Snippet, VerdictItem
from bug_hunter.findings.identity import Place, items_meant, place_in_file, place_in_function
from bug_hunter.graph import Graph
from bug_hunter.graph.model import ID_SEPARATOR, file_of
from bug_hunter.graph.records import facts_of, record_of
from bug_hunter.memory import sources
from bug_hunter.memory.events import Event, digest
from bug_hunter.memory.project_memory import Memory

_MOST_COMMITS = 20  # of one file, that are searched for a function

# A person's word, an ignore comment in the code, or a fix, which implies acceptance.
DecidedVia = Literal["person", "comment", "fix"]
DECIDED_VIA: tuple[DecidedVia, ...] = get_args(DecidedVia)
# Release 0.1 stored no such field, but began the reason with one of these.
_OLD_REASONS: dict[DecidedVia, str] = {
    "comment": "`bug-hunter: ignore` in the code",
    "fix": "Its code was changed, and the finding went away.",
}


def decided_via(decision: Mapping[str, Any]) -> DecidedVia:
    if "decided_via" in decision:
        return cast(DecidedVia, decision["decided_via"])
    for via, start in _OLD_REASONS.items():
        if decision["reason"].startswith(start):
            return via
    return "person"


def is_rejection(decision: Event | None) -> bool:
    return decision is not None and decision.data["status"] == "rejected"


def branch_key(root: Path) -> str:
    """A digest of the branch's name, which exports must not reveal. Empty without a branch."""
    name = git.ask(root, "symbolic-ref", "--quiet", "HEAD")
    return digest(ascii(name)).hex() if name else ""


def file_key(lines: Iterable[str], node: str) -> str:
    """A digest of a file that stays the same if only the file and this function are renamed."""
    return digest("".join(map(str.strip, lines)).replace(_own_name(node), "")).hex()


class Places:
    """Works out each item's place from the graph, and reads each file once."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._lines: dict[str, list[str]] = {}

    def of(self, item: VerdictItem) -> Place:
        node, line = self._graph.node_at(item["file"], item["line"]), item["line"]
        if node is None:  # a diff was reviewed without its checkout
            snippet = item["findings"][0].get("snippet") or Snippet(start=1, lines=[])
            lines = [text.strip() for text in snippet["lines"]]
            return place_in_file(item, lines, line - snippet["start"])
        if node.file not in self._lines:
            self._lines[node.file] = list(
                map(str.strip, sources.file_lines(self._graph, node.file))
            )
        lines = self._lines[node.file]
        if node.kind == "file":
            return place_in_file(item, lines, line - 1)
        own = lines[node.start - 1 : line]
        return place_in_function(node.id, node.body_hash, own, line - node.start)

    def lines_of(self, path: str) -> list[str]:
        """Empty unless an item was placed in that file of the checkout."""
        return self._lines.get(path, [])


class Decisions:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._graph = memory, memory.graph
        self._branch = cache(lambda: branch_key(memory.graph.root))
        self._was_in = cache(self._search_commits)
        self.on = cache(self._on)
        self.places = Places(memory.graph)

    def on_items(self, items: Sequence[VerdictItem]) -> dict[str, Event]:
        """By bucket id, the latest decision on each item whose code has not changed since."""
        by_place: dict[Place, list[VerdictItem]] = {}
        for item in items:
            by_place.setdefault(self.places.of(item), []).append(item)
        return {
            item["bucket_id"]: decision
            for place, here in by_place.items()
            for decision in reversed(self.on(place.node))
            # An ignore comment counts while it is in the code, not because it once was.
            if decided_via(decision.data) != "comment"
            for item in items_meant(decision.data["finding"], place, here)
        }

    def latest_in(self, node: str) -> list[Mapping[str, Any]]:
        """The data of the latest decision on each finding that was ever made in this code."""
        oldest_first = reversed(self.on(node))
        return list({each.data["fingerprint"]: each.data for each in oldest_first}.values())

    def _on(self, node: str) -> list[Event]:
        """All decisions on a node, under any of its names, newest first."""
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
        return self._is_renamed(decision, origin, node) and self._was_on_this_branch(
            decision, origin
        )

    def _is_renamed(self, decision: Event, origin: str, node: str) -> bool:
        """The same body under another name in another file is, as a rule, other code."""
        if _is_one_step(origin, node) or self._graph.renames.get(file_of(origin)) == file_of(node):
            return True
        steps = self._memory.lines.moves(node)
        if steps and all(_is_one_step(step.node, step.subject) for step in steps):
            return True
        lines = sources.file_lines(self._graph, file_of(node))
        return bool(decision.data["finding"].get("file_key") == file_key(lines, node))

    def _was_on_this_branch(self, decision: Event, origin: str) -> bool:
        """Whether the code was on this branch, and was not left behind on another."""
        finding = decision.data["finding"]
        if self._was_in(origin, finding["body"], "HEAD"):
            return True
        # It may never have been committed, or its commit was amended.
        is_same_branch = self._branch() and finding.get("branch") == self._branch()
        elsewhere = ("--branches", "--glob=refs/stas[h]", "^HEAD")
        return bool(is_same_branch) and not self._was_in(origin, finding["body"], *elsewhere)

    def _search_commits(self, node: str, body: str, *revisions: str) -> bool:
        file, options = file_of(node), ("--full-history", f"--max-count={_MOST_COMMITS}")
        listed = git.ask(self._graph.root, "rev-list", *options, *revisions, "--", file)
        if not listed or node == file:
            return bool(listed)
        blobs = git.read_blobs(self._graph.root, (f"{commit}:{file}" for commit in listed.split()))
        records = (record_of(facts_of(file, blob), "") for blob in blobs.values())
        versions = (Graph(self._graph.root, {file: record}).node(node) for record in records)
        return any(version and version.body_hash == body for version in versions)


def _is_one_step(old: str, new: str) -> bool:
    """Whether the file or the name stayed the same. A file's own node has an empty name."""
    return file_of(old) == file_of(new) or _own_name(old) == _own_name(new)


def _own_name(node: str) -> str:
    return node.partition(ID_SEPARATOR)[2].rpartition(".")[2]
