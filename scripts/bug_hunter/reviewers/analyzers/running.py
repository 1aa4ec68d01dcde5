"""Running an analyzer over many files, so that no one of them can stall or fail the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from operator import attrgetter
from typing import Protocol, TypeVar

from bug_hunter.core.errors import IncompleteError
from bug_hunter.reviewers.analyzers.hits import Hit
from bug_hunter.reviewers.analyzers.source import Source
from bug_hunter.reviewers.analyzers.tools import Report, ToolFailedError

BATCH_BYTES = 2 << 20  # for one run of a tool, so that memory does not grow with the change
RETRY_PARTS = 16  # many, because each round of the search for a bad file may wait for a time-out
# A worker takes 0.2 s to start, and a job within both limits ends in seconds whatever it holds.
MAX_IN_PROCESS_BYTES = 30_000
MAX_IN_PROCESS_REPORTS = 40
BASE_SECONDS = 5.0
SECONDS_PER_BYTE = 20 / (1 << 20)

_Result = TypeVar("_Result")


class Analyzer(Protocol):
    """It is pickled for a worker process."""

    @property
    def name(self) -> str: ...

    def reads(self, path: str, content: bytes) -> bool: ...

    def match(self, sources: Sequence[Source]) -> Mapping[Source, list[Report]]:
        """Run the tool once over all the sources."""

    def inspect(self, source: Source, reports: list[Report]) -> list[Hit]:
        """The tool's matches that hold, and what else is wrong."""


def examine(
    analyzer: Analyzer, sources: Iterable[Source], summarise: Callable[[Source, list[Hit]], _Result]
) -> Iterator[tuple[Source, _Result | None]]:
    """Each source in turn with the summary of its hits, or None if it could not be analysed.

    `summarise` and its result are pickled. A caller that stops early is spared the rest.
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
                yield (
                    source,
                    _bounded(partial(_summary, analyzer, own, summarise), source, len(own)),
                )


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
    if len(source.data) <= MAX_IN_PROCESS_BYTES and reports <= MAX_IN_PROCESS_REPORTS:
        return _attempt(job, copy(source))  # the syntax tree is freed with the copy
    from bug_hunter.core import worker

    try:
        seconds = BASE_SECONDS + SECONDS_PER_BYTE * len(source.data)
        return worker.call(_attempt, job, source, seconds=seconds)
    except worker.GaveUpError:
        return None


def _attempt(job: Callable[[Source], _Result], source: Source) -> _Result | None:
    try:
        return job(source)
    except ImportError as error:  # a broken installation is no fault of this file
        raise IncompleteError(f"the analyzers cannot run: {error}") from error
    except Exception:  # noqa: BLE001 - the file is reported as missed
        return None
