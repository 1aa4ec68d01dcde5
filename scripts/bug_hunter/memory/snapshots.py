"""The state of the code at one moment, as hashes, and what differs between two states.

A snapshot is a list of shards, a shard maps files to their hashes, and a file's hash leads to
its outline: the body hash of each function. All are stored once, so a snapshot after one edit
adds a few kilobytes.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bug_hunter.graph import Graph, Node
from bug_hunter.graph.model import file_of, node_id
from bug_hunter.languages import language_of
from bug_hunter.memory.events import digest
from bug_hunter.memory.store import Store

SHARDS = 64


class FileChange(NamedTuple):
    file: str
    before: str  # the hash of its content; "" if it did not exist
    after: str


def take_snapshot(store: Store, graph: Graph, earlier: Mapping[str, str] | None = None) -> str:
    """Store the code's state and return its key. `earlier` overrides hashes of files."""
    shards: list[dict[str, str]] = [{} for _ in range(SHARDS)]
    for file, content in {**graph.file_hashes, **(earlier or {})}.items():
        shards[_shard_of(file)][file] = content
    keys = [digest(shard).hex() for shard in shards]
    with store.transaction():
        for key, shard in zip(keys, shards, strict=True):
            if not store.holds(f"outlined:{key}"):
                _keep_outlines(store, graph, shard)
                store.keep(shard, key)
                if graph.is_whole:
                    store.keep(True, f"outlined:{key}")
        return store.keep(keys)


def _keep_outlines(store: Store, graph: Graph, files: Iterable[str]) -> None:
    for file in filter(language_of, files):
        content = graph.file_hashes.get(file)
        if content and graph.has_parsed(file) and not store.holds(outline_key(content)):
            keep_outline(store, content, graph.nodes_in(file))


def keep_outline(store: Store, content: str, nodes: Iterable[Node]) -> None:
    outline = {"" if node.kind == "file" else node.name: node.body_hash for node in nodes}
    store.keep(outline, outline_key(content))


def files_of(store: Store, snapshot: str) -> dict[str, str]:
    """The hash of each file."""
    shards = map(store.document, store.document(snapshot) or ())
    return {file: content for shard in shards for file, content in shard.items()}


def body_in(store: Store, snapshot: str, node: str) -> str:
    """A node's body hash. Empty if it was not there, or is not known."""
    file, shards = file_of(node), store.document(snapshot)
    content = store.document(shards[_shard_of(file)]).get(file, "") if shards else ""
    return (bodies(store, file, content) or {}).get(node, "")


def _shard_of(file: str) -> int:
    return zlib.crc32(file.encode()) % SHARDS


def changed_files(store: Store, before: str, after: str) -> Iterator[FileChange]:
    shards = store.document(before), store.document(after)
    for old_key, new_key in zip(*shards, strict=True):
        if old_key != new_key:
            old, new = store.document(old_key), store.document(new_key)
            for file in sorted({file for file, _ in old.items() ^ new.items()}):
                yield FileChange(file, old.get(file, ""), new.get(file, ""))


def bodies(store: Store, file: str, content: str) -> dict[str, str] | None:
    """Node ids with their body hashes, for one version of a file. None if it was never seen."""
    if not content:
        return {}
    if not language_of(file):
        return {file: content}
    outline = store.document(outline_key(content))
    return None if outline is None else {node_id(file, n): body for n, body in outline.items()}


def outline_key(content: str) -> str:
    return f"outline:{content}"
