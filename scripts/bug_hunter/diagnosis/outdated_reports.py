"""Finding the code that was edited after a JUnit report was written."""

from contextlib import suppress
from dataclasses import replace

from bug_hunter.core import git
from bug_hunter.graph import Graph
from bug_hunter.languages import language_of
from bug_hunter.memory.events import digest
from bug_hunter.testing.results import TestRun


def edits_after(run: TestRun, graph: Graph) -> dict[str, float]:
    """The source files that are newer than the run's oldest report, with the time of each."""
    oldest = min((each.reported_at for each in run.results if each.reported_at), default=0)
    if not oldest:
        return {}
    times = {}
    for file in filter(language_of, graph.file_hashes):
        with suppress(OSError):  # It was deleted a moment ago.
            times[file] = (graph.root / file).stat().st_mtime
    newer = {file: time for file, time in times.items() if time > oldest}
    # A clone gives every file a new time, but a committed file is as old as its commit.
    if newer and (committed := git.ask(graph.root, "log", "-1", "--format=%ct", "HEAD", "--")):
        tracked = git.paths(graph.root, "ls-files", "-z")
        edited = git.paths(graph.root, "diff", "--name-only", "--relative", "-z", "HEAD", "--")
        for file in newer.keys() & (set(tracked) - set(edited)):
            newer[file] = min(newer[file], float(committed.split()[-1]))
    return {file: time for file, time in newer.items() if time > oldest}


def with_unknown_sources(run: TestRun, edits: dict[str, float]) -> TestRun:
    """Record that the tests ran on earlier versions of the edited files, which nobody kept."""
    reported = max((each.reported_at for each in run.failures or run.results), default=0)
    unknown = {file: digest([run.id, file]).hex() for file in edits if edits[file] > reported}
    return replace(run, sources=unknown) if unknown else run
