"""The reproduce gate: only tests may change, and one must fail because of the project's code."""

import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath

from bug_hunter.core import git, json_text
from bug_hunter.core.patches import patched
from bug_hunter.fix import approval, commits
from bug_hunter.fix.browser import why_unavailable
from bug_hunter.fix.browsing import run_scenarios
from bug_hunter.fix.gates.quality import run_checks
from bug_hunter.fix.gates.regressions import baseline, suites_to_run
from bug_hunter.fix.job import Job
from bug_hunter.fix.memory_updates import suspects_of
from bug_hunter.fix.state import GateResult, Json
from bug_hunter.fix.strategy import LEAST_CONFIDENCE
from bug_hunter.graph import Graph, load_graph
from bug_hunter.graph.model import file_of
from bug_hunter.languages import language_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.redaction.paths import read_inside
from bug_hunter.reports.phrases import clip
from bug_hunter.testing.checkout import replace_file
from bug_hunter.testing.reproduction import Flaw, flaw_in, flaw_in_failure, may_be_old_call
from bug_hunter.testing.results import TestResult, TestRun
from bug_hunter.testing.runners.protocol import FILES, REPORT, SuiteError
from bug_hunter.testing.selection import is_named
from bug_hunter.testing.split import Split

HANG_SECONDS = 60.0  # a reproduction that takes longer hangs, unless its files are slow anyway
SLOWDOWN = 4  # a test must overrun the time of a run that ends by this much to count as hanging
# These run on the reproduction now, because it is frozen afterwards. A type check does not, since
# the wrong type may be the bug.
_LINTERS = ("eslint", "ruff", "flake8", "lint")
_LONGEST_MESSAGE = 1000


def adopt_failing_test(job: Job, test: str) -> Json:
    """The answer for an issue that is a test. The user need not have committed it."""
    proof = job.case.evidence["extract"].get("proof") or {"tests": [test], "test_patch": ""}
    written = patched(partial(read_inside, job.worktree), proof["test_patch"]) or {}
    for path, text in written.items():
        replace_file(job.worktree, path, text)
    file = file_of(test)
    is_in_checkout = not written and (job.root / file).exists()
    if is_in_checkout and job.case.base == git.commit_of(job.root, "HEAD"):
        replace_file(job.worktree, file, (job.root / file).read_bytes())
    evidence = "The issue is this test."
    return {"tests": proof["tests"], "evidence": evidence, "reproduce_confidence": 1.0}


def gate(job: Job, answer: Json) -> GateResult:
    commit = job.capture("Reproduce the bug")
    edits = job.split(job.case.base, commit)
    edited = [edit.path for edit in edits.tests]
    named = [_relative(job, test) for test in answer.get("tests", [])]
    # A proof names its tests. Its other files are helpers, such as a program that a script runs.
    files = _files_to_run(job, commit, named, () if job.case.is_given_test else edited)
    evidence: Json = {
        "reproduce_confidence": answer["reproduce_confidence"],
        "evidence": job.project.clean(answer["evidence"]),
        "reproduction_commit": commit,
        "reproduction_files": edited,
        "test_files": files,
        "scenarios": answer.get("scenarios", []),
        "failures": [],
        "suspects": [],
    }
    if problems := list(_problems_before_running(job, answer, edits)):
        return GateResult(evidence, problems)
    try:
        run, evidence["time_limit"] = _run(job, commit, files)
        failures = own_failures(job, run, named, files, is_edited=bool(edited))
    except SuiteError as error:
        return GateResult(evidence, [f"the reproduction could not be run: {error}"])
    graph = load_graph(job.trial.at(commit))
    flaws = {each.id: flaw for each in failures if (flaw := _flaw(job, each, graph))}
    wrong = [_wrong_reason(each, flaws[each.id]) for each in failures if each.id in flaws]
    question, notes = None, []
    if sound := [each for each in failures if each.id not in flaws]:
        failures, notes = sound, wrong  # the others must pass with the fix, like any new test
    elif flaws and all(_may_need_the_fix(flaw, graph, edited) for flaw in flaws.values()):
        advice = "use what exists, unless the fix must add to the interface or change it"
        question = approval.question(job, commit, (f"{w}: {advice}" for w in wrong), edited)
    elif named or edited or not evidence["scenarios"]:
        problems += wrong or _why_no_reproduction(job, run, files)
    evidence["failures"] = [_described(failure) for failure in failures]
    if evidence["scenarios"] and not problems:
        if unrun := why_unavailable(job.project.config):
            notes.append(f"the scenarios were not run: {unrun}")
        else:
            seen = run_scenarios(job, evidence["scenarios"], graph.root, "base")
            evidence["browser_on_base"] = seen
            problems += _why_not_in_browser(seen)
    if (problems := problems or (_lint(job, commit) if edited else [])) or question:
        return GateResult(evidence, problems, question=question)
    evidence["suspects"] = suspects_of(
        load_graph(job.trial.at(commit)), run, failures, job.case.branch
    )
    return GateResult(evidence, [], tuple(notes))


