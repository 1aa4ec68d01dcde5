"""Reading many files into records, on several cores when that pays."""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import orjson

from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.files import MAX_SOURCE_BYTES
from bug_hunter.graph.facts import Facts, digest
from bug_hunter.graph.languages import language_of
from bug_hunter.graph.layout import folder_of
from bug_hunter.graph.records import Record, Records, facts_of, pack, record_of, unpack

BYTES_PER_WORKER = 400_000  # less is parsed sooner than a process starts
MAX_WORKERS = 8
# With -I, and our own search path appended, no file of the project can replace a standard module.
_WORKER = f"import sys; sys.path += sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"


@contextmanager
def collector_paused() -> Iterator[None]:
    """Syntax trees hold no cycles, yet searching them for some takes as long as parsing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class SourceReader:
    """Like `core.files.read_inside` for listed files, but checks each folder for links once."""

    def __init__(self, root: Path) -> None:
        self.prefix = f"{root}/"
        self._is_linked = cache(self._through_link)

    def _through_link(self, folder: str) -> bool:
        if not folder:
            return False
        return os.path.islink(self.prefix + folder) or self._is_linked(folder_of(folder))  # noqa: PTH114

    def read(self, path: str) -> bytes:
        if self._is_linked(folder_of(path)):
            raise OSError(0, "it lies behind a symbolic link")
        with open(self.prefix + path, "rb") as stream:  # noqa: PTH123
            return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_SOURCE_BYTES) + 1)

    def record(self, path: str) -> Record:
        try:
            source = self.read(path)
        except OSError as error:
            return record_of(Facts(problem=f"cannot be read: {error.strerror}"), "")
        return record_of(facts_of(path, source), digest(source))


def read_records(root: Path, sizes: Mapping[str, int]) -> Records:
    parsed = sorted(filter(language_of, sizes), key=sizes.__getitem__)
    work = sum(sizes[path] for path in parsed)
    workers = min(_cores(), MAX_WORKERS, work // BYTES_PER_WORKER)
    reader = SourceReader(root)
    if workers < 2:
        return {path: reader.record(path) for path in sizes}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as pool:
        shares = pool.map(partial(_delegate, root), (parsed[n::workers] for n in range(workers)))
        records = {path: reader.record(path) for path in sizes if not language_of(path)}
        for share in shares:
            records |= share
    return records


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _delegate(root: Path, paths: list[str]) -> Records:
    search_path = [str(Path(__file__).parents[2]), str(Path(orjson.__file__).parents[1])]
    command = [sys.executable, "-I", "-c", _WORKER, str(root), *search_path]
    done = subprocess.run(command, input=orjson.dumps(paths), capture_output=True, check=False)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise IncompleteError(f"a parser process ended with status {done.returncode}: {reason}")
    return unpack(done.stdout)


def serve(root: str) -> None:
    """The worker: paths on standard input, records on standard output."""
    gc.disable()
    reader = SourceReader(Path(root))
    paths = orjson.loads(sys.stdin.buffer.read())
    sys.stdout.buffer.write(pack({path: reader.record(path) for path in paths}))
