"""Reading a whole project into records, and keeping them up to date at the cost of what changed."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import chain
from pathlib import Path

from bug_hunter.core import json_text
from bug_hunter.core.files import MAX_SOURCE_BYTES
from bug_hunter.graph import cache, listing
from bug_hunter.graph.affected import affected_words, files_mentioning, uses_mentioning
from bug_hunter.graph.link import Linker, parents_in, subclasses_of
from bug_hunter.graph.model import node_id
from bug_hunter.graph.parsing import collector_paused
from bug_hunter.graph.records import (
    EMPTY,
    Record,
    Records,
    pack,
    record_of,
    records_of,
    unpack,
)
from bug_hunter.graph.resolve import LimitError, Resolver
from bug_hunter.languages import language_of, layout_of
from bug_hunter.languages.facts import FILE_NODE, IMPORTS, Facts, digest
from bug_hunter.languages.layout import folder_of
from bug_hunter.redaction import real_path
from bug_hunter.redaction.paths import read_inside

BYTES_PER_WORKER = 400_000  # less is parsed sooner than a process starts
MAX_WORKERS = 8
BATCH_BYTES = 50_000  # a tiny file is parsed faster than it is sent to the worker
CACHE = "graph"
MANIFEST_SUFFIXES = (".json", ".toml", ".mod")


class SourceReader:
    """Like `read_inside` for listed files, but checks each folder for links once."""

    def __init__(self, root: Path) -> None:
        self.prefix = f"{root}/"
        self._is_linked = lru_cache(None)(self._through_link)

    def _through_link(self, folder: str) -> bool:
        if not folder:
            return False
        return os.path.islink(self.prefix + folder) or self._is_linked(folder_of(folder))  # noqa: PTH114

    def read(self, path: str) -> bytes:
        path = real_path(self.prefix, path)
        if self._is_linked(folder_of(path)):
            raise OSError(0, "it lies behind a symbolic link")
        with open(self.prefix + path, "rb") as stream:  # noqa: PTH123
            return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_SOURCE_BYTES) + 1)

    def records(self, paths: Iterable[str]) -> Records:
        sources, unreadable = {}, {}
        for path in paths:
            try:
                sources[path] = self.read(path)
            except OSError as error:
                facts = Facts(problem=f"cannot be read: {error.strerror}", limit="work")
                unreadable[path] = record_of(facts, "")
        return records_of(sources) | unreadable


def read_records(read: Callable[[list[str]], Records], sizes: Mapping[str, int]) -> Records:
    """The records of these files, parsed on several cores if that pays."""
    code = {path: size for path, size in sizes.items() if language_of(path)}
    others = ([path] for path in sizes if path not in code)  # one alone needs no worker
    workers = min(_cores(), MAX_WORKERS, sum(code.values()) // BYTES_PER_WORKER)
    with ExitStack() as stack:
        parsed: Iterator[Records] = map(read, _batches(code))
        if workers > 1:
            from concurrent.futures import ThreadPoolExecutor

            pool = ThreadPoolExecutor(workers)  # each thread keeps one parser process busy
            stack.callback(pool.shutdown, cancel_futures=True)
            parsed = pool.map(read, _batches(code))
        parts = chain(map(read, others), parsed)
        return {path: record for part in parts for path, record in part.items()}


def _batches(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    """The largest files come first, so that the workers end together."""
    batch, room = [], BATCH_BYTES
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
        batch.append(path)
        if (room := room - sizes[path]) <= 0:
            yield batch
            batch, room = [], BATCH_BYTES
    yield batch


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def load_records(root: Path, stamps: Mapping[str, str] | None = None) -> Records:
    with collector_paused():
        stored = cache.load(root, CACHE)
        before = unpack(stored) if stored else {}
        del stored
        stamps = stamps or listing.stamps(root)
        stale = [p for p, stamp in stamps.items() if p not in before or before[p].stamp != stamp]
        if not stale and len(stamps) == len(before):
            return before
        reader = SourceReader(root)
        changed = [path for path in stale if not _is_same(reader, path, before.get(path))]
        fresh = read_records(reader.records, {p: listing.size_in(stamps[p]) for p in changed})
        records = {path: fresh.get(path) or before[path] for path in stamps}
        for path in stale:
            records[path].stamp = stamps[path] if listing.is_reliable(stamps[path]) else ""
        _link(root, before, records, fresh.keys() | (before.keys() - records.keys()))
        cache.save(root, CACHE, pack(records))
        return records


def records_of_copy(folder: Path, original: Records, edited: Collection[str]) -> Records:
    """The records of a copy of a project, in which only `edited` differ. Nothing is cached."""
    present = [path for path in edited if read_inside(folder, path) is not None]
    records = {path: copy(record) for path, record in original.items() if path not in edited}
    with collector_paused():
        records |= SourceReader(folder).records(present)
        records = dict(sorted(records.items()))
        _link(folder, original, records, set(edited))
    return records


def _is_same(reader: SourceReader, path: str, record: Record | None) -> bool:
    try:
        return record is not None and digest(reader.read(path)) == record.content_hash
    except OSError:
        return False


def in_family(paths: Collection[str], family: str) -> list[str]:
    return [path for path in paths if (known := language_of(path)) and known.family == family]


def resolver_for(
    root: Path, family: str, records: Records, texts: Mapping[str, bytes] | None = None
) -> Resolver:
    """`texts` stand in for the manifests on disk."""

    def read(path: str) -> bytes:
        return (texts or {}).get(path) or (path in records and read_inside(root, path)) or b""

    return Resolver(layout_of(family, records, read), lambda f: json_text.loads(records[f].names))


def _link(root: Path, before: Records, records: Records, changed: set[str]) -> None:
    manifests = [path.rpartition("/")[2] for path in changed if path.endswith(MANIFEST_SUFFIXES)]
    sources = records if manifests else changed
    for family in {known.family for path in sources if (known := language_of(path))}:
        resolver = resolver_for(root, family, records)
        files = {path: records[path] for path in in_family(records, family)}
        edited = in_family(changed, family)
        patterns = resolver.layout.manifests
        if not before or any(fnmatchcase(name, each) for name in manifests for each in patterns):
            link_files(resolver, files, files)
        elif edited:
            old, words = resolver_for(root, family, before), None
            with suppress(LimitError), old.bounded(), resolver.bounded():
                words = affected_words(old, resolver, files, edited)
            link_files(resolver, files, files if words is None else edited, words or ())


def link_files(
    resolver: Resolver, files: Records, to_link: Collection[str], words: Collection[str] = ()
) -> None:
    """Link these files whole, and in the others the nodes that mention one of the words."""
    whole = [path for path in to_link if path in files]
    partly = sorted(set(files_mentioning(files, words)).difference(whole)) if words else []
    for path in (*whole, *partly):
        with _bounded(resolver, files[path]):
            files[path].parents = json_text.dumps(parents_in(resolver, path))
    parents = ((p, json_text.loads(r.parents)) for p, r in files.items() if r.parents != EMPTY)
    linker = Linker(resolver, subclasses_of(parents))
    for path in whole:
        with _bounded(resolver, files[path]):
            files[path].edges = json_text.dumps(
                linker.edges(path, json_text.loads(files[path].uses))
            )
    for path in partly:
        with _bounded(resolver, files[path]):
            _relink(linker, path, files[path], words)


@contextmanager
def _bounded(resolver: Resolver, record: Record) -> Iterator[None]:
    try:
        with resolver.bounded():
            yield
    except LimitError as error:
        record.problem, record.limit, record.edges = str(error), "work", EMPTY


def _relink(linker: Linker, path: str, record: Record, words: Collection[str]) -> None:
    uses = json_text.loads(record.uses)
    to_link = uses_mentioning(uses, words)
    kept, fresh = json_text.loads(record.edges), linker.edges(path, to_link)
    edges = {}
    for name in uses:  # in the order of a cold build
        node = node_id(path, FILE_NODE if name == IMPORTS else name)
        if targets := (fresh if name in to_link else kept).get(node):
            edges[node] = targets
    record.edges = json_text.dumps(edges)