def _files_to_run(job: Job, commit: str, named: Sequence[str], edited: Sequence[str]) -> list[str]:
    """Shared cases stand for the tests that import them, and data for those of its folder."""
    present, suites = commits.files_in(job.root, commit), job.suites
    files = {*edited, *map(file_of, named)}.intersection(present)
    if files and not named:
        graph = load_graph(job.trial.at(commit))
        users = {file_of(user) for path in files for user in graph.callers(path)}
        files = files.union(*suites.for_files(job.worktree, filter(is_test, users)).values())
    runnable = set[str]().union(*suites.for_files(job.worktree, files).values())
    data = [path for path in edited if path not in runnable and not language_of(path)]
    if not runnable or (data and not named):
        for folder in (up for path in (data or edited)[:1] for up in PurePosixPath(path).parents):
            beside = (path for path in present if PurePosixPath(path).parent == folder)
            if found := suites.for_files(job.worktree, filter(job.splitter.is_for_tests, beside)):
                return sorted(files.union(*found.values()))
    return sorted(files)


def _problems_before_running(job: Job, answer: Json, edits: Split) -> Iterator[str]:
    if (confidence := answer["reproduce_confidence"]) < LEAST_CONFIDENCE:
        yield f"reproduce_confidence is {confidence:g}, and below {LEAST_CONFIDENCE} does not pass"
    if not answer["evidence"].strip():
        yield "no evidence was given"
    for edit in edits.product:
        yield (
            f"{edit.path} is not a test file, such as tests/test_NAME.py or NAME.test.ts: "
            "a reproduction changes only tests, their data and Rust's #[cfg(test)] items"
        )
    if answer.get("scenarios") and job.project.config.dev_server is None:
        yield "the project has no dev_server to run scenarios on: reproduce the bug as a test"


def _relative(job: Job, test: str) -> str:
    return test.strip().removeprefix(f"{job.worktree}/").removeprefix("./")


def _run(job: Job, commit: str, files: Sequence[str]) -> tuple[TestRun, float]:
    """The run and its time limit. That starts short, so that a hang does not cost a whole step."""
    suites, longest = job.suites, job.project.agent_seconds
    limit, began = min(job.project.test_seconds or HANG_SECONDS, longest), time.monotonic()
    run = suites.trace_files(job.trial.at(commit), files, seconds=limit)
    if limit <= time.monotonic() - began and limit < longest and run.failures:
        began = time.monotonic()
        suites.run_files(job.trial.at(job.case.base), files)
        needed = SLOWDOWN * (time.monotonic() - began)
        if needed > limit or all(each.cause != "hang" for each in run.failures):
            limit = min(max(needed, SLOWDOWN * limit), longest)
            run = suites.trace_files(job.trial.at(commit), files, seconds=limit)
    return run, limit


def own_failures(
    job: Job, run: TestRun, named: Sequence[str], files: Sequence[str], *, is_edited: bool
) -> list[TestResult]:
    """The failures of the reproduction. A runner may run other tests too, and they may fail."""
    is_in_base, failures = job.case.is_given_test or not is_edited, run.failures
    if any(each.is_whole_command for each in failures):
        _require_passing_without(job, files, is_in_base=is_in_base)
    tests = [test for test in named if test not in files]
    if meant := [each for each in run.results if any(is_named(each, test) for test in tests)]:
        meant = [each for each in meant if each.file in files] or meant  # not others of that name
        return [each for each in meant if each.outcome == "failed"]
    if not failures or is_in_base:
        return [
            each
            for each in failures
            if each.file in named or each.cause in ("load", "hang") or each.is_whole_command
        ]
    old = _failing_on_base(job, run, files)
    return [each for each in failures if each.id not in old]


def _failing_on_base(job: Job, run: TestRun, files: Sequence[str]) -> set[str]:
    suites, base = job.suites, job.trial.at(job.case.base)
    if all(each.file in files or each.is_whole_command for each in run.failures):
        before = suites.run_files(base, files)
    else:  # The runner went beyond these files, or does not say where a test is.
        needed = job.suites.for_files(job.worktree, files)
        before = {}
        for suite, tests in suites_to_run(job, files).items():
            if suite in needed:
                before |= baseline(job, suite, tests)
    return {test for test, result in before.items() if result.outcome == "failed"}


