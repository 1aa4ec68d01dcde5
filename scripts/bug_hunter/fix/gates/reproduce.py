"""The reproduce gate: only tests may change, and they must fail for the issue's reason."""

import re
import shutil
from collections.abc import Iterator, Sequence

import orjson

from bug_hunter.core import git
from bug_hunter.fix import commits
from bug_hunter.fix.browser import why_unavailable
from bug_hunter.fix.browsing import run_scenarios
from bug_hunter.fix.gates.quality import check_scripts, run_checks
from bug_hunter.fix.gates.regressions import baseline, suites_to_run
from bug_hunter.fix.gates.tampering import tampering
from bug_hunter.fix.job import Job
from bug_hunter.fix.memory_updates import suspects_of
from bug_hunter.fix.state import GateResult, Json
from bug_hunter.fix.strategy import LEAST_CONFIDENCE
from bug_hunter.graph import Graph, load_graph
from bug_hunter.graph.graph import walk
from bug_hunter.graph.model import file_of
from bug_hunter.languages import language_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.redaction.paths import read_inside
from bug_hunter.reports.phrases import clip
from bug_hunter.testing.results import TestResult, TestRun
from bug_hunter.testing.runners.protocol import REPORT, SuiteError

_NOT_LOADED = re.compile(
    r"\b(?:ImportError|ModuleNotFoundError|SyntaxError|IndentationError|ERR_MODULE_NOT_FOUND)\b"
    r"|Cannot find (?:module|package)|Failed to (?:load|resolve)|\[(?:build|setup) failed\]"
    r"|could not compile|COMPILATION ERROR"
)
_NOT_DEFINED = re.compile(
    r"\b(?:NameError|ReferenceError)\b|AttributeError: (?:module|type object) "
    r"|is not a (?:function|constructor)"
)
_NOT_ACCEPTED = re.compile(r"TypeError: \S+\(\) (?:takes|got an unexpected|missing \d+ required)")
_NOT_SET_UP = re.compile(r"failed on (?:setup|teardown)|fixture '.*' not found|\[XPASS")
_ASSERTION = re.compile(r"assert|AssertionError|Failed: DID NOT|Error: expect|[Ee]xpected")
_EXCEPTION = re.compile(r"\b[A-Z]\w*(?:Error|Exception)\b")
_INDIRECT = re.compile(rb"subprocess|importlib|runpy|pytester|https?://|\.(?:json|ya?ml|toml)\b")
_READS_SOURCE = re.compile(
    rb"\bgetsource\b|(?:\.py['\"]|\w\.__file__)\)\.read(?:_text|_bytes|lines)?\("
    rb"|\bopen\([^\n,]*\.(?:py['\"]|__file__)(?:\)|, *(?:encoding|['\"]r))"
)
# These run on the reproduction now, because it is frozen afterwards and cannot be corrected.
_LINTERS = ("typescript", "eslint", "ruff", "mypy", "flake8", "lint")
_LONGEST_MESSAGE = 1000


def wrong_reason(result: TestResult, reported: str) -> str:
    """Why a failure cannot be the bug in the issue's text `reported`. Empty if it can be."""
    message = result.message
    is_assertion = _ASSERTION.match(message) is not None
    in_project = bool(result.frames) and not is_test(result.frames[-1].file)
    raised = set() if is_assertion else set(_EXCEPTION.findall(message.partition("\n")[0]))
    named = set(_EXCEPTION.findall(reported)) - {"AssertionError"}
    if in_project and raised & named:  # even a broken import can be the bug itself
        return ""
    if _is_whole_file(result) or (not is_assertion and _NOT_LOADED.search(message)):
        return "it could not be imported, parsed or collected"
    if _NOT_SET_UP.search(message):
        return "its set-up fails, not the test"
    if not (is_assertion or in_project) and _NOT_DEFINED.search(message):
        return "it uses something that does not exist"
    if not (in_project or raised & named) and _NOT_ACCEPTED.match(message):
        return "it passes arguments that the function does not take"
    if raised and named and not raised & named and result.file:
        return f"the issue is about {' or '.join(sorted(named))}"
    return ""


def misses_the_code(result: TestResult, graph: Graph) -> str:
    """Why a test does not run the project's code. Empty if it does, or if the trace cannot tell.

    A trace sees neither constants nor other processes.
    """
    files = [*result.lines, *(frame.file for frame in result.frames)]
    if not result.lines or not all(map(is_test, files)):
        return ""
    text = read_inside(graph.root, result.file) or b""
    if _READS_SOURCE.search(text):
        return "it reads the project's code instead of running it"
    reached = walk((node.id for node in graph.nodes_in(result.file)), graph.callees)
    if _INDIRECT.search(text) or not all(is_test(file_of(node)) for node in reached):
        return ""
    return "it uses none of the project's code"


