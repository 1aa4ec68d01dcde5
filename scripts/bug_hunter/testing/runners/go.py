"""`go test`, read from its JSON events."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from bug_hunter.core.processes import json_lines
from bug_hunter.testing.results import Cause, Outcome, TestResult
from bug_hunter.testing.runners.protocol import (
    Invocation,
    Runner,
    literal,
    result_of,
    text_at,
    without_options,
)
from bug_hunter.testing.selection import Choice
from bug_hunter.testing.stack_traces import ProjectFiles

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_TEST = re.compile(r"^func ((?!TestMain\()(?:Test|Example|Fuzz)\w*)\(", re.M)
_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.M)
_HANG = re.compile(r"^panic: test timed out|^fatal error: all goroutines are asleep", re.M)
_NOT_BUILT = re.compile(r"^FAIL\s+(\S+) \[(?:build|setup) failed\]", re.M)
_WHOLE_PACKAGE = "TestMain"  # stands for a package that fails outside its tests, as in JUnit


class GoTest(Runner):
    family = "go"
    program = r"(?:\S*/)?go test"
    default_command = "go test ./..."
    path_options = r"--?(?:\w+profile|coverpkg|run|skip|o|exec|modfile|overlay|tags|\w+flags)"
    reports_starts = True

    def detect(self, folder: Path) -> str:
        return self.default_command if (folder / "go.mod").is_file() else ""

    def locate(self, test: Choice, folder: Path, files: ProjectFiles) -> list[Choice]:
        """The test may come with its package's import path or folder in place of its file."""
        if test.file.endswith(".go"):
            return []
        found = _test_files(files, test.file)
        if test.name in ("", _WHOLE_PACKAGE):
            return [Choice(file) for file in dict.fromkeys(found.values())]
        file = found.get(test.name.partition("/")[0])
        return [test._replace(file=file)] if file else []

    def select(self, words: Sequence[str], home: Path, choices: Sequence[Choice]) -> list[str]:
        return super().select(without_options(words, "-json|-failfast"), home, choices)

    def targets(self, home: Path, choices: Sequence[Choice]) -> list[str]:
        packages = {f"./{posixpath.dirname(each.file)}".removesuffix("/") for each in choices}
        patterns = [list(_patterns(home, choice)) for choice in choices]
        if not all(patterns):  # a file of helpers, which any test of its package may use
            return sorted(packages)
        return [*sorted(packages), "-run", "|".join(p for each in patterns for p in each)]

    def run(self, call: Invocation) -> Iterable[TestResult]:
        go, test, *rest = self.select(call.command, call.home, call.choices)
        if call.choices:  # the run itself reports what does not compile
            call.compile([go, test, "-c", "-o", os.devnull, *rest])
        done = call.execute([go, test, "-json", "-count=1", *rest])
        return call.checked(done, _results(f"{done.stdout}\n{done.stderr}", call.project_files))

    def read(self, report: Path, files: ProjectFiles) -> list[TestResult]:
        return list(_results(report.read_text("utf-8", "replace"), files))


def _patterns(home: Path, choice: Choice) -> Iterator[str]:
    """A name that is no function of the file is a subtest, as the methods of a suite are."""
    functions = _TEST.findall(text_at(home, choice.file))
    names = [choice.name] if choice.name.partition("/")[0] in functions else functions
    for name in names:
        path = f"{name}/{choice.name}" if choice.name not in ("", name) else name
        yield "/".join(f"^{literal(part.replace(' ', '_'))}$" for part in path.split("/"))


def _test_files(files: ProjectFiles, package: str) -> dict[str, str]:
    """The file of each test function of a package."""
    folders = {posixpath.normpath(package)}
    for manifest in files.named("go.mod"):
        module = "".join(_MODULE.findall(text_at(files.root, manifest))[:1])
        if module and f"{package}/".startswith(f"{module}/"):
            inside = package.removeprefix(module).lstrip("/")
            folders = {posixpath.normpath(posixpath.join(posixpath.dirname(manifest), inside))}
    inside_project = (each for each in folders if not each.startswith(("/", "..")))
    paths = (path for each in inside_project for path in (files.root / each).glob("*_test.go"))
    names = sorted(path.relative_to(files.root).as_posix() for path in paths)
    return {test: file for file in names for test in _TEST.findall(text_at(files.root, file))}


def _results(output: str, files: ProjectFiles) -> Iterator[TestResult]:
    printed, running, failing = defaultdict[str, list[str]](list), dict[str, str](), set[str]()
    test_files = cache(lambda package: _test_files(files, package))
    # Before Go 1.24, what the compiler says is not among the events.
    plain = "".join(line for line in output.splitlines(keepends=True) if not line.startswith("{"))

    def result(test: str, outcome: Outcome, text: str, cause: Cause = "test") -> TestResult:
        package, _, name = test.partition("::")
        file = test_files(package).get(name.partition("/")[0], "")
        failing.update([package] if outcome == "failed" else [])
        cause = "hang" if _HANG.search(text) else cause
        return result_of(test, outcome, text, files, file, cause, near=file or package)

    for event in json_lines(output):
        package = event.get("Package") or event.get("ImportPath", "").partition(" ")[0]
        test, action = f"{package}::{event.get('Test', _WHOLE_PACKAGE)}", event.get("Action", "")
        if not (line := event.get("Output", "")).startswith(("=== ", "--- ")):
            printed[test].append(line)
        if action in ("run", "cont"):
            running[test] = package
        elif action == "pause":
            running.pop(test, None)
        elif action in _OUTCOMES and "Test" in event:
            running.pop(test, None)
            yield result(test, _OUTCOMES[action], "".join(printed[test]))
        elif action == "fail":  # a crash or a time-out leaves its tests without an outcome
            ended = [each for each in running if running[each] == package]
            text = "".join(line for each in (*ended, test) for line in printed[each])
            for each in ended:
                del running[each]
                yield result(each, "failed", text)
            if package not in failing:
                broken = f"{event.get('FailedBuild', '').partition(' ')[0]}::{_WHOLE_PACKAGE}"
                said = [plain, *(printed[broken] if broken != test else ()), text]
                cause: Cause = "load" if _NOT_BUILT.search(text) else "setup"
                yield result(test, "failed", "".join(said), cause)
    for package in set(_NOT_BUILT.findall(plain)) - failing:
        yield result(f"{package}::{_WHOLE_PACKAGE}", "failed", plain, "load")
    for test in running:
        yield result(test, "failed", "".join(printed[test]) or "it did not end", "hang")
