"""Finding tests that a fix broke. The base's own tests are run, so editing one gains nothing."""

import math
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from bug_hunter.core import git
from bug_hunter.fix import commits
from bug_hunter.fix.job import Baseline, Job
from bug_hunter.fix.strategy import FAMILY_OF_MANIFEST, is_prose
from bug_hunter.graph.model import file_of
from bug_hunter.languages import family_of
from bug_hunter.reports.phrases import clip
from bug_hunter.testing.results import Results, TestResult, passes
from bug_hunter.testing.runners import RUNNERS, files_to_list, suites_without_files
from bug_hunter.testing.runners.protocol import (
    Suite,
    SuiteError,
    SuiteStoppedError,
    SuiteTimeoutError,
)
from bug_hunter.testing.selection import name_to_run

_LONGEST_MESSAGE = 300
_SLOWDOWN_OF_A_HANG = 20
_MOST_NEAR_FILES = 8
_MOST_FLAKES = 20  # more tests than this do not fail twice by chance
_RUNS_FOR_A_FLAKE = 5


def suites_to_run(job: Job, changed: Collection[str]) -> dict[Suite, list[str]]:
    """The suites of the languages that changed, or that may read the data that changed."""
    suites, tests = job.suites, commits.files_in(job.root, job.case.base)
    users = (_users_of(job, path, tests) for path in changed if not is_prose(path))
    families = set().union(*users) or {""}

    def is_affected(family: str) -> bool:
        return "" in families or family in {"", *families}

    near = (path for path in tests if is_affected(family_of(path)))
    found = suites.for_files(job.trial.at(job.case.base), near)
    others = suites_without_files(suites.configured)
    return found | {
        suite: found.get(suite, []) if family else []  # a plain command cannot choose files
        for suite in others
        if is_affected(family := RUNNERS[suite.runner].family)
    }


def _users_of(job: Job, path: str, files: Sequence[str]) -> set[str]:
    """The families of languages that a file matters to, where "" stands for all of them.

    Data matters to the code of the nearest folder that has any, and to code that names it.
    """
    file = PurePosixPath(path)
    if family := family_of(path) or FAMILY_OF_MANIFEST.get(file.name):
        return {family}
    for folder in file.parents[:-1]:
        if near := {family_of(each) for each in files if each.startswith(f"{folder}/")} - {""}:
            found = git.ask(job.root, "grep", "-lzIF", "-e", file.name, job.case.base) or ""
            return near.union(map(family_of, found.split("\0"))) - {""}
    return {""}


def baseline(job: Job, suite: Suite, files: list[str]) -> Results:
    """Kept in this process only, where no agent can reach it. The issues of a batch share it."""
    key, project = (job.case.base, suite), job.project
    with project.baseline_lock:
        if key not in project.baselines:
            try:
                project.baselines[key] = _first_run(job, suite, files)
            except SuiteError as error:
                project.baselines[key] = error
    if isinstance(known := project.baselines[key], SuiteError):
        raise known
    return known.results


def _first_run(job: Job, suite: Suite, files: list[str]) -> Baseline:
    """If a suite is slow or partly broken, a review makes do with the tests near the change."""
    project, base, began = job.project, job.case.base, time.monotonic()
    limit = project.test_seconds or math.inf
    try:
        results = _run(job, base, suite.within(limit), files, ())
        return Baseline(results, time.monotonic() - began, suite)
    except (SuiteTimeoutError, SuiteStoppedError) as error:
        if not (near := [path for path in project.tests_near_change() if path in files]):
            raise
        why = f"takes over {limit:g} s"
        if isinstance(error, SuiteStoppedError):
            suite, why = RUNNERS[suite.runner].narrowed(suite) or suite, "does not run to its end"
    began, near = time.monotonic(), near[:_MOST_NEAR_FILES]
    results = _run(job, base, suite.within(limit), files, near)
    return Baseline(results, time.monotonic() - began, suite, near, why)


def with_tests_of(job: Job, fix: str, source: str) -> str:
    """The fix's code with the tests of `source`. A new test file could patch the code."""
    if not (differing := job.split(fix, source).tests):
        return fix
    tree = commits.tree_with(job.root, fix, source, differing)
    return commits.commit(job.root, tree, job.case.base, "The fix, with other tests")


def rerun(
    job: Job, commit: str, suite: Suite, files: list[str], passing: Collection[str]
) -> Results:
    """The suite on another commit. What fails there gets a second run, since it may be a flake."""
    known = job.project.baselines[job.case.base, suite]
    assert isinstance(known, Baseline)
    before, seconds, suite, only, _ = known
    if all(result.outcome != "failed" for result in before.values()):  # a failing run may end early
        suite = suite.within(_SLOWDOWN_OF_A_HANG * seconds)
    results = _run(job, commit, suite, files, only)
    suspects = [test for test in passing if not passes(test, results)]
    if suspects and any(each.outcome == "failed" for each in results.values()):
        again = _run(job, commit, suite, files, only)
        results |= {test: again[test] for test in suspects if test in again}
    return results


def flaky_on_base(job: Job, tests: Collection[str], results: Results) -> set[str]:
    """Those of the tests that failed in `results` which both pass and fail without the fix.

    The runs are alike, so that a test which only depends on the tests before it is not excused.
    """
    failed = [results[t] for t in tests if t in results and results[t].outcome == "failed"]
    names = {
        each.id: name_to_run(each)
        for each in failed
        if each.file and each.cause in ("test", "setup")
    }
    if not 0 < len(names) <= _MOST_FLAKES:
        return set()
    base, seen = job.trial.at(job.case.base), set[tuple[str, str]]()
    with suppress(SuiteError):
        for _ in range(_RUNS_FOR_A_FLAKE):
            again = job.suites.run_tests(base, names.values())
            seen.update((test, each.outcome) for test, each in again.items())
    return {test for test in names if {(test, "passed"), (test, "failed")} <= seen}


def with_varying_ids(before: Results, after: Results) -> set[str]:
    """Cases whose ids differ between two runs of the same tests, as when a parameter is the time.

    They count only if as many cases of their function pass under new ids.
    """
    gone = [test for test in before if test not in after and "[" in test]
    new = (test for test in after if test not in before and passes(test, after))
    lost = Counter(t.partition("[")[0] for t in gone) - Counter(t.partition("[")[0] for t in new)
    return {test for test in gone if test.partition("[")[0] not in lost}


def describe_outcome(
    test: str, results: Mapping[str, TestResult], *, in_short: bool = False
) -> str:
    result = results.get(test) or results.get(file_of(test))
    if result is None:
        return "does not run"
    if result.outcome == "failed":
        gist = result.message.strip().partition("\n")[0] if in_short else result.message
        return f"fails: {clip(gist, _LONGEST_MESSAGE)}"
    return "passes" if result.outcome == "passed" else f"is {result.outcome}"


def _run(job: Job, commit: str, suite: Suite, files: list[str], only: Sequence[str]) -> Results:
    folder = job.trial.at(commit)
    return job.suites.run(folder, suite, only or files_to_list(folder, suite, files))
