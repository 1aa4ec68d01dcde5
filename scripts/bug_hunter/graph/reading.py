"""Reading many files into records, on several cores when that pays."""

import os
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from bug_hunter.core.files import MAX_SOURCE_BYTES
from bug_hunter.graph.records import Record, Records, facts_of, record_of
from bug_hunter.languages import language_of
from bug_hunter.languages.facts import Facts, digest
from bug_hunter.languages.layout import folder_of
from bug_hunter.redaction import real_path

BYTES_PER_WORKER = 400_000  # less is parsed sooner than a process starts
MAX_WORKERS = 8


class SourceReader:
    """Like `read_inside` for listed files, but checks each folder for links once."""

    def __init__(self, root: Path) -> None:
        self.prefix = f"{root}/"
        self._is_linked = cache(self._through_link)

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

    def record(self, path: str) -> Record:
        try:
            source = self.read(path)
        except OSError as error:
            return record_of(Facts(problem=f"cannot be read: {error.strerror}", limit="work"), "")
        return record_of(facts_of(path, source), digest(source))


def read_records(root: Path, sizes: Mapping[str, int]) -> Records:
    work = sum(size for path, size in sizes.items() if language_of(path))
    workers = min(_cores(), MAX_WORKERS, work // BYTES_PER_WORKER)
    reader = SourceReader(root)
    if workers < 2:
        return {path: reader.record(path) for path in sizes}
    from concurrent.futures import ThreadPoolExecutor

    paths = sorted(filter(language_of, sizes), key=sizes.__getitem__, reverse=True)
    pool = ThreadPoolExecutor(workers)  # each thread keeps one parser process busy
    try:
        parsed = pool.map(reader.record, paths)
        others = {path: reader.record(path) for path in sizes if not language_of(path)}
        return others | dict(zip(paths, parsed, strict=True))
    finally:
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