def _is_whole_file(result: TestResult) -> bool:
    last = result.id.rpartition("::")[2]
    is_named_after_file = is_test(last) and language_of(last) is not None and " " not in last
    return result.id == result.file or is_named_after_file or last == "TestMain"


def adopt_failing_test(job: Job, test: str) -> Json:
    """The answer for an issue that is a test. The user need not have committed it."""
    file = test.partition("::")[0]
    (job.worktree / file).parent.mkdir(parents=True, exist_ok=True)
    if job.case.base == git.commit_of(job.root, "HEAD"):
        shutil.copyfile(job.root / file, job.worktree / file)
    return {"tests": [test], "evidence": "The issue is this test.", "reproduce_confidence": 1.0}


def gate(job: Job, answer: Json) -> GateResult:
    commit = job.capture("Reproduce the bug")
    edits = commits.edits_between(job.root, job.case.base, commit)
    evidence: Json = {
        "reproduce_confidence": answer["reproduce_confidence"],
        "evidence": job.project.clean(answer["evidence"]),
        "reproduction_commit": commit,
        "reproduction_files": [edit.path for edit in edits],
        "scenarios": answer.get("scenarios", []),
        "failures": [],
        "suspects": [],
    }
    named = [_relative(job, test) for test in answer.get("tests", [])]
    wanted = {*evidence["reproduction_files"], *(test.partition("::")[0] for test in named)}
    files = evidence["test_files"] = sorted(wanted.intersection(commits.files_in(job.root, commit)))
    if problems := list(_problems_before_running(job, answer, edits)):
        return GateResult(evidence, problems)
    try:
        run = job.project.suites.trace_files(job.trial.at(commit), files)
        failures = own_failures(job, run, named, files, is_edited=bool(edits))
    except SuiteError as error:
        return GateResult(evidence, [f"the reproduction could not be run: {error}"])
    evidence["failures"] = [_described(failure) for failure in failures]
    graph = load_graph(job.trial.at(commit))
    if named or edits or not evidence["scenarios"]:
        problems += _why_no_reproduction(job, run, failures, files)
        problems += _wrong_reasons(job, failures, graph)
    unrun = why_unavailable(job.project.config) if evidence["scenarios"] else ""
    if evidence["scenarios"] and not (problems or unrun):
        evidence["browser_on_base"] = run_scenarios(job, evidence["scenarios"], graph.root, "base")
        problems += _why_not_in_browser(evidence["browser_on_base"])
    if problems := problems or (_lint(job, commit) if edits else []):
        return GateResult(evidence, problems)
    evidence["suspects"] = suspects_of(
        load_graph(job.trial.at(commit)), run, failures, job.case.branch
    )
    return GateResult(evidence, [], (f"the scenarios were not run: {unrun}",) if unrun else ())


def _problems_before_running(
    job: Job, answer: Json, edits: Sequence[commits.FileEdit]
) -> Iterator[str]:
    if (confidence := answer["reproduce_confidence"]) < LEAST_CONFIDENCE:
        yield f"reproduce_confidence is {confidence:g}, and below {LEAST_CONFIDENCE} does not pass"
    if not answer["evidence"].strip():
        yield "no evidence was given"
    for edit in edits:
        if not is_test(edit.path):
            yield (
                f"{edit.path} is not a test file, such as tests/test_NAME.py or NAME.test.ts: "
                "a reproduction changes nothing else"
            )
    if "failing_test" not in job.case.evidence["extract"]:  # that edit is the user's own
        tests = (edit for edit in edits if is_test(edit.path))
        yield from tampering(tests, check_scripts(job.project.config))
    if answer.get("scenarios") and job.project.config.dev_server is None:
        yield "the project has no dev_server to run scenarios on: reproduce the bug as a test"


def _relative(job: Job, test: str) -> str:
    return test.strip().removeprefix(f"{job.worktree}/").removeprefix("./")


