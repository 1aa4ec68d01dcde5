"""Reading JUnit XML reports as one test run."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from bug_hunter.core.errors import InputError
from bug_hunter.core.files import decode, read_bytes
from bug_hunter.redaction import redact_many
from bug_hunter.testing.results import (
    Cause,
    Outcome,
    TestResult,
    TestRun,
    one_per_id,
    shown_output,
    with_place,
)
from bug_hunter.testing.stack_traces import ProjectFiles, project_frames

MAX_REPORT_BYTES = 256 << 20
_PROBLEMS = ("failure", "error")
_RETRIES = ("flakyFailure", "flakyError")  # Surefire and nextest: it passed when run again
_NO_MESSAGE = ("", "Failed", "collection failure")
_NOISE = re.compile(r"\s*(?:=== |--- |at |❯ |FAIL\b|thread '.*:$|note: .*RUST_BACKTRACE|$)")
_BACKTRACE = re.compile(r"^(?:stack backtrace:|goroutine \d+ \[)", re.M)
# XML forbids control characters, yet runners copy them from the output of tests.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
# So a colour code has lost its escape character, or has a replacement for it.
_COLOUR = re.compile(r"[\x1b\ufffd]?\[[0-9;]+m")
_NOT_BUILT = re.compile(r"\S+ \[(?:build|setup) failed\]")
_TIME_STAMP = re.compile(r"-?\d{8,}")  # unittest-xml-reporting adds one to the name of a suite
_LONGEST_PLACE = 500
_PYTEST_ERROR = re.compile(r"^E\s+(\S.*)", re.M)
# JUnit has no field for it. These are the words of pytest, unittest, Go, Node, mocha and Java.
_CAUSES: dict[Cause, str] = {
    "load": r"\Acollection failure|Failed to import test module|\[(?:build|setup) failed\]",
    "setup": r'\Afailed on (?:setup|teardown)|, in setUp\w*\n|hookFailed|" hook\b',
    "hang": r"\A.*(?:Timeout \(?>|timed out after \d)|panic: test timed out|testTimeoutFailure",
}


def read_junit(reports: Sequence[Path], files: ProjectFiles) -> TestRun:
    identity = blake2b(digest_size=12)
    results: list[list[TestResult]] = []
    started, problem = time.time(), ""
    for report in dict.fromkeys(report.resolve() for report in reports):
        data = _read(report)
        suites = _parse(data, report)
        found = _merge_retries(_results(suites, files, report))
        if not found:
            problem = f"{report} holds no test cases"
        # Only a dated report can be told from a new run that gave the same results.
        dated = any(suite.get("timestamp") for suite in suites.iter("testsuite"))
        identity.update(data + repr(report.stat().st_mtime if dated else started).encode())
        # Every runner times its suites. The age of a report made by hand says nothing.
        is_timed = dated or any(suite.get("time") for suite in suites.iter("testsuite"))
        written = report.stat().st_mtime if is_timed else 0
        results.append([replace(result, reported_at=written) for result in found])
    return TestRun(identity.hexdigest(), started, _redacted(_distinct(results)), problem=problem)


def _read(report: Path) -> bytes:
    if report.is_file() and report.stat().st_size > MAX_REPORT_BYTES:
        raise InputError(
            f"{report} is over the limit of {MAX_REPORT_BYTES >> 20} MiB",
            remedy="Leave the output of passing tests out of the report.",
        )
    return read_bytes(report)


def _parse(data: bytes, report: Path) -> Element:
    remedy = "Give the JUnit XML file that the test runner wrote."
    try:
        suites = fromstring(_FORBIDDEN.sub("", decode(data, str(report))).lstrip())
    except ParseError as error:
        raise InputError(f"{report} is not valid XML: {error}", remedy=remedy) from error
    for element in suites.iter():
        element.tag = element.tag.rpartition("}")[2]
    if suites.tag not in ("testsuites", "testsuite"):
        raise InputError(f"{report} holds <{suites.tag}>, not <testsuites>", remedy=remedy)
    return suites


def _results(suites: Element, files: ProjectFiles, report: Path) -> Iterator[TestResult]:
    package = files.package_of(report)
    waiting = [(suites, "")]
    while waiting:
        suite, outer = waiting.pop()
        own = _TIME_STAMP.sub("", suite.get("name", "")) if suite.tag == "testsuite" else ""
        path = " > ".join(filter(None, [outer, own]))[-_LONGEST_PLACE:]
        waiting += [(inner, path) for inner in reversed(suite) if inner.tag != "testcase"]
        cases = suite.findall("testcase")
        # Go fails a test along with its subtest. That is one failure.
        parents = {
            (case.get("classname"), case.get("name", "").rpartition("/")[0])
            for case in cases
            if _outcome(case) == "failed"
        }
        for case in cases:
            result = _result(case, suite, files, report, (package, path))
            if result.frames or (case.get("classname"), case.get("name")) not in parents:
                yield result


def _result(
    case: Element, suite: Element, files: ProjectFiles, report: Path, around: tuple[str, str]
) -> TestResult:
    written = case.get("file") or suite.get("file", "")
    near = f"{case.get('classname', '')}/{report.parent.as_posix()}/{written}"
    test, file = _identify(case, suite, files, near)
    source = file or ("" if written.startswith("/") else written)  # a checkout may move
    place = () if file and test.startswith(file) else (*around, source)
    problems = [child for child in case if child.tag in _PROBLEMS]
    if not problems:
        return TestResult(test, _outcome(case), file=file, place=place)
    trace = _without_colour(problems[0].text or "")
    output = "\n".join(case.findtext(tag, "") for tag in ("system-err", "system-out"))
    stated = _without_colour(problems[0].get("message", ""))
    texts = (trace, _without_colour(output), stated)
    frames = next(filter(None, (project_frames(text, files, near) for text in texts)), [])
    cause = "load" if test == file else _cause(f"{stated}\n{trace}")
    file = file or (frames[0].file if frames else "")
    message, whole = _message(stated, trace or output), f"{trace or stated}\n{texts[1]}"
    return TestResult(
        test, "failed", message, frames, file, place=place, cause=cause, output=shown_output(whole)
    )


def _cause(text: str) -> Cause:
    return next((cause for cause, signs in _CAUSES.items() if re.search(signs, text)), "test")


def _without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def _outcome(case: Element) -> Outcome:
    tags = {child.tag for child in case}
    if tags.intersection(_PROBLEMS):
        return "failed"
    if "skipped" in tags or case.get("status") in ("skipped", "notrun", "disabled"):
        return "skipped"
    return "flaky" if tags.intersection(_RETRIES) else "passed"


def _identify(case: Element, suite: Element, files: ProjectFiles, near: str) -> tuple[str, str]:
    """A test's id, which is the same whether it passes or fails, and its file if known."""
    group, name = case.get("classname", "").strip(), case.get("name", "").strip()
    if file := files.find(group, near):  # vitest
        return (file if name == group else f"{file}::{name}"), file
    parts = (group or name).partition("$")[0].split(".")
    for length in range(len(parts), 0, -1):  # pytest: a module, then classes
        if file := files.find("/".join(parts[:length]) + ".py", near):
            return "::".join([file, *parts[length:], *([name] if group else [])]), file
    named = ("/".join(parts) + ".java", case.get("file", ""), suite.get("file", ""))
    file = next(filter(None, (files.find(path, near) for path in named)), "")
    return (name if group in ("", name) else f"{group}::{name}"), file


