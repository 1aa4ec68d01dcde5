"""The table of test runners, and the choice of one for a command or a test file."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path, PurePosixPath

from bug_hunter.languages import family_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.testing.runners import commands, go, javascript, python, rust, scripts, tox
from bug_hunter.testing.runners.command_lines import Step, scripts_at, split, steps
from bug_hunter.testing.runners.protocol import Runner, Suite, folder_with

# The first that recognises a command, or detects a project, gets it. "status" takes any command.
RUNNERS: dict[str, Runner] = {
    "junit": commands.JUnitCommand(),
    "tox": tox.Tox(),
    "django": python.Django(),
    "unittest": python.Unittest(),
    "pytest": python.Pytest(),
    "vitest": javascript.Vitest(),
    "jest": javascript.Jest(),
    "mocha": javascript.Mocha(),
    "jasmine": javascript.Jasmine(),
    "node": javascript.NodeTest(),
    "go": go.GoTest(),
    "cargo": rust.Cargo(),
    "script": scripts.Script(),
    "status": commands.ExitStatus(),
}

_DATA = (".json", ".txt", ".csv", ".yaml", ".yml", ".xml", ".html", ".md", ".snap", ".png")
# A package of each family has one of these. Other Python tests run from the top.
_MANIFESTS = {
    "python": "manage.py",
    "javascript": "package.json",
    "go": "go.mod",
    "rust": "Cargo.toml",
}
# These only start a runner that we start ourselves, to get a result for each test.
_WRAPPER = re.compile(r"(?:npm|pnpm|yarn|bun)(?: -r)?(?: run)? test\b")
_BUILDS = re.compile(r"\b(?:build|compile|generate|codegen|rollup|tsup|webpack|babel|tshy)\b")
_EMITS = re.compile(r"tsc\b(?!.*--noEmit)")
_COMPILING_RUNNERS = ("vitest", "jest")  # before these, `tsc` only checks types


def runner_of(command: str) -> str:
    return next(name for name, runner in RUNNERS.items() if runner.recognises(command))


def configured_suite(command: str, home: str, timeout: float, pass_env: Iterable[str]) -> Suite:
    return Suite(runner_of(command), home or ".", command, timeout, tuple(pass_env))


def usual_command(folder: Path, family: str) -> str:
    """What runs the tests of one family of languages in the package at `folder`, if anything."""
    found = (runner.detect(folder) for runner in RUNNERS.values() if runner.family == family)
    return next(filter(None, found), "")


def suites_for(
    folder: Path, paths: Iterable[str], configured: Sequence[Suite], *, are_tests: bool = False
) -> dict[Suite, list[str]]:
    """The test files among `paths`, by the suite that runs them."""
    finder, found = _Finder(folder, configured), dict[Suite, list[str]]()
    for path in paths:
        inside = (runner.finds_tests_in(folder, path) for runner in RUNNERS.values())
        script = (s for s in configured if s.runner == "script" and s.command == path)
        is_a_test = are_tests or is_test(path) or any(inside)
        if suite := next(script, None) or (finder.suite_of(path) if is_a_test else None):
            found.setdefault(suite, []).append(path)
    return found


def suites_without_files(configured: Sequence[Suite]) -> list[Suite]:
    """Commands whose tests need not be in test files, such as `make test` and `cargo test`."""
    return [
        suite
        for suite in configured
        if not (RUNNERS[suite.runner].has_test_files or _is_wrapper(suite.command))
    ]


def files_to_list(folder: Path, suite: Suite, files: Sequence[str]) -> list[str]:
    """What a runner must be given to run the whole suite. Its command may leave some files out."""
    if RUNNERS[suite.runner].finds_tests:
        return []
    targets = (t for t in _targets_of(folder, suite) if "*" in t[:-1] or (folder / t[:-1]).exists())
    named = [[path for path in files if fnmatch(path, target)] for target in targets]
    # A target that we cannot match may load any of them.
    return sorted(set().union(*named) if named and all(named) else files)


def _is_wrapper(command: str) -> bool:
    ends_in_runner = runner_of(command.rpartition("&&")[2]) != "status"
    return bool(_WRAPPER.match(command)) or ("&&" in command and ends_in_runner)


class _Finder:
    """It reads each package's files once, however many tests the package has."""

    def __init__(self, folder: Path, configured: Sequence[Suite]) -> None:
        self._folder = folder
        self._configured = sorted(configured, key=lambda each: -len(PurePosixPath(each.home).parts))
        self._inside = cache(lambda suite: list(_suites_inside(folder, suite)))
        self._usual = cache(lambda home, family: list(_usual_suites(folder, home, family)))
        self._named_by_other_steps = cache(lambda suite: _named_by_other_steps(folder, suite))
        self._targets = cache(lambda suite: _targets_of(folder, suite))

    def suite_of(self, path: str) -> Suite | None:
        around = [
            each for each in self._configured if PurePosixPath(path).is_relative_to(each.home)
        ]
        for suite in around:
            if chosen := self._best(self._inside(suite), path):
                return chosen
        # A command with only an exit status is the last resort: it has no result for each test.
        own = next((suite for suite in around if suite.runner == "status"), None)
        detected = self._detected(path)
        if detected is None:
            return own if own and not path.endswith(_DATA) and self._may_run(own, path) else None
        if own is None:
            return detected
        if detected.runner == "cargo" and not _is_wrapper(own.command):
            return own  # it may choose features, without which a test is not built
        return detected._replace(timeout=own.timeout, pass_env=own.pass_env)

    def _may_run(self, suite: Suite, path: str) -> bool:
        """Not if the file can only be a fixture of the runners that we start ourselves."""
        top = PurePosixPath(path).relative_to(suite.home).parts[0]
        named = self._named_by_other_steps(suite)
        return bool(family_of(path)) or not self._inside(suite) or top in named

    def _detected(self, path: str) -> Suite | None:
        family = family_of(path)
        manifest = _MANIFESTS.get(family, "")
        homes = [
            str(up)
            for up in PurePosixPath(path).parents
            if (self._folder / up / manifest).is_file()
        ]
        homes += ["."] if family == "python" else []
        found = filter(None, (self._best(self._usual(home, family), path) for home in homes))
        if nearest := next(found, None):
            if nearest.command or RUNNERS[nearest.runner].is_set_up_in(self._folder / nearest.home):
                return nearest
            return next((outer for outer in found if outer.runner == nearest.runner), nearest)
        if family == "javascript" and RUNNERS["node"].covers(self._folder, path):
            return Suite("node", str(folder_with(manifest, self._folder, path) or "."))
        return None

    def _best(self, suites: Sequence[Suite], path: str) -> Suite | None:
        """One that names the file, else one that names none, else any of the right kind."""
        inside = (each for each in suites if PurePosixPath(path).is_relative_to(each.home))
        able = [each for each in inside if RUNNERS[each.runner].covers(self._folder, path)]
        naming = [each for each in able if any(fnmatch(path, t) for t in self._targets(each))]
        return next(
            iter(naming or [each for each in able if not self._targets(each)] or able), None
        )


