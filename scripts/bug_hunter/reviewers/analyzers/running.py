"""Running an analyzer on scratch copies, so that a bad file cannot stall or fail the rest."""

import json
import os
import shutil
import sysconfig
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import Any, Protocol, TypeVar

from bug_hunter.core import processes
from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.installing import IS_MUSL
from bug_hunter.reviewers.analyzers.hits import Hit
from bug_hunter.reviewers.analyzers.source import SUFFIXES, Source
from bug_hunter.reviewers.analyzers.time_limit import call_within

TOOL_BASE_SECONDS = 20
TOOL_SECONDS_PER_BYTE = 10 / (1 << 20)
MAX_MEMORY_BYTES = 4 << 30
MAX_OUTPUT_BYTES = 512 << 20
BATCH_BYTES = 2 << 20  # for one run of a tool, so that memory does not grow with the change
RETRY_PARTS = 16  # many, because each round of the search for a bad file may wait for a time-out
# Our checks on a file within both limits are tried in this process before they get a worker.
MAX_IN_PROCESS_BYTES = 30_000
MAX_IN_PROCESS_REPORTS = 40
BASE_SECONDS = 5.0  # of CPU time, for our own checks on one file
SECONDS_PER_BYTE = 20 / (1 << 20)
CODE_FOLDER = "code"
_DISTRIBUTIONS = {"ruff": "ruff", "ast-grep": "ast-grep-cli"}

Report = dict[str, Any]  # one match, as the tool prints it
_Result = TypeVar("_Result")


class ToolFailedError(IncompleteError):
    """The tool started, but crashed or ran out of time. One of its files may be the cause."""


def find_tool(name: str) -> str:
    """The program that was installed with us. PATH may hold another version, or none."""
    if found := shutil.which(Path(sysconfig.get_path("scripts"), name)):
        return found
    from importlib import metadata  # slow, and needed only after `pip install --user` and the like

    for distribution in metadata.distributions(name=_DISTRIBUTIONS[name]):
        for file in distribution.files or ():
            if file.stem == name and (found := shutil.which(str(file.locate()))):
                return found
    if IS_MUSL and (found := shutil.which(name)):
        return found
    remedy = f"Run `apk add {name}`." if IS_MUSL else "Install bug-hunter again."
    raise IncompleteError(f"{name} is missing from bug-hunter's environment", remedy=remedy)


@contextmanager
def scratch_folder(files: Mapping[str, bytes]) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="bug-hunter-") as name:
            folder = Path(name).resolve()
            (folder / CODE_FOLDER).mkdir()
            for path, content in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content)
            yield folder
    except OSError as error:
        raise ToolFailedError(f"cannot analyse in a temporary folder: {error}") from error


def scratch_paths(sources: Iterable[Source]) -> dict[str, Source]:
    """Each copy keeps its path, for rules that name paths. Versions go in numbered folders."""
    paths: dict[str, Source] = {}
    taken: Counter[str] = Counter()
    for source in sources:
        parts = [part for part in source.path.replace("\\", "/").split("/") if part.strip(".")]
        # Both tools report in JSON, which cannot hold a name that is not UTF-8.
        path = PurePosixPath("/".join(parts).encode(errors="replace").decode() or "file")
        known = SUFFIXES[source.language] if source.language else (path.suffix,)
        if path.suffix not in known or path.suffix == ".pyw":  # ruff does not look for those
            path = path.with_suffix(known[0])
        on_disk = unicodedata.normalize("NFC", str(path)).casefold()
        paths[f"{CODE_FOLDER}/{taken[on_disk]}/{path}"] = source
        taken[on_disk] += 1
    return paths


def scratch_path_of(reported: str, folder: Path) -> str:
    return (folder / reported).relative_to(folder).as_posix()


