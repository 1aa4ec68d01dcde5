"""Node's own test runner, vitest and jest.

`--bail=0` overrules a config that stops at the first failure, which would hide later ones.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson

from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing.results import Outcome, TestResult
from bug_hunter.testing.runners.commands import run_for_junit
from bug_hunter.testing.runners.protocol import FILES, REPORT, Invocation, Runner, files_above

_JEST_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}


class NodeTest(Runner):
    family = "javascript"
    default_command = (
        f"node --test --test-reporter=junit --test-reporter-destination={REPORT} {FILES}"
    )
    finds_tests = False

    def detect(self, folder: Path, path: str) -> str | None:
        return "." if b"node:test" in (read_inside(folder, path) or b"") else None

    def run(self, call: Invocation) -> Iterable[TestResult]:
        return run_for_junit(call)


class Vitest(Runner):
    family = "javascript"
    default_command = f"vitest run --bail=0 --reporter=junit --outputFile={REPORT} {FILES}"

    def detect(self, folder: Path, path: str) -> str | None:
        return _package_using("vitest", folder, path)

    def run(self, call: Invocation) -> Iterable[TestResult]:
        return run_for_junit(call)


class Jest(Runner):
    """It writes JUnit XML only with a package that most projects lack, so its JSON is read."""

    family = "javascript"
    default_command = f"jest --ci --bail=0 --json --outputFile={REPORT} {FILES}"

    def detect(self, folder: Path, path: str) -> str | None:
        return _package_using("jest", folder, path)

    def run(self, call: Invocation) -> Iterable[TestResult]:
        done = call.execute()
        if not call.report.exists():
            raise call.stopped(done)
        return call.checked(done, _jest_results(call))


def _package_using(runner: str, folder: Path, path: str) -> str | None:
    """The nearest package that names a test runner decides."""
    for home, manifest in files_above("package.json", folder, path).items():
        if named := [name for name in ("vitest", "jest") if f'"{name}'.encode() in manifest]:
            return home if runner in named else None
    return None


def _jest_results(call: Invocation) -> Iterator[TestResult]:
    for suite in orjson.loads(call.report.read_bytes())["testResults"]:
        file = call.project_files.find(suite["name"]) or suite["name"]
        if not suite["assertionResults"]:
            outcome = _JEST_OUTCOMES.get(suite["status"], "skipped")
            yield call.result(file, outcome, suite["message"], file)
        for case in suite["assertionResults"]:
            test = f"{file}::{' > '.join([*case['ancestorTitles'], case['title']])}"
            outcome = _JEST_OUTCOMES.get(case["status"], "skipped")
            yield call.result(test, outcome, "\n".join(case["failureMessages"]), file)
