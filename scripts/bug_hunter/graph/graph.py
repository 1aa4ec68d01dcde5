"""The graph as its users see it. Nothing is decoded or asked of git before it is needed."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path

from bug_hunter.core import json_text
from bug_hunter.graph.build import load_records, records_of_copy
from bug_hunter.graph.history import FunctionLog, Log, summarise
from bug_hunter.graph.model import History, Node, file_of, node_id
from bug_hunter.graph.on_demand import link_callers, parse_together, parsed_only
from bug_hunter.graph.parsing import collector_paused
from bug_hunter.graph.records import Records
from bug_hunter.languages import OTHER, language_of
from bug_hunter.languages.facts import CONSTRUCTORS, Limit, Symbol, digest

_FILES_NAMED = 3
_STEPS_ON_DEMAND = 2

STEPS = 4


def load_graph(root: Path) -> "Graph":
    """The graph of the files under `root` as they are now."""
    root = root.resolve()
    return Graph(root, load_records(root))


class Graph:
    def __init__(self, root: Path, records: Records) -> None:
        self.root = root
        self._records = records
        self._nodes: dict[str, dict[str, Node]] = {}
        self._spans: dict[str, list[Symbol]] = {}
        self.is_whole = not any(record.unparsed_source() for record in records.values())

    def has_parsed(self, file: str) -> bool:
        return self._records[file].unparsed_source() is None

    def parse(self, files: Iterable[str]) -> None:
        """Files are parsed as they are needed anyway. Naming them first is faster."""
        parse_together({file: self._records[file] for file in files if file in self._records})

    def find_callers(self, nodes: Collection[Node]) -> None:
        """A graph that is not whole has no edges before this, and only some of them after it."""
        for _ in range(0 if self.is_whole else _STEPS_ON_DEMAND):
            link_callers(self.root, self._records, filter(None, map(_called_as, nodes)))
            vars(self).pop("_callees", None)
            vars(self).pop("_callers", None)
            callers = (self.node(each) for node in nodes for each in self.callers(node.id))
            nodes = [node for node in callers if node and not node.is_test]

    def of_copy(self, folder: Path, edited: Collection[str]) -> "Graph":
        """The graph of a copy of this project, in which `edited` were added, changed or deleted."""
        folder = folder.resolve()
        return Graph(folder, records_of_copy(folder, self._records, edited))

    def __bool__(self) -> bool:
        return bool(self._records)  # counting the nodes would parse every file

    def __len__(self) -> int:
        return sum(record.node_count for record in self._records.values())

    def __contains__(self, identifier: str) -> bool:
        return self.node(identifier) is not None

    def node(self, identifier: str) -> Node | None:
        file = identifier if identifier in self._records else file_of(identifier)
        return self._nodes_of(file).get(identifier)

    def nodes(self) -> Iterator[Node]:
        """Every node. On a large project, `fan_in` and `churn` are much cheaper."""
        for file in self._records:
            yield from self._nodes_of(file).values()

    def nodes_in(self, file: str) -> list[Node]:
        """The file's own node, then its functions in order."""
        return list(self._nodes_of(file).values())

    def node_at(self, file: str, line: int) -> Node | None:
        """The function that holds a line, or else the file's own node."""
        nodes = self._nodes_of(file)
        for span in reversed(self._spans.get(file, ())):
            if span.start <= line <= span.end:
                return nodes[node_id(file, span.name)]
        return nodes.get(file)

    def _nodes_of(self, file: str) -> dict[str, Node]:
        if file not in self._nodes and file in self._records:
            self._spans[file] = [
                Symbol(*row) for row in json_text.loads(self._records[file].symbols)
            ]
            self._nodes[file] = _merged(file, self._spans[file])
        return self._nodes.get(file, {})

    def callees(self, identifier: str) -> list[str]:
        """What a node calls or hands on as a callback. A file's node also has its imports."""
        return list(self._callees.get(identifier, ()))

    def callers(self, identifier: str) -> list[str]:
        return list(self._callers.get(identifier, ()))

    def fan_in(self) -> Mapping[str, int]:
        """The number of callers of every node that has any."""
        return Counter(chain.from_iterable(self._callees.values()))

    def add_edges(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Add (caller, callee) pairs seen at run time. Those of vanished nodes are dropped."""
        for caller, callee in pairs:
            known = self._callees.get(caller, ())
            if caller != callee and callee not in known and caller in self and callee in self:
                self._callees.setdefault(caller, []).append(callee)
        vars(self).pop("_callers", None)

    @cached_property
    def _callees(self) -> dict[str, list[str]]:
        callees: dict[str, list[str]] = {}
        with collector_paused():
            for record in self._records.values():
                callees |= json_text.loads(record.edges)
        return callees

    @cached_property
    def _callers(self) -> dict[str, list[str]]:
        callers: dict[str, list[str]] = {}
        with collector_paused():
            for caller, callees in self._callees.items():
                for callee in callees:
                    callers.setdefault(callee, []).append(caller)
        return callers

    @cached_property
    def file_hashes(self) -> dict[str, str]:
        return {path: record.content_hash for path, record in self._records.items()}

    @cached_property
    def problems(self) -> dict[str, str]:
        """The files that were not understood, each with the reason. Those given up on are first."""
        every = {p: each.problem for p, each in parsed_only(self._records).items() if each.problem}
        return {path: every[path] for path in self.limits} | every

    @cached_property
    def limits(self) -> dict[str, Limit]:
        """Those of the problems that come from a limit of ours, not from a mistake in the file."""
        return {p: each.limit for p, each in parsed_only(self._records).items() if each.limit}

    def note_on_limits(self, changed: Collection[str] = ()) -> str:
        """Name the files given up on. Unchanged oversized ones would appear in every run."""
        files = [file for file, limit in self.limits.items() if limit == "work" or file in changed]
        files.sort(key=lambda file: file not in changed)
        named = ", ".join(f"{file} ({self.problems[file]})" for file in files[:_FILES_NAMED])
        more = f" and {len(files) - _FILES_NAMED} more" if files[_FILES_NAMED:] else ""
        return f"Calls were not followed in {named}{more}." if files else ""

    @cached_property
    def _log(self) -> Log:
        return Log(self.root)

    @cached_property
    def _function_log(self) -> FunctionLog:
        return FunctionLog(self._log)

    def history(self, identifier: str) -> History:
        """The commits that changed a node. For a function, this runs git once per file."""
        node = self.node(identifier)
        if node is None or node.kind == "file":
            return summarise(self._log.commits_of(identifier))
        return summarise(self._function_log.commits_of(node.file, node.name))

    def churn(self) -> dict[str, History]:
        """The history of every file that has one, by path."""
        files = filter(self._records.__contains__, self._log.touched)
        return {file: summarise(self._log.commits_of(file)) for file in files}

    @cached_property
    def renames(self) -> dict[str, str]:
        """Paths that are gone, with the path that a commit moved their file to."""
        records, moves = self._records, self._log.renames.items()
        return {old: new for old, new in moves if old not in records and new in records}


def _called_as(node: Node) -> str:
    """The word by which other files refer to a node. A constructor goes by its class."""
    if node.kind == "file":
        return node.name.partition(".")[0]
    return next((word for word in reversed(node.name.split(".")) if word not in CONSTRUCTORS), "")


def _merged(file: str, symbols: list[Symbol]) -> dict[str, Node]:
    """One node for each name: a getter and its setter, or overloads, are one."""
    known = language_of(file)
    language = known.name if known else OTHER
    nodes: dict[str, Node] = {}
    for name, kind, start, end, is_test, body_hash in symbols:
        identifier = node_id(file, name)
        if earlier := nodes.get(identifier):
            start, body_hash = earlier.start, digest((earlier.body_hash + body_hash).encode())
        shown = name or file.rpartition("/")[2]
        nodes[identifier] = Node(
            identifier, file, shown, kind, language, start, end, is_test, body_hash
        )
    return nodes


def walk(
    starts: Iterable[str], neighbours: Callable[[str], Iterable[str]], steps: int = STEPS
) -> dict[str, str]:
    """The nodes within reach, nearest first, each with the node before it ("" for a start)."""
    came_from = dict.fromkeys(starts, "")
    frontier = list(came_from)
    for _ in range(steps):
        reached = {
            new: node for node in frontier for new in neighbours(node) if new not in came_from
        }
        came_from |= reached
        frontier = list(reached)
    return came_from


def path_to(node: str, came_from: Mapping[str, str]) -> list[str]:
    """From a start of the walk to `node`. Empty if the walk did not reach it."""
    path = []
    while node in came_from:
        path.append(node)
        node = came_from[node]
    return path[::-1]
