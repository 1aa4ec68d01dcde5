"""Which runner a test file needs: the configured one, or else the one that the project shows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from bug_hunter.core.files import read_inside
from bug_hunter.fix.config import Check
from bug_hunter.graph.languages import is_test_path, language_of

REPORT, FILES = "{junit}", "{files}"
DEFAULT_TIMEOUT_SECONDS = 1800.0
_LEAST_SECONDS = 30.0  # a busy machine must not look like a hang
Kind = Literal["pytest", "vitest", "jest", "node", "go", "junit", "status"]

_PYTEST = re.compile(r"(?!\w+=)[^|&;<>$`]*\bpytest\b[^|&;<>$`]*")  # with no need of a shell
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
    """Test commands that no runner stands for, such as `make test`."""
    return [
        runner
        for runner in map(_as_runner, configured)
        if runner.kind == "status" and not _WRAPPER.match(runner.command)
    ]


def family_of(path: str) -> str:
    return language.family if (language := language_of(path)) else ""


def _runner_of(folder: Path, path: str, configured: Sequence[Check]) -> Runner | None:
    around = [check for check in configured if PurePosixPath(path).is_relative_to(check.workspace)]
    named = [_as_runner(check) for check in sorted(around, key=lambda c: -len(c.workspace))]
    is_python = family_of(path) == "python"
    for runner in named:
        is_for_python = runner.kind == "pytest" or _DJANGO_OR_UNITTEST.search(runner.command)
        if runner.kind == "junit" or (is_python and is_for_python):
            return runner
    own = next((runner for runner in named if runner.kind == "status"), None)
    if (detected := _detected(folder, path)) is None or (own and detected.kind == "status"):
        return None if path.endswith(_DATA) else own
    return detected._replace(timeout=own.timeout, pass_env=own.pass_env) if own else detected


def _as_runner(check: Check) -> Runner:
    kind: Kind = "pytest" if _PYTEST.fullmatch(check.command) else "status"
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
            return next((Runner("status", home, "cargo test") for home, _ in crates), None)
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
