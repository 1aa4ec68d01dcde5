"""The table of test runners, and the choice of one for a command or a test file."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from bug_hunter.languages import family_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.testing.runners import commands, go, javascript, python, rust
from bug_hunter.testing.runners.protocol import Runner, Suite

# The first that recognises a command, or detects a file, gets it. "status" recognises any command.
RUNNERS: dict[str, Runner] = {
    "junit": commands.JUnitCommand(),
    "cargo": rust.Cargo(),
    "pytest": python.Pytest(),
    "node": javascript.NodeTest(),
    "vitest": javascript.Vitest(),
    "jest": javascript.Jest(),
    "go": go.GoTest(),
    "status": commands.ExitStatus(),
}

_DATA = (".json", ".txt", ".csv", ".yaml", ".yml", ".xml", ".html", ".md", ".snap", ".png")
# These only start a runner that we start ourselves, to get a result for each test.
_WRAPPER = re.compile(r"(?:npm|pnpm|yarn|bun)(?: run)? test\b|.*\b(?:vitest|jest)\b|go test\b")


def configured_suite(command: str, home: str, timeout: float, pass_env: Iterable[str]) -> Suite:
    name = next(name for name, runner in RUNNERS.items() if runner.recognises(command))
    return Suite(name, home or ".", command, timeout, tuple(pass_env))


def suites_for(
    folder: Path, paths: Iterable[str], configured: Sequence[Suite]
) -> dict[Suite, list[str]]:
    """The test files among `paths`, by the suite that runs them."""
    found: dict[Suite, list[str]] = {}
    for path in filter(is_test, paths):
        if suite := _suite_of(folder, path, configured):
            found.setdefault(suite, []).append(path)
    return found


def suites_without_files(configured: Sequence[Suite]) -> list[Suite]:
    """Commands whose tests need not be in test files, such as `make test` and `cargo test`."""
    return [
        suite
        for suite in configured
        if not (RUNNERS[suite.runner].takes_files or _WRAPPER.match(suite.command))
    ]


def _suite_of(folder: Path, path: str, configured: Sequence[Suite]) -> Suite | None:
    around = [suite for suite in configured if PurePosixPath(path).is_relative_to(suite.home)]
    around.sort(key=lambda suite: -len(PurePosixPath(suite.home).parts))
    for suite in around:
        if RUNNERS[suite.runner].covers(suite.command, path):
            return suite
    # A command with only an exit status is the last resort: it has no result for each test.
    own = next((suite for suite in around if suite.runner == "status"), None)
    detected = _detected(folder, path)
    if detected is None:
        return None if path.endswith(_DATA) else own
    if own is None:
        return detected
    if RUNNERS[detected.runner].yields_to_project_command and not _WRAPPER.match(own.command):
        return own
    return detected._replace(timeout=own.timeout, pass_env=own.pass_env)


def _detected(folder: Path, path: str) -> Suite | None:
    for name, runner in RUNNERS.items():
        if runner.family == family_of(path) and (home := runner.detect(folder, path)):
            return Suite(name, home)
    return None