def _message(stated: str, trace: str) -> str:
    if stated not in _NO_MESSAGE and " panicked at " not in stated:
        return stated
    lines = _PYTEST_ERROR.findall(trace) or [
        line.strip() for line in _BACKTRACE.split(trace)[0].splitlines() if not _NOISE.match(line)
    ]
    return "\n".join(lines or _NOT_BUILT.findall(trace)) or stated


def _merge_retries(results: Iterable[TestResult]) -> list[TestResult]:
    """Go lists a test again for each retry, so a pass after a failure is a flake.

    Only Go's test names are unique. Elsewhere these are two tests with one title.
    """
    merged: list[TestResult] = []
    failed_in_go: dict[str, int] = {}
    for result in results:
        if (at := failed_in_go.get(result.id)) is None:
            if result.outcome == "failed" and result.file.endswith("_test.go"):
                failed_in_go[result.id] = len(merged)
            merged.append(result)
        elif result.outcome == "passed":
            merged[at] = replace(merged[at], outcome="flaky")
    return merged


def _distinct(reports: Sequence[Sequence[TestResult]]) -> list[TestResult]:
    """A test that failed in any report has failed, as in a matrix of platforms."""
    named = iter(_with_unique_ids([result for report in reports for result in report]))
    each_once = [result for report in reports for result in one_per_id(islice(named, len(report)))]
    copies = {result.id: result.copies for result in sorted(each_once, key=lambda r: r.copies)}
    return [replace(result, copies=copies[result.id]) for result in one_per_id(each_once)]


def _with_unique_ids(results: Sequence[TestResult]) -> list[TestResult]:
    """Where tests in several places have one title, the place is added to each id."""
    places = Counter(test for test, _ in {(each.id, each.place) for each in results})
    return [
        with_place(each) if places[each.id] > 1 and any(each.place) else each for each in results
    ]


def _redacted(results: list[TestResult]) -> list[TestResult]:
    messages = redact_many([result.message for result in results])
    return [replace(each, message=text) for each, text in zip(results, messages, strict=True)]
