"""Tracing Go tests: the test program is built with counters, and started once for each test."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise, takewhile
from pathlib import Path

from bug_hunter.core import json_text, processes
from bug_hunter.core.errors import IncompleteError
from bug_hunter.testing.results import TestResult
from bug_hunter.testing.stack_traces import ProjectFiles
from bug_hunter.testing.tracing import go_checks
from bug_hunter.testing.tracing.blocks import Body, Counts, Covered, difference
from bug_hunter.testing.tracing.plan import Launch, in_tracing_order

# Each test costs a process. A small suite is traced this many tests deep, a large one by a share.
LEAST_TESTS, SHARE_OF_TESTS, MOST_TESTS = 30, 0.1, 300
MOST_PACKAGES = 3  # each costs a build
MOST_SUBTESTS = 12  # each repeats the setup of its parent
MOST_TESTS_WITH_MAIN = 12  # each repeats `TestMain`, which may start a database
# A failing test is cut into this many parts at the checks that it got past. Each costs a process.
MOST_PARTS, MOST_CUT_TESTS = 6, 3

_BUILD_FLAG = re.compile(r"--?(?:(race|trimpath)|(tags|mod|modfile|overlay|ldflags|gcflags))(=.*)?")
_LISTING = "{{if and .Module .Module.Main}}{{.ImportPath}}\t{{.Dir}}{{end}}"
_BLOCK = re.compile(rb"^(.+):(\d+)\.(\d+),(\d+)\.\d+ \d+ (\d+)$", re.M)
_FUNCTION = re.compile(rb"func\b|var .*\bfunc\b")


def trace(
    launch: Launch, results: Sequence[TestResult], root: Path, _files: ProjectFiles
) -> dict[str, Covered]:
    # A test fails along with its subtest, which alone says where.
    parents = {each.id.rpartition("/")[0] for each in results if each.outcome == "failed"}
    ignored = parents | {f"{_package(each)}::TestMain" for each in results}
    failing, passing = in_tracing_order([each for each in results if each.id not in ignored])
    budget = min(MOST_TESTS, max(LEAST_TESTS, int(SHARE_OF_TESTS * len(results))))
    packages = list(dict.fromkeys(map(_package, failing)))[:MOST_PACKAGES]
    covered: dict[str, Covered] = {}
    profiles = _Profiles(root)
    for package in packages:
        with processes.scratch_folder() as scratch:
            failed = [each for each in failing if _package(each) == package]
            own = (each for each in results if _package(each) == package)
            panicked = any("panic: " in each.message + each.output for each in own)
            program = _Program(launch, package, scratch, recovers=panicked)
            limit = MOST_TESTS_WITH_MAIN if program.has_main else budget // len(packages)
            passed = [each for each in passing if _package(each) == package]
            if panicked:  # The tests after it never ran.
                later = (TestResult(test, "passed") for test in program.tests())
                known = {each.id for each in results}
                passed += [each for each in later if each.id not in known]
            failed, passed = failed[: limit // 2], _worth_tracing(passed, failed)
            for test in [*failed, *passed][:limit]:
                if profile := program.profile_of(test):
                    covered[test.id] = Covered(profiles.counts(profile, program.folders))
            for test in [] if program.has_main else failed[:MOST_CUT_TESTS]:
                if test.id in covered and (parts := _in_parts(test, program, profiles)):
                    covered[test.id] = covered[test.id]._replace(parts=parts)
    return covered


def _in_parts(test: TestResult, program: "_Program", profiles: "_Profiles") -> list[Counts]:
    """What it ran between its checks, up to the first that fails. Empty if runs do not agree."""
    whole, checks = program.profile_until(test, 0)
    if not whole or not checks:
        return []
    stops = sorted({1 + (checks - 1) * part // MOST_PARTS for part in range(MOST_PARTS + 1)})
    passed = TestResult(test.id, "passed")
    found = list(takewhile(bool, (program.profile_until(passed, stop)[0] for stop in stops)))
    totals = [profiles.counts(profile, program.folders) for profile in (*found, whole)]
    parts = [difference(later, earlier) for earlier, later in pairwise([{}, *totals])]
    # The rows of a map, for one, come in another order each time.
    is_steady = all(min(blocks) >= 0 for part in parts for blocks in part.values())
    return parts if is_steady and len(found) == len(stops) else []


def _package(test: TestResult) -> str:
    return test.id.partition("::")[0]


def _path(test: TestResult) -> list[str]:
    return test.id.partition("::")[2].split("/")


def _worth_tracing(passing: Sequence[TestResult], failed: Sequence[TestResult]) -> list[TestResult]:
    """Whole tests, after some subtests of those that failed."""
    parents = {_path(test)[0] for test in failed}
    siblings = [test for test in passing if _path(test)[0] in parents]
    return [*siblings[:MOST_SUBTESTS], *(test for test in passing if len(_path(test)) == 1)]


class _Program:
    """One package's tests, built with counters in all of the project's code that they import."""

    def __init__(self, launch: Launch, package: str, scratch: Path, *, recovers: bool) -> None:
        self._launch, self._package, self._scratch = launch, package, scratch
        self._file = scratch / "traced.test.exe"
        rows = self._go("list", "-deps", "-test", "-f", _LISTING, package).splitlines()
        listed = (row.partition("\t") for row in rows if row)
        self.folders = {name.partition(" ")[0]: Path(folder) for name, _, folder in listed}
        if package not in self.folders:
            raise IncompleteError(f"{package} is not a package of the main module")
        self._home = self.folders[package]
        sources = _read(self._home, "*_test.go")
        self.has_main = any(b"\nfunc TestMain(" in text for text in sources.values())
        own = {name for name in self.folders if name not in (f"{package}.test", f"{package}_test")}
        helpers = {name: _test_helpers(self.folders[name]) for name in own - {package}}
        counted = ",".join(sorted(name for name in own if not helpers.get(name)))
        options = ["-c", "-vet=off", "-covermode=atomic", f"-coverpkg={counted}"]
        options += ["-o", str(self._file), package]
        sources = go_checks.recovering(sources) if recovers else sources
        shared = {file: text for each in helpers.values() for file, text in each.items()}
        try:
            self._go("test", self._overlay(go_checks.stoppable(sources | shared)), *options)
        except IncompleteError:  # Whole tests are still worth tracing.
            self._go("test", self._overlay(sources), *options)

    def _overlay(self, copies: Mapping[Path, bytes]) -> str:
        """The option that builds with these texts. No file of the project changes."""
        replaced = {str(file): str(self._scratch / f"{n}.go") for n, file in enumerate(copies)}
        for file, text in copies.items():
            Path(replaced[str(file)]).write_bytes(text)
        overlay = self._scratch / "overlay.json"
        overlay.write_bytes(json_text.dumps({"Replace": replaced}))
        return f"-overlay={overlay}"

    def tests(self) -> list[str]:
        """All of them, unless the user chose some."""
        if any(word.lstrip("-").startswith(("run", "skip")) for word in self._launch.command):
            return []
        listed = self._run([str(self._file), "-test.list=^Test"], self._home).stdout
        return [f"{self._package}::{name}" for name in re.findall(r"^Test\w*$", listed, re.M)]

    def _go(self, action: str, *arguments: str) -> str:
        go, *words = self._launch.command
        # The build is quicker without symbols and inlining. The user's own flags come later.
        command = [go, action, "-ldflags=-s -w", "-gcflags=-l", *_build_flags(words), *arguments]
        done = self._run(command, self._launch.cwd)
        if done.status:
            raise IncompleteError(f"`go {action}` failed: {done.stderr.strip()[-300:]}")
        return done.stdout

    def _run(self, command: Sequence[str], cwd: Path, **variables: str) -> processes.Finished:
        env = {**self._launch.env, "PWD": str(cwd), **variables}
        done = processes.run(command, cwd=cwd, env=env, timeout=self._launch.timeout)
        if done.status is None:
            raise IncompleteError("the second run hung")
        return done

    def profile_until(self, test: TestResult, stop: int) -> tuple[bytes, int]:
        """Stops after so many checks, or at the first that fails. Also says how many passed."""
        tally = self._scratch / "tally"
        tally.write_bytes(b"")
        variables = {
            go_checks.TEST_VARIABLE: "/".join(_path(test)),
            go_checks.STOP_VARIABLE: str(stop),
            go_checks.TALLY_VARIABLE: str(tally),
        }
        try:
            return self.profile_of(test, **variables), tally.stat().st_size
        except IncompleteError:  # Its clean-up waits for something that it had yet to do.
            return b"", 0

    def profile_of(self, test: TestResult, **variables: str) -> bytes:
        """Empty if the test, run alone, does not end as it did before."""
        profile = self._scratch / "profile"
        profile.unlink(missing_ok=True)
        pattern = "/".join(f"^{re.escape(name)}$" for name in _path(test))
        command = [str(self._file), f"-test.run={pattern}", f"-test.coverprofile={profile}"]
        command += ["-test.short"] if {"-short", "--short"} & {*self._launch.command} else []
        failed = bool(self._run(command, self._home, **variables).status)
        is_same = failed == (test.outcome == "failed")
        return profile.read_bytes() if is_same and profile.exists() else b""


def _read(folder: Path, pattern: str) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in sorted(folder.glob(pattern))}


def _test_helpers(folder: Path) -> dict[Path, bytes]:
    """The files that take a `*testing.T`, in a package such as `testutil`. It is no suspect."""
    sources = _read(folder, "*.go") if "test" in folder.name else {}
    return {
        file: text
        for file, text in sources.items()
        if not file.name.endswith("_test.go") and go_checks.TAKES_TEST.search(text)
    }


def _build_flags(words: Sequence[str]) -> Iterator[str]:
    for place, word in enumerate(words):
        if flag := _BUILD_FLAG.fullmatch(word):
            yield from words[place : place + (2 if flag[2] and not flag[3] else 1)]


class _Profiles:
    """Reads cover profiles. Those of one program list the same blocks, so they are parsed once."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._places: dict[bytes, tuple[Body, int] | None] = {}

    def counts(self, profile: bytes, folders: Mapping[str, Path]) -> Counts:
        counts: dict[Body, list[int]] = {}
        for row in profile.splitlines()[1:]:
            if row.endswith(b" 0"):
                continue
            block, _, count = row.rpartition(b" ")
            if block not in self._places:
                self._learn(profile, folders)
            if place := self._places.setdefault(block, None):
                body, number = place
                counts.setdefault(body, [0] * len(body.blocks))[number] += int(count)
        return counts

    def _learn(self, profile: bytes, folders: Mapping[str, Path]) -> None:
        rows = {row[0].rpartition(b" ")[0]: row for row in _BLOCK.finditer(profile)}
        new = sorted(
            (row[1].decode(), int(row[2]), int(row[3]), int(row[4]), block)
            for block, row in rows.items()
            if block not in self._places
        )
        self._places |= dict.fromkeys(row[-1] for row in new)
        for name, in_file in groupby(new, key=lambda row: row[0]):
            package, _, base = name.rpartition("/")
            path = (folders.get(package, Path(package)) / base).resolve()
            if path.is_relative_to(self._root) and path.is_file():
                self._learn_file(path, [(row[1], row[3], row[4]) for row in in_file])

    def _learn_file(self, path: Path, blocks: Sequence[tuple[int, int, bytes]]) -> None:
        lines = path.read_bytes().split(b"\n")
        starts = [number for number, line in enumerate(lines, 1) if _FUNCTION.match(line)]
        file = path.relative_to(self._root).as_posix()
        for _, group in groupby(blocks, key=lambda block: bisect_right(starts, block[0])):
            own = list(group)
            body = Body(file, own[0][0], [(first, last) for first, last, _ in own])
            self._places |= {block[2]: (body, number) for number, block in enumerate(own)}