def run_tool(name: str, arguments: Sequence[str], folder: Path, size: int) -> Iterator[Report]:
    """The JSON lines that a tool prints for `size` bytes of code."""
    command = [find_tool(name), *arguments]
    seconds = TOOL_BASE_SECONDS + TOOL_SECONDS_PER_BYTE * size
    # Variables such as RUFF_OUTPUT_FILE would change what ruff does.
    env = {key: value for key, value in os.environ.items() if not key.startswith("RUFF_")}
    env["RAYON_NUM_THREADS"] = "8"  # each thread's stack counts as memory
    try:
        # Nested matches each repeat their code, so one file can ask for many gigabytes.
        done = processes.run(
            command,
            cwd=folder,
            env=env,
            timeout=seconds,
            max_output=MAX_OUTPUT_BYTES,
            max_memory=MAX_MEMORY_BYTES,
        )
    except OSError as error:
        raise IncompleteError(f"{name} could not run: {error}") from error
    except processes.TooMuchOutputError as error:
        raise ToolFailedError(f"{name} {error}") from error
    if done.status is None:
        raise ToolFailedError(f"{name} did not end within {seconds:.0f} s")
    if done.status:
        raise ToolFailedError(f"{name} failed with status {done.status}: {done.stderr.strip()}")
    return map(json.loads, filter(None, done.stdout.split("\n")))


class Analyzer(Protocol):
    """An outside tool with our checks on its matches. It must be fit to pickle, for a worker."""

    @property
    def name(self) -> str: ...

    def reads(self, path: str, content: bytes) -> bool: ...

    def match(self, sources: Sequence[Source]) -> Mapping[Source, list[Report]]:
        """Run the tool once over all the sources."""

    def inspect(self, source: Source, reports: list[Report]) -> list[Hit]:
        """The tool's matches that our checks confirm, and the bugs that only they find."""


def examine(
    analyzer: Analyzer, sources: Iterable[Source], summarise: Callable[[Source, list[Hit]], _Result]
) -> Iterator[tuple[Source, _Result | None]]:
    """Each source in turn with the summary of its hits, or None if it could not be analysed.

    `summarise` and its result are pickled.
    """
    for batch in _batches(sources):
        readable = list(filter(_is_readable, batch))
        reports = _match(analyzer, readable) if readable else {}
        for source in batch:
            if source not in reports:
                yield source, None
            elif not reports[source] and source.language in (None, "python"):
                yield source, summarise(source, [])  # our own checks add nothing here
            else:
                own = reports.pop(source)
                job = partial(_summary, analyzer, own, summarise)
                yield source, _bounded(job, source, len(own))


def _batches(sources: Iterable[Source]) -> Iterator[list[Source]]:
    batch: list[Source] = []
    size = 0
    for source in sources:
        if batch and size + len(source.data) > BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(source)
        size += len(source.data)
    yield batch


def _is_readable(source: Source) -> bool:
    if source.is_too_big:
        return False
    return not source.may_be_too_deep or bool(_bounded(attrgetter("is_within_limits"), source))


def _match(analyzer: Analyzer, sources: Sequence[Source]) -> dict[Source, list[Report]]:
    """The reports on each source, except those on which the tool crashes or runs out of time."""
    try:
        found = analyzer.match(sources)
    except ToolFailedError:
        analyzer.match([])  # if this fails too, no file is to blame
        if len(sources) == 1:
            return {}
        parts = filter(None, (sources[start::RETRY_PARTS] for start in range(RETRY_PARTS)))
        return {source: own for part in parts for source, own in _match(analyzer, part).items()}
    return {source: found.get(source, []) for source in sources}


def _summary(
    analyzer: Analyzer,
    reports: list[Report],
    summarise: Callable[[Source, list[Hit]], _Result],
    source: Source,
) -> _Result:
    return summarise(source, analyzer.inspect(source, reports))


def _bounded(job: Callable[[Source], _Result], source: Source, reports: int = 0) -> _Result | None:
    """The job's result, or None if it fails or takes too long."""
    is_small = len(source.data) <= MAX_IN_PROCESS_BYTES and reports <= MAX_IN_PROCESS_REPORTS
    seconds = BASE_SECONDS + SECONDS_PER_BYTE * len(source.data)
    return call_within(seconds, partial(_attempt, job, source), is_small=is_small)


def _attempt(job: Callable[[Source], _Result], source: Source) -> _Result | None:
    try:
        return job(copy(source))  # the syntax tree is freed with the copy
    except ImportError as error:  # a broken installation is no fault of this file
        raise IncompleteError(f"the analyzers cannot run: {error}") from error
    except Exception:  # noqa: BLE001 - the file is reported as missed
        return None
