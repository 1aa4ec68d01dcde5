"""`cargo test`, read from what it prints. Stable Rust has no report for programs to read."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from bug_hunter.core.processes import json_lines
from bug_hunter.core.terminal import without_colour
from bug_hunter.testing.results import Cause, Outcome, TestResult, shown_output
from bug_hunter.testing.runners.protocol import (
    Invocation,
    Runner,
    Suite,
    folder_with,
    installed,
    result_of,
    shell_line,
    text_at,
    without_options,
)
from bug_hunter.testing.selection import Choice, qualified
from bug_hunter.testing.stack_traces import ProjectFiles

_WHOLE_WORKSPACE = "cargo test --workspace"
_FLAGS = ("--no-fail-fast", "--message-format=json-render-diagnostics")
# These would be given twice, or would leave out the names of the tests.
_CLASHING = "-q|--quiet|--no-fail-fast", "--(?:message-)?format"
_TARGET_OPTIONS = "--(?:lib|bins|tests|examples|benches|doc|all-targets)", "--(?:test|bin|example)"
_KINDS = {"test": "tests", "bin": "src/bin", "example": "examples", "bench": "benches"}
_TEST_MARK = re.compile(r"#\[(?:\w+::)*(?:test|rstest|test_case)\b")
_DID_NOT_END = "it did not end"
_NOT_BUILT = re.compile(r"^error: (?:could not compile|failed to run custom build)", re.M)
_UNFINISHED = re.compile(
    r"^test (\S+) (?:has been running for over|(?:- should panic )?\.\.\. \Z)", re.M
)

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
# Not only at the start of a line: a test that ends its process leaves its own line unfinished.
_TARGET = re.compile(r" {3}(?:Running .*\.rs \((.+)\)|(Doc-tests \S+))$", re.M)
_MODE = r"(?: - (?:should panic|compile fail|compile))?"
# What a test's child process prints can come between the name and the outcome.
_TEST = re.compile(
    rf"^test ([^\n]+?){_MODE} \.\.\. (?:(?!\ntest ).)*?\b(ok$|FAILED$|ignored)", re.M | re.S
)
_TEST_OUTPUT = re.compile(r"^---- (.+) stdout ----$", re.M)
_FAILED_NAMES = re.compile(r"^failures:\n((?:    .+\n)+)\ntest result: FAILED", re.M)
_TARGET_FAILED = re.compile(r"error: (?:doc)?test failed, to rerun")
_STANDARD_HARNESS = re.compile(r"^running \d+ test", re.M)
_OVERFLOW = re.compile(r"^thread '(.+)'.* has overflowed its stack", re.M)
_NOISE = re.compile(r"^(?:thread '.*:$|note: .*RUST_BACKTRACE.*|stack backtrace:(?s:.*))", re.M)
_DOC_TEST_LINE = re.compile(r" \(line \d+\)$")  # left out of the id, because a fix moves it


class Cargo(Runner):
    family = "rust"
    program = r"(?:\S*/)?cargo(?: \+\S+)? test"
    default_command = "cargo test"
    has_test_files = False
    reports_starts = True

    def detect(self, folder: Path) -> str:
        if not (folder / "Cargo.toml").is_file():
            return ""
        return _WHOLE_WORKSPACE if "workspace" in _manifest(folder) else self.default_command

    def narrowed(self, suite: Suite) -> Suite | None:
        """It is a last resort, because a package alone lacks the features that others turn on."""
        return suite._replace(command="") if suite.command == _WHOLE_WORKSPACE else None

    def finds_tests_in(self, folder: Path, path: str) -> bool:
        return path.endswith(".rs") and _TEST_MARK.search(text_at(folder, path)) is not None

    def locate(self, test: Choice, folder: Path, files: ProjectFiles) -> list[Choice]:
        """A name may start at the top of the crate, as cargo prints it."""
        if not (test.file.endswith(".rs") and test.name):
            return []
        modules = "".join(f"{name}::" for name in _place(folder, test.file)[1])
        name = test.name.removeprefix(modules)
        return qualified(folder, _in_module(folder, test.file, name, is_root=not modules))

    def select(self, words: Sequence[str], home: Path, choices: Sequence[Choice]) -> list[str]:
        words = without_options(words, *_CLASHING)
        if not choices:
            return words
        end = words.index("--") if "--" in words else len(words)
        options = without_options(words[:end], *_TARGET_OPTIONS)
        places = {choice: _place(home, choice.file) for choice in choices}
        wanted = [option for targets, _ in places.values() for option in targets]
        # A choice of packages stays, because it decides which features are on.
        if not any(re.match(r"--workspace$|--all$|-p|--package", word) for word in options):
            packages = [folder_with("Cargo.toml", home, choice.file) for choice in choices]
            if any(each and each.parts for each in packages):
                manifests = (_manifest(home / each) for each in packages if each)
                wanted += [f"--package={m['package']['name']}" for m in manifests if "package" in m]
        names = ["::".join([*path, choice.name]) for choice, (_, path) in places.items()]
        for_harness = [*words[end + 1 :], *(names if all(names) else [])]
        for_harness += ["--exact"] if choices[0].name else []
        return [*options, *dict.fromkeys(wanted), *(["--", *for_harness] if for_harness else [])]

    def run(self, call: Invocation) -> Iterable[TestResult]:
        cargo, *words = self.select(call.command, call.home, call.choices)
        at = words.index("test") + 1
        if call.choices:
            built = call.compile([cargo, *words[:at], "--no-run", *words[at:]])
            if built.status != 0:
                raise call.not_loaded(built)
        # Cargo names each target on stderr and its tests on stdout, so the two are joined.
        line = shell_line([installed(cargo, call.env), *words[:at], *_FLAGS, *words[at:]]) + " 2>&1"
        # On one thread, a test is named when it starts, so that a hang can be placed.
        done = call.execute(line, {"RUST_TEST_THREADS": "1", **call.env} if call.choices else None)
        if _NOT_BUILT.search(without_colour(done.stdout)) and not _TARGET.search(done.stdout):
            raise call.not_loaded(done)
        return call.checked(done, _results(done.stdout, call.project_files))

    def read(self, report: Path, files: ProjectFiles) -> list[TestResult]:
        return list(_results(report.read_text("utf-8", "replace"), files))


def _manifest(folder: Path) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text_at(folder, "Cargo.toml"))
    return {}


def _targets(package: Path) -> dict[PurePosixPath, str]:
    """The option that chooses each target of a package, by the target's root file."""
    manifest = _manifest(package)
    found = {"src/main.rs": "--bins", manifest.get("lib", {}).get("path", "src/lib.rs"): "--lib"}
    for kind, folder in _KINDS.items():
        if manifest.get("package", {}).get("autobins" if kind == "bin" else f"auto{folder}", True):
            for path in (*package.glob(f"{folder}/*.rs"), *package.glob(f"{folder}/*/main.rs")):
                name = path.parent.name if path.parent != package / folder else path.stem
                found[path.relative_to(package).as_posix()] = f"--{kind}={name}"
        for own in manifest.get(kind, ()):
            found[own.get("path", f"{folder}/{own.get('name')}.rs")] = f"--{kind}={own.get('name')}"
    return {PurePosixPath(root): each for root, each in found.items() if (package / root).is_file()}


