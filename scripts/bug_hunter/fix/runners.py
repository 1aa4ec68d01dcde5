"""The test runners: which one a test file needs, how it is started, and how it is read."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from bug_hunter.core.files import read_inside
from bug_hunter.fix.config import Check
from bug_hunter.fix.native_results import cargo_results, go_results, jest_results
from bug_hunter.languages import is_test_path, language_of
from bug_hunter.testing.junit import read_junit
from bug_hunter.testing.results import TestResult
from bug_hunter.testing.stack_traces import ProjectFiles

REPORT, FILES = "{junit}", "{files}"
DEFAULT_TIMEOUT_SECONDS = 1800.0
_LEAST_SECONDS = 30.0  # a busy machine must not look like a hang
Kind = Literal["pytest", "vitest", "jest", "node", "go", "cargo", "junit", "status"]

_PYTEST = re.compile(r"(?!\w+=)[^|&;<>$`]*\bpytest\b[^|&;<>$`]*")  # with no need of a shell
_CARGO = re.compile(r"((?:\w+=\S* )*cargo(?: \+\S+)? test)((?: [^|&;<>`]*)?)")
_CARGO_FLAGS = "--no-fail-fast --message-format=json-render-diagnostics"
# These would be given twice, or would leave out the names of the tests.
_CARGO_CLASHES = re.compile(r" (?:-q|--quiet|--no-fail-fast|--(?:message-)?format[= ]\S+)(?!\S)")
_DATA = (".json", ".txt", ".csv", ".yaml", ".yml", ".xml", ".html", ".md", ".snap", ".png")
_DJANGO_OR_UNITTEST = re.compile(r"\bunittest\b|manage\.py|runtests")
# These only start a runner that we start ourselves, to get a result for each test.
_WRAPPER = re.compile(r"(?:npm|pnpm|yarn|bun)(?: run)? test\b|.*\b(?:vitest|jest)\b|go test\b")


class Runner(NamedTuple):
    kind: Kind  # "status" has one result, the exit status of its command
    home: str = "."  # the folder that it starts in
    command: str = ""
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    pass_env: tuple[str, ...] = ()

    def within(self, seconds: float) -> "Runner":
        return self._replace(timeout=min(self.timeout, max(seconds, _LEAST_SECONDS)))


def _each_file(files: Sequence[PurePosixPath]) -> list[str]:
    return [f"./{path}" for path in files]


def _go_packages(files: Sequence[PurePosixPath]) -> list[str]:
    return sorted({f"./{path.parent}" for path in files}) or ["./..."]


def _junit_results(report: Path, known: ProjectFiles) -> Iterable[TestResult]:
    return read_junit([report], known).results


class Driver(NamedTuple):
    """How to get a result for each test. It has one of the two readers."""

    command: str = ""  # unless the runner has its own
    read_report: Callable[[Path, ProjectFiles], Iterable[TestResult]] | None = None
    read_output: Callable[[str, ProjectFiles], Iterable[TestResult]] | None = None
    targets: Callable[[Sequence[PurePosixPath]], list[str]] = _each_file
    shell_line: Callable[[str], str] | None = None  # from the command, if it needs a shell
    finds_tests: bool = True  # else even the whole suite is given as a list of files


def _cargo_line(command: str) -> str:
    """Cargo names each target on stderr, and the target names its tests on stdout."""
    return _CARGO.sub(rf"\1 {_CARGO_FLAGS}\2 2>&1", _CARGO_CLASHES.sub("", command), count=1)


DRIVERS: dict[Kind, Driver] = {
    "pytest": Driver(),  # memory/scratch_pytest.py runs it, for the tests reviewer too
    "status": Driver(),
    "junit": Driver(read_report=_junit_results),
    "vitest": Driver(f"vitest run --reporter=junit --outputFile={REPORT} {FILES}", _junit_results),
    "jest": Driver(f"jest --ci --json --outputFile={REPORT} {FILES}", jest_results),
    "node": Driver(
        f"node --test --test-reporter=junit --test-reporter-destination={REPORT} {FILES}",
        _junit_results,
        finds_tests=False,
    ),
    "go": Driver(f"go test -json -count=1 {FILES}", read_output=go_results, targets=_go_packages),
    "cargo": Driver("cargo test", read_output=cargo_results, shell_line=_cargo_line),
}


def runners_for(
    folder: Path, paths: Iterable[str], configured: Sequence[Check]
) -> dict[Runner, list[str]]:
    """The test files among `paths`, by runner."""
    found: dict[Runner, list[str]] = {}
    for path in filter(is_test_path, paths):
        if runner := _runner_of(folder, path, configured):
            found.setdefault(runner, []).append(path)
    return found


def other_suites(configured: Sequence[Check]) -> list[Runner]:
    """Commands whose tests need not be in test files, such as `make test` and `cargo test`."""
    return [
        runner
        for runner in map(_as_runner, configured)
        if runner.kind in ("status", "cargo") and not _WRAPPER.match(runner.command)
    ]


def family_of(path: str) -> str:
    return language.family if (language := language_of(path)) else ""


def _runner_of(folder: Path, path: str, configured: Sequence[Check]) -> Runner | None:
    around = [check for check in configured if PurePosixPath(path).is_relative_to(check.workspace)]
    named = [_as_runner(check) for check in sorted(around, key=lambda c: -len(c.workspace))]
    is_python, is_rust = (family_of(path) == family for family in ("python", "rust"))
    for runner in named:
        is_for_python = runner.kind == "pytest" or _DJANGO_OR_UNITTEST.search(runner.command)
        is_for_rust = runner.kind == "cargo"
        if runner.kind == "junit" or (is_python and is_for_python) or (is_rust and is_for_rust):
            return runner
    own = next((runner for runner in named if runner.kind == "status"), None)
    # A project's own command for Rust may choose features, without which a test is not built.
    is_own_needed = own and is_rust and not _WRAPPER.match(own.command)
    if is_own_needed or (detected := _detected(folder, path)) is None:
        return None if path.endswith(_DATA) else own
    return detected._replace(timeout=own.timeout, pass_env=own.pass_env) if own else detected


def _as_runner(check: Check) -> Runner:
    kind: Kind = "pytest" if _PYTEST.fullmatch(check.command) else "status"
    kind = "cargo" if _CARGO.fullmatch(check.command) else kind
    kind = "junit" if REPORT in check.command else kind
    home = check.workspace or "."
    return Runner(kind, home, check.command, check.timeout, tuple(check.pass_env))


def _detected(folder: Path, path: str) -> Runner | None:
    match family_of(path):
        case "python":
            return Runner("pytest")
        case "go":
            return next((Runner("go", home) for home, _ in _above(folder, path, "go.mod")), None)
        case "rust":
            crates = _above(folder, path, "Cargo.toml")
            return next((Runner("cargo", home) for home, _ in crates), None)
        case "javascript" if b"node:test" in (read_inside(folder, path) or b""):
            return Runner("node")
        case "javascript":
            kinds: tuple[Kind, ...] = ("vitest", "jest")
            named = (
                Runner(kind, home)
                for home, manifest in _above(folder, path, "package.json")
                for kind in kinds
                if f'"{kind}'.encode() in manifest
            )
            return next(named, None)
    return None


def _above(folder: Path, path: str, name: str) -> Iterator[tuple[str, bytes]]:
    """The files of that name in the folders above `path`, nearest first."""
    for parent in PurePosixPath(path).parents:
        if (text := read_inside(folder, str(parent / name))) is not None:
            yield str(parent), text
