"""Tracing jest, vitest and node:test: some test files run again, with V8 counting blocks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from bug_hunter.core import json_text, processes
from bug_hunter.core.errors import IncompleteError
from bug_hunter.testing.recorded_run import Event
from bug_hunter.testing.recording import start_recorder
from bug_hunter.testing.results import TestResult, title_of
from bug_hunter.testing.stack_traces import ProjectFiles
from bug_hunter.testing.tracing.blocks import Body, Counts, Covered
from bug_hunter.testing.tracing.plan import Launch, in_tracing_order, launches_in

# Files without a failure run again while the second run has under this share of files and tests.
SHARE_OF_SUITE = 0.5
# Reading V8's counters costs about as much as five quick tests.
LEAST_PASSING, SHARE_OF_TESTS, MOST_PASSING = 60, 0.2, 300


def trace(
    launch: Launch, results: Sequence[TestResult], root: Path, files: ProjectFiles
) -> dict[str, Covered]:
    tests = _chosen(results)
    if not tests:
        return {}
    plan: dict[str, dict[str, str]] = defaultdict(dict)
    for test in tests:  # jest gives a test its titles only as one text, joined by spaces.
        name = title_of(test.id).partition("::")[2].replace(" > ", " ")
        plan[str((root / test.file).resolve())].setdefault(name, test.id)
    with start_recorder(root) as recorder:
        (recorder.folder / "plan.json").write_bytes(json_text.dumps(plan))
        env = recorder.inject(launch.env)
        done = processes.run(launch.command, cwd=launch.cwd, env=env, timeout=launch.timeout)
        if done.status is None:
            raise IncompleteError("the second run hung")
        events = [event for session in recorder.sessions() for event in session]
        again = {r.id: r.outcome for each in launches_in(events) for r in each.results(files)}
    covered = _counts([event for event in events if event["kind"] == "covered"])
    same = (test.id for test in tests if again.get(test.id) == test.outcome)
    return {test: Covered(covered[test]) for test in same if test in covered}


def _chosen(results: Sequence[TestResult]) -> list[TestResult]:
    failing, passing = in_tracing_order([result for result in results if result.file])
    sizes = Counter(result.file for result in results)
    files = {test.file for test in failing}
    for file in dict.fromkeys(test.file for test in passing):
        more = files | {file}
        shares = (len(more) / len(sizes), sum(sizes[each] for each in more) / len(results))
        # With no passing test to compare with, the traces would say little.
        if max(shares) <= SHARE_OF_SUITE or not any(test.file in files for test in passing):
            files = more
    limit = min(MOST_PASSING, max(LEAST_PASSING, int(SHARE_OF_TESTS * len(results))))
    return failing and [*failing, *[test for test in passing if test.file in files][:limit]]


def _counts(events: Sequence[Event]) -> dict[str, Counts]:
    """V8 merges blocks with equal counts, so a function's blocks are known only from all tests."""
    places: dict[str, Any] = {}
    edges: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for event in events:
        places |= event["places"]
        for function, offset, *lines in event["edges"]:
            edges[function][offset] = lines
    offsets = {function: sorted(own) for function, own in edges.items()}
    bodies = {
        function: Body(file, line, _blocks(offsets[function], edges[function]))
        for function, (file, line) in places.items()
    }
    covered: dict[str, dict[Body, list[int]]] = defaultdict(dict)
    for event in events:
        for function, ranges in event["functions"].items():
            body, counts = bodies[function], _per_block(ranges, offsets[function])
            for test in event["tests"]:  # a test, and the subtest that it was in
                earlier = covered[test].get(body)
                covered[test][body] = (
                    [*map(sum, zip(earlier, counts, strict=True))] if earlier else counts
                )
    return dict(covered)


def _blocks(offsets: Sequence[int], lines: Mapping[int, Sequence[int]]) -> list[tuple[int, int]]:
    """`lines` has the line of the code before each offset, and of the code after it."""
    return [(lines[start][1], lines[end][0]) for start, end in pairwise(offsets)]


def _per_block(ranges: Iterable[Sequence[int]], offsets: Sequence[int]) -> list[int]:
    counts = [0] * (len(offsets) - 1)
    for start, end, count in ranges:  # the outer ones come first
        first, last = offsets.index(start), offsets.index(end)
        counts[first:last] = [count] * (last - first)
    return counts