def own_failures(
    job: Job, run: TestRun, named: Sequence[str], files: Sequence[str], *, is_edited: bool
) -> list[TestResult]:
    """The failures of the reproduction. A runner may run other tests too, and they may fail."""
    is_the_issue = "failing_test" in job.case.evidence["extract"]
    if any(each.is_whole_command for each in run.failures):
        _require_passing_without(job, files, is_in_base=is_the_issue or not is_edited)
    if meant := [each for each in run.results if any(_is_named(each, test) for test in named)]:
        meant = [each for each in meant if each.file in files] or meant  # not others of that name
        return [each for each in meant if each.outcome == "failed"]
    if not run.failures or is_the_issue or not is_edited:
        return [
            each
            for each in run.failures
            if each.file in named or each.id == each.file or each.is_whole_command
        ]
    old = _failing_on_base(job, run, files)
    return [each for each in run.failures if each.id not in old]


def _failing_on_base(job: Job, run: TestRun, files: Sequence[str]) -> set[str]:
    suites, base = job.project.suites, job.trial.at(job.case.base)
    if all(each.file in files or each.is_whole_command for each in run.failures):
        before = suites.run_files(base, files)
    else:  # The runner went beyond these files, or does not say where a test is.
        needed = job.project.suites.for_files(job.worktree, files)
        before = {}
        for suite, tests in suites_to_run(job, files).items():
            if suite in needed:
                before |= baseline(job, suite, tests)
    return {test for test, result in before.items() if result.outcome == "failed"}


def _require_passing_without(job: Job, files: Sequence[str], *, is_in_base: bool) -> None:
    """An exit status is evidence only if the command passes without the reproduction."""
    for suite, tests in job.project.suites.for_files(job.worktree, files).items():
        if suite.runner != "status":
            continue
        base = job.trial.at(job.case.base)
        for test in tests if is_in_base else ():
            if (base / test).exists():
                (base / test).unlink()  # it may be a link
                (base / test).touch()
        (result,) = job.project.suites.run(base, suite).values()
        if result.outcome != "passed":
            raise SuiteError(
                f"{result.id} fails without it too, and has no result for each test",
                remedy=f"Mend the other tests, or let quality_checks.tests write {REPORT}.",
            )


def _is_named(result: TestResult, test: str) -> bool:
    file, separator, name = test.partition("::")
    if not separator:
        return result.id.endswith((f"::{test}", f" > {test}"))
    title = result.id.partition("::")[2]
    is_same = name == title or title.startswith(tuple(name + s for s in ("[", "::", " > ", "/")))
    return result.file in (file, "") and (is_same or title.endswith((f"::{name}", f" > {name}")))


def _why_no_reproduction(
    job: Job, run: TestRun, failures: Sequence[TestResult], files: Sequence[str]
) -> Iterator[str]:
    if not files:
        yield "there is no reproduction: no test was written or named, and no scenario given"
    elif not job.project.suites.for_files(job.worktree, files):
        yield f"no test runner is known for {', '.join(files)}: set quality_checks.tests"
    elif not failures:
        own = (each for each in run.results if each.file in (*files, ""))
        ran = sum(result.outcome == "passed" for result in own)
        yield f"the reproduction does not fail on the base ({ran} passed in {', '.join(files)})"
        if "failing_test" in job.case.evidence["extract"]:
            yield "if it fails in your checkout, commit the change that breaks it"


def _wrong_reasons(job: Job, failures: Sequence[TestResult], graph: Graph) -> Iterator[str]:
    reported = orjson.dumps(job.case.issue).decode().replace("\\n", " ")
    is_the_issue = "failing_test" in job.case.evidence["extract"]
    for failure in failures:
        if is_the_issue:  # the user's own test may be about anything, such as a data file
            reason = wrong_reason(failure, failure.message)
        else:
            reason = wrong_reason(failure, reported) or misses_the_code(failure, graph)
        if reason:
            message = clip(failure.message, _LONGEST_MESSAGE)
            yield f"{failure.id} does not fail for the issue's reason: {reason} ({message})"


def _described(failure: TestResult) -> Json:
    message = clip(failure.message, _LONGEST_MESSAGE)
    return {
        "id": failure.id,
        "message": message,
        "file": failure.file,
        "is_whole_command": failure.is_whole_command,
    }


def _why_not_in_browser(result: Json) -> Iterator[str]:
    if result["status"] == "passed":
        yield "the scenarios pass on the base, so they do not reproduce the bug"
    elif result["status"] != "failed":
        yield f"the scenarios did not get as far as an assertion: {result['reason']}"


def _lint(job: Job, commit: str) -> list[str]:
    if "failing_test" in job.case.evidence["extract"]:
        return []
    linters = [check for check in job.project.config.quality_checks if check.kind in _LINTERS]
    checked = run_checks(job, linters, commit)
    return [] if checked.never_ran else checked.problems  # the implement gate will say so