def _require_passing_without(job: Job, files: Sequence[str], *, is_in_base: bool) -> None:
    """An exit status is evidence only if the command passes without the reproduction."""
    for suite, tests in job.suites.for_files(job.worktree, files).items():
        if suite.runner != "status":
            continue
        base = job.trial.at(job.case.base)
        for test in tests if is_in_base else ():
            if (base / test).exists():
                (base / test).unlink()  # it may be a link
                (base / test).touch()
        old = [test for test in tests if (base / test).exists()]
        if FILES in suite.command and not old:
            continue  # it runs nothing but the reproduction
        (result,) = job.suites.run(base, suite, old).values()
        if result.outcome != "passed":
            raise SuiteError(
                f"{result.id} fails without it too, and has no result for each test.",
                remedy=f"Mend the other tests, or let quality_checks.tests write {REPORT}.",
            )


def _why_no_reproduction(job: Job, run: TestRun, files: Sequence[str]) -> Iterator[str]:
    if not files:
        yield "there is no reproduction: no test was written or named, and no scenario given"
    elif not job.suites.for_files(job.worktree, files):
        yield f"no test runner is known for {', '.join(files)}: set quality_checks.tests"
    elif unloaded := [each for each in run.failures if each.cause == "load"]:
        message = clip(unloaded[0].message, _LONGEST_MESSAGE)
        yield f"{unloaded[0].id} cannot be loaded, with or without the reproduction: {message}"
    elif flaky := [each for each in run.results if each.outcome == "flaky"]:
        yield f"{flaky[0].id} does not always fail on the base: it passed when it was run again"
    elif old := [each for each in run.failures if each.file in files]:
        yield f"{old[0].id} failed before the edit too: if it shows the bug, name it in `tests`"
    else:
        own = [each.outcome for each in run.results if each.file in (*files, "")]
        seen = f"{own.count('passed')} passed and {own.count('skipped')} skipped"
        yield f"the reproduction does not fail on the base ({seen} in {', '.join(files)})"
        if job.case.is_given_test:
            yield "if it fails in your checkout, commit the change that breaks it"


def _flaw(job: Job, failure: TestResult, graph: Graph) -> Flaw | None:
    if job.case.is_given_test:  # the user's own test may be about anything, such as a data file
        flaw = flaw_in_failure(failure, graph, failure.message)
        is_proven = "proof" in job.case.evidence["extract"]
        return None if is_proven and may_be_old_call(flaw, failure, failure.message) else flaw
    reported = json_text.dumps(job.case.issue).decode().replace("\\n", " ")
    flaw = flaw_in(failure, graph, reported)
    return None if flaw and flaw.name and _is_asked_for(flaw.name, reported) else flaw


def _may_need_the_fix(flaw: Flaw, graph: Graph, edited: Sequence[str]) -> bool:
    """A new module, a wrong type or a broken macro keeps a sound test from being built, too."""
    if flaw.kind == "not_loaded":
        return bool(edited) and not any(path in graph.problems for path in edited)
    return flaw.kind.startswith("made_up")


def _is_asked_for(name: str, reported: str) -> bool:
    """A name that the issue writes as code is not made up. A plain word may be there by chance."""
    is_no_word = re.search(r"_|[a-z][A-Z]", name)
    pattern = rf"\b{name}\b" if is_no_word else rf"[`.]{name}[`(]|\b{name}[(=]"
    return re.search(pattern, reported) is not None


def _wrong_reason(failure: TestResult, flaw: Flaw) -> str:
    message = clip(failure.message, _LONGEST_MESSAGE)
    return f"{failure.id} does not fail for the issue's reason: {flaw.reason} ({message})"


def _described(failure: TestResult) -> Json:
    return {
        "id": failure.id,
        "message": clip(failure.message, _LONGEST_MESSAGE),
        "file": failure.file,
        "cause": failure.cause,
        "is_whole_command": failure.is_whole_command,
    }


def _why_not_in_browser(result: Json) -> Iterator[str]:
    if result["status"] == "passed":
        yield "the scenarios pass on the base, so they do not reproduce the bug"
    elif result["status"] != "failed":
        yield f"the scenarios did not get as far as an assertion: {result['reason']}"


def _lint(job: Job, commit: str) -> list[str]:
    if job.case.is_given_test:
        return []
    linters = [check for check in job.project.config.quality_checks if check.kind in _LINTERS]
    checked = run_checks(job, linters, commit)
    return [] if checked.never_ran else checked.problems  # the implement gate will say so