def other_setups(folder: Path, suite: Suite) -> list[Suite]:
    """The package's other scripts that start the same runner, with another config."""
    usual = _usual_suites(folder, suite.home, RUNNERS[suite.runner].family)
    same = (each for each in usual if each[:2] == suite[:2] and each.command != suite.command)
    setups = {
        found[0]: suite._replace(command=each.command, build=each.build)
        for each in reversed(list(same))
        if (found := re.search(r" (?:-c|--config)[ =]\S+", each.command))
    }
    return list(setups.values())


def _named_by_other_steps(folder: Path, suite: Suite) -> set[str]:
    lines = (step.line for step in steps(suite.command, folder / suite.home))
    others = " ".join(line for line in lines if runner_of(line) == "status")
    return set(re.findall(r"[\w.-]+", others))


def _usual_suites(folder: Path, home: str, family: str) -> Iterator[Suite]:
    if family == "javascript":
        scripts = [name for name in scripts_at(folder / home) if re.match(r"(?:test|unit)\b", name)]
        for name in sorted(scripts, key=lambda name: (name != "test", "unit" not in name)):
            yield from _suites_inside(folder, Suite("status", home, f"npm run {name}"))
    command = usual_command(folder / home, family)
    name = runner_of(command)
    if command and (name != "pytest" or home == "."):
        yield Suite(name, home, "" if command == RUNNERS[name].default_command else command)


def _suites_inside(folder: Path, suite: Suite) -> Iterator[Suite]:
    """The runners that a command starts, each with its own flags, variables and build."""
    if suite.runner != "status":
        yield suite
        return
    earlier: list[Step] = []
    for step in steps(suite.command, folder / suite.home):
        home = posixpath.normpath(posixpath.join(suite.home, step.home))
        if (name := runner_of(step.line)) == "status":
            earlier.append(step)
        elif not home.startswith(("..", "/")):
            builds = [s.line for s in earlier if s.home == step.home and _is_build(s, name)]
            yield suite._replace(
                runner=name, home=home, command=step.line, build=" && ".join(builds)
            )


def _is_build(step: Step, runner: str) -> bool:
    """Linters and other suites that a script runs first say nothing about these tests."""
    emits = runner not in _COMPILING_RUNNERS and _EMITS.match(step.line)
    return bool(emits or _BUILDS.search(" ".join([*step.scripts, *step.line.split()[:3]])))


def _targets_of(folder: Path, suite: Suite) -> list[str]:
    """Patterns for the files that a suite's command names."""
    targets = RUNNERS[suite.runner].parts(split(suite.command)[1], folder / suite.home)[2]
    paths = (posixpath.normpath(posixpath.join(suite.home, target)) for target in targets)
    return [re.sub(r"\*\*/|\{.*\}|\.\.\.", "*", path) + "*" for path in paths]
