"""The redacted text of nodes, as it is now and as it was."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from bug_hunter.core import git
from bug_hunter.graph import Graph, Node
from bug_hunter.graph.records import facts_of, record_of
from bug_hunter.languages import language_of
from bug_hunter.languages.facts import digest
from bug_hunter.memory.store import Store
from bug_hunter.redaction import redact_text
from bug_hunter.redaction.paths import read_inside

_LONGEST_KEPT = 40_000  # characters
_LONGEST_DIFF = 40  # lines
_LONGEST_LINE = 200
_RECENT_REVISIONS = ("HEAD", "", "HEAD~1")  # "" is the index


def file_lines(graph: Graph, file: str) -> list[str]:
    """The lines of a file, not redacted."""
    return _split(read_inside(graph.root, file) or b"")


@lru_cache(maxsize=8)  # each finding in a file asks for its lines
def _split(content: bytes) -> list[str]:
    return [line.decode("utf-8-sig", errors="replace") for line in content.splitlines()]


def line_of(graph: Graph, node: Node, line: int) -> str:
    """One line. The whole node is redacted, since earlier lines may mark it as a secret."""
    if not language_of(node.file):
        return ""
    text = "\n".join(file_lines(graph, node.file)[node.start - 1 : node.end])
    lines = redact_text(text, node.file).split("\n")
    return "".join(lines[line - node.start :][:1]).strip()[:_LONGEST_LINE]


def source_of(graph: Graph, node: Node, lines: Sequence[str] | None = None) -> list[str] | None:
    """A node's redacted lines. None if too long, or for a data file, which may be all secrets."""
    if not language_of(node.file):
        return None
    numbers = set(range(node.start, node.end + 1))
    if node.kind == "file":
        for function in graph.nodes_in(node.file)[1:]:
            numbers.difference_update(range(function.start, function.end + 1))
    lines = file_lines(graph, node.file) if lines is None else lines
    own = (lines[number - 1] for number in sorted(numbers) if number <= len(lines))
    text = "\n".join(filter(str.strip, own))
    return redact_text(text, node.file).split("\n") if len(text) <= _LONGEST_KEPT else None


def keep_source(store: Store, graph: Graph, node: Node) -> None:
    if not store.holds(_key(node.body_hash)) and (source := source_of(graph, node)):
        store.keep(source, _key(node.body_hash))


def kept_source(store: Store, body_hash: str) -> list[str] | None:
    source: list[str] | None = store.document(_key(body_hash))
    return source


def _key(body_hash: str) -> str:
    return f"source:{body_hash}"


def committed_version(graph: Graph, file: str, content: str) -> tuple[Graph, list[str]] | None:
    """The graph and lines of a file's version with the hash `content`, if it is recent in git."""
    for blob in _blobs(graph, (f"{name}:{file}" for name in _RECENT_REVISIONS)).values():
        if digest(blob) == content:
            return _graph_of(graph, file, blob), _split(blob)
    return None


def uncommitted(graph: Graph, files: Iterable[str]) -> set[str]:
    """The nodes of these files whose text differs from the one in the last commit."""
    edited: set[str] = set()
    for name, blob in _blobs(graph, (f"HEAD:{file}" for file in files)).items():
        file = name.removeprefix("HEAD:")
        if digest(blob) != graph.file_hashes.get(file):
            before = {n.id: n.body_hash for n in _graph_of(graph, file, blob).nodes_in(file)}
            edited.update(n.id for n in graph.nodes_in(file) if n.body_hash != before.get(n.id))
    return edited


def bodies_in(graph: Graph, file: str) -> dict[str, str]:
    """Node ids with their body hashes, as in a snapshot."""
    if file not in graph.file_hashes:
        return {}
    if not language_of(file):
        return {file: graph.file_hashes[file]}
    return {node.id: node.body_hash for node in graph.nodes_in(file)}


def committed_bodies(
    graph: Graph, commit: str, files: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    """Body hashes in `commit` of the files that differ there. Untracked data is left out."""
    blobs = _blobs(graph, (f"{commit}:{file}" for file in files))
    found: dict[str, dict[str, str]] = {}
    if blobs or (files and git.commit_of(graph.root, commit)):
        for file, content in files.items():
            if (blob := blobs.get(f"{commit}:{file}")) is None:
                found |= {file: {}} if language_of(file) else {}
            elif digest(blob) != content:
                found[file] = bodies_in(_graph_of(graph, file, blob), file)
    return found


def _blobs(graph: Graph, names: Iterable[str]) -> dict[str, bytes]:
    try:
        return git.read_blobs(graph.root, names)
    except git.GitError:
        return {}


def _graph_of(graph: Graph, file: str, blob: bytes) -> Graph:
    return Graph(graph.root, {file: record_of(facts_of(file, blob), digest(blob))})


def difference(before: Sequence[str], after: Sequence[str]) -> list[str]:
    """Diff lines with one line of context, cut to a readable length."""
    from difflib import unified_diff

    lines = list(unified_diff(before, after, n=1, lineterm=""))[3:]
    shown = [" …" if line.startswith("@@") else line[:_LONGEST_LINE] for line in lines]
    rest = len(shown) - _LONGEST_DIFF
    return shown if rest <= 0 else [*shown[:_LONGEST_DIFF], f" … and {rest} more lines"]


def lines_added(graph: Graph, node: Node, diff: Sequence[str]) -> list[int]:
    """The numbers of the node's lines that a diff adds."""
    added = {line[1:] for line in diff if line.startswith("+")}
    lines = file_lines(graph, node.file)[node.start - 1 : node.end] if added else []
    return [number for number, line in enumerate(lines, node.start) if line in added]