def _place(folder: Path, file: str) -> tuple[list[str], list[str]]:
    """The options for the targets that a file may be part of, and its module's path in them."""
    package = folder_with("Cargo.toml", folder, file) or PurePosixPath()
    path, targets = PurePosixPath(file).relative_to(package), _targets(folder / package)
    if path in targets:
        return [targets[path]], []
    for top in path.parents:
        if roots := [root for root in targets if root.parent == top]:
            modules = [p for p in path.relative_to(top).with_suffix("").parts if p != "mod"]
            declares = re.compile(rf"\bmod {re.escape(''.join(modules[:1]))};").search
            owners = [root for root in roots if declares(text_at(folder, str(package / root)))]
            return [targets[root] for root in owners or roots], modules
    return [], []


def _in_module(folder: Path, file: str, name: str, *, is_root: bool = False) -> Choice:
    """A test under the file of the innermost module in its name that has one."""
    path, (module, _, rest) = PurePosixPath(file), name.partition("::")
    owns_folder = is_root or path.name in ("lib.rs", "main.rs", "mod.rs")
    inside = path.parent if owns_folder else path.with_suffix("")
    for inner in (inside / f"{module}.rs", inside / module / "mod.rs"):
        if rest and (folder / inner).is_file() and f"mod {module} {{" not in text_at(folder, file):
            return _in_module(folder, str(inner), rest)
    return Choice(file, name)


def _results(output: str, files: ProjectFiles) -> Iterator[TestResult]:
    sources = {
        PureWindowsPath(event["executable"]).name: event["target"]["src_path"]
        for event in json_lines(output)
        if event.get("reason") == "compiler-artifact" and event.get("executable")
    }
    parts = _TARGET.split(without_colour(output).replace("\r\n", "\n"))[1:]
    for program, docs, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        source = sources.get(PureWindowsPath(program or "").name, "")
        file = files.find(source) or ""
        yield from _target_results(files, docs or file or source, text, file)


def _target_results(files: ProjectFiles, target: str, text: str, root: str) -> Iterator[TestResult]:
    """A target that crashes, or has a harness of its own, is one result."""
    progress, _, details = text.partition("\nfailures:\n")
    _, *printed = _TEST_OUTPUT.split(details.rpartition("\nfailures:\n")[0])
    traces = dict(zip(printed[::2], printed[1::2], strict=True))
    traces |= dict.fromkeys(_OVERFLOW.findall(progress), "it has overflowed its stack")
    outcomes = {name: _OUTCOMES[word] for name, word in _TEST.findall(progress)}
    hung = [name for name in _UNFINISHED.findall(progress) if name not in outcomes]
    traces |= dict.fromkeys([] if _TARGET_FAILED.search(text) else hung, _DID_NOT_END)
    listed = "".join(_FAILED_NAMES.findall(text)[-1:]).splitlines()
    outcomes |= dict.fromkeys([*map(str.strip, listed), *traces], _OUTCOMES["FAILED"])
    for name, outcome in outcomes.items():
        test, trace = Choice(target, _DOC_TEST_LINE.sub("", name)), traces.get(name, "")
        test = _in_module(files.root, root, name, is_root=True) if root else test
        cause: Cause = "load" if "Couldn't compile the test" in trace else "test"
        cause = "hang" if trace == _DID_NOT_END else cause
        result = result_of(str(test), outcome, trace, files, root and test.file, cause)
        yield replace(result, message=shown_output(_NOISE.sub("", trace))) if trace else result
    if _TARGET_FAILED.search(text) and "failed" not in outcomes.values():
        yield result_of(target, "failed", text, files, root)
    elif not (outcomes or _STANDARD_HARNESS.search(text)):
        yield result_of(target, "passed", "", files, root)
