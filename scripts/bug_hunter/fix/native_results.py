"""Results from the runners that write JUnit XML only with a tool that most projects lack."""

from collections import defaultdict
from collections.abc import Iterator

import orjson

from bug_hunter.agents.programs import events
from bug_hunter.core.redaction import redact_text
from bug_hunter.memory.runs import Outcome, TestResult
from bug_hunter.memory.stack_traces import ProjectFiles, project_frames, without_colour

_JEST: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
_GO: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}


def jest_results(report: bytes, known: ProjectFiles) -> Iterator[TestResult]:
    for suite in orjson.loads(report)["testResults"]:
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


def _result(
    test: str, outcome: Outcome, text: str, known: ProjectFiles, file: str = "", near: str = ""
) -> TestResult:
    if outcome != "failed":
        return TestResult(test, outcome, file=file)
    text = without_colour(text).strip()
    message = redact_text(text.partition("\n    at ")[0])
    return TestResult(test, outcome, message, project_frames(text, known, near), file)
