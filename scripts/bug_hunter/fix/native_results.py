"""Results from the runners that write JUnit XML only with a tool that most projects lack."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import orjson

from bug_hunter.agents.programs import events
from bug_hunter.redaction import redact_text
from bug_hunter.testing.results import Outcome, TestResult
from bug_hunter.testing.stack_traces import ProjectFiles, project_frames, without_colour

_JEST: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
_GO: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_CARGO: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
# Not only at the start of a line: a test that ends its process leaves its own line unfinished.
_CARGO_TARGET = re.compile(r" {3}(?:Running .*\.rs \((.+)\)|(Doc-tests \S+))$", re.M)
_CARGO_MODE = r"(?: - (?:should panic|compile fail|compile))?"
# What a test's child process prints can come between the name and the outcome.
_CARGO_TEST = re.compile(
    rf"^test ([^\n]+?){_CARGO_MODE} \.\.\. (?:(?!\ntest ).)*?\b(ok$|FAILED$|ignored)", re.M | re.S
)
_CARGO_OUTPUT = re.compile(r"^---- (.+) stdout ----$", re.M)
_CARGO_FAILED = re.compile(r"^failures:\n((?:    .+\n)+)\ntest result: FAILED", re.M)
_CARGO_TARGET_FAILED = re.compile(r"error: (?:doc)?test failed, to rerun")
_CARGO_HARNESS = re.compile(r"^running \d+ test", re.M)
_CARGO_OVERFLOW = re.compile(r"^thread '(.+)'.* has overflowed its stack", re.M)
_CARGO_NOISE = re.compile(
    r"^(?:thread '.*:$|note: .*RUST_BACKTRACE.*|stack backtrace:(?s:.*))", re.M
)
_DOC_TEST_LINE = re.compile(r" \(line \d+\)$")  # a fix moves it


def jest_results(report: Path, known: ProjectFiles) -> Iterator[TestResult]:
    for suite in orjson.loads(report.read_bytes())["testResults"]:
        file = known.find(suite["name"]) or suite["name"]
        if not suite["assertionResults"]:
            yield _result(
                file, _JEST.get(suite["status"], "skipped"), suite["message"], known, file
            )
        for case in suite["assertionResults"]:
            test = f"{file}::{' > '.join([*case['ancestorTitles'], case['title']])}"
            outcome = _JEST.get(case["status"], "skipped")
            yield _result(test, outcome, "\n".join(case["failureMessages"]), known, file)


def go_results(output: str, known: ProjectFiles) -> Iterator[TestResult]:
    """A package that fails while none of its tests does is the test `TestMain`, as in JUnit."""
    printed, failing = defaultdict[str, list[str]](list), set()
    for event in events(output):
        package = event.get("Package") or event.get("ImportPath", "").partition(" ")[0]
        test = f"{package}::{event.get('Test', 'TestMain')}"
        if not (line := event.get("Output", "")).startswith(("=== ", "--- ")):
            printed[test].append(line)
        outcome = _GO.get(event.get("Action", ""))
        if outcome and ("Test" in event or (outcome == "failed" and package not in failing)):
            failing |= {package} if outcome == "failed" else set()
            yield _result(test, outcome, "".join(printed[test]), known, near=package)


def cargo_results(output: str, known: ProjectFiles) -> Iterator[TestResult]:
    """From cargo's two streams as one. A test is named after the root file of its target."""
    sources = {
        PureWindowsPath(event["executable"]).name: event["target"]["src_path"]
        for event in events(output)
        if event.get("reason") == "compiler-artifact" and event.get("executable")
    }
    parts = _CARGO_TARGET.split(without_colour(output).replace("\r\n", "\n"))[1:]
    for program, docs, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        source = sources.get(PureWindowsPath(program or "").name, "")
        file = known.find(source) or ""
        yield from _cargo_target(docs or file or source, text, known, file)


def _cargo_target(target: str, text: str, known: ProjectFiles, file: str) -> Iterator[TestResult]:
    """A target that crashes, or has a harness of its own, is one result."""
    progress, _, details = text.partition("\nfailures:\n")
    _, *printed = _CARGO_OUTPUT.split(details.rpartition("\nfailures:\n")[0])
    said = dict(zip(printed[::2], printed[1::2], strict=True))
    said |= dict.fromkeys(_CARGO_OVERFLOW.findall(progress), "it has overflowed its stack")
    outcomes = {name: _CARGO[word] for name, word in _CARGO_TEST.findall(progress)}
    listed = "".join(_CARGO_FAILED.findall(text)[-1:]).splitlines()
    outcomes |= dict.fromkeys([*map(str.strip, listed), *said], _CARGO["FAILED"])
    for name, outcome in outcomes.items():
        test, trace = f"{target}::{_DOC_TEST_LINE.sub('', name)}", said.get(name, "")
        message = redact_text(_CARGO_NOISE.sub("", trace).strip())
        yield TestResult(test, outcome, message, project_frames(trace, known, file), file)
    if _CARGO_TARGET_FAILED.search(text) and "failed" not in outcomes.values():
        yield _result(target, "failed", text, known, file)
    elif not (outcomes or _CARGO_HARNESS.search(text)):
        yield _result(target, "passed", "", known, file)


def _result(
    test: str, outcome: Outcome, text: str, known: ProjectFiles, file: str = "", near: str = ""
) -> TestResult:
    if outcome != "failed":
        return TestResult(test, outcome, file=file)
    text = without_colour(text).strip()
    message = redact_text(text.partition("\n    at ")[0])
    return TestResult(test, outcome, message, project_frames(text, known, near), file)
