"""`go test`, read from its JSON events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from bug_hunter.core.processes import json_lines
from bug_hunter.testing.results import Outcome, TestResult
from bug_hunter.testing.runners.protocol import FILES, Invocation, Runner, files_above

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}


class GoTest(Runner):
    family = "go"
    default_command = f"go test -json -count=1 {FILES}"

    def detect(self, folder: Path, path: str) -> str | None:
        return next(iter(files_above("go.mod", folder, path)), None)

    def run(self, call: Invocation) -> Iterable[TestResult]:
        packages = sorted({f"./{path.parent}" for path in call.files})
        done = call.execute(targets=packages or ["./..."])
        return call.checked(done, _results(call, done.stdout))


def _results(call: Invocation, output: str) -> Iterator[TestResult]:
    """A package that fails while none of its tests does is the test `TestMain`, as in JUnit."""
    printed, failing = defaultdict[str, list[str]](list), set()
    for event in json_lines(output):
        package = event.get("Package") or event.get("ImportPath", "").partition(" ")[0]
        test = f"{package}::{event.get('Test', 'TestMain')}"
        if not (line := event.get("Output", "")).startswith(("=== ", "--- ")):
            printed[test].append(line)
        outcome = _OUTCOMES.get(event.get("Action", ""))
        if outcome and ("Test" in event or (outcome == "failed" and package not in failing)):
            failing |= {package} if outcome == "failed" else set()
            yield call.result(test, outcome, "".join(printed[test]), near=package)
