"""`cargo test`, read from what it prints. Stable Rust has no report for programs to read."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from bug_hunter.core.processes import json_lines
from bug_hunter.core.terminal import without_colour
from bug_hunter.redaction import redact_text
from bug_hunter.testing.results import Outcome, TestResult
from bug_hunter.testing.runners.protocol import Invocation, Runner, files_above
from bug_hunter.testing.stack_traces import project_frames

_COMMAND = re.compile(r"((?:\w+=\S* )*cargo(?: \+\S+)? test)((?: [^|&;<>`]*)?)")
_FLAGS = "--no-fail-fast --message-format=json-render-diagnostics"
# These would be given twice, or would leave out the names of the tests.
_CLASHING_FLAGS = re.compile(r" (?:-q|--quiet|--no-fail-fast|--(?:message-)?format[= ]\S+)(?!\S)")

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
    default_command = "cargo test"
    takes_files = False
    yields_to_project_command = True  # it may choose features, without which a test is not built

    def recognises(self, command: str) -> bool:
        return _COMMAND.fullmatch(command) is not None

    def detect(self, folder: Path, path: str) -> str | None:
        return next(iter(files_above("Cargo.toml", folder, path)), None)

    def command(self, configured: str, root: Path) -> str:
        """Cargo names each target on stderr and its tests on stdout, so the two are joined."""
        line = _CLASHING_FLAGS.sub("", configured or self.default_command)
        return _COMMAND.sub(rf"\1 {_FLAGS}\2 2>&1", line, count=1)

    def run(self, call: Invocation) -> Iterable[TestResult]:
        done = call.execute()
        return call.checked(done, _results(call, done.stdout))


def _results(call: Invocation, output: str) -> Iterator[TestResult]:
    """A test is named after the root file of its target."""
    sources = {
        PureWindowsPath(event["executable"]).name: event["target"]["src_path"]
        for event in json_lines(output)
        if event.get("reason") == "compiler-artifact" and event.get("executable")
    }
    parts = _TARGET.split(without_colour(output).replace("\r\n", "\n"))[1:]
    for program, docs, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        source = sources.get(PureWindowsPath(program or "").name, "")
        file = call.project_files.find(source) or ""
        yield from _target_results(call, docs or file or source, text, file)


def _target_results(call: Invocation, target: str, text: str, file: str) -> Iterator[TestResult]:
    """A target that crashes, or has a harness of its own, is one result."""
    progress, _, details = text.partition("\nfailures:\n")
    _, *printed = _TEST_OUTPUT.split(details.rpartition("\nfailures:\n")[0])
    traces = dict(zip(printed[::2], printed[1::2], strict=True))
    traces |= dict.fromkeys(_OVERFLOW.findall(progress), "it has overflowed its stack")
    outcomes = {name: _OUTCOMES[word] for name, word in _TEST.findall(progress)}
    listed = "".join(_FAILED_NAMES.findall(text)[-1:]).splitlines()
    outcomes |= dict.fromkeys([*map(str.strip, listed), *traces], _OUTCOMES["FAILED"])
    for name, outcome in outcomes.items():
        test, trace = f"{target}::{_DOC_TEST_LINE.sub('', name)}", traces.get(name, "")
        message = redact_text(_NOISE.sub("", trace).strip())
        frames = project_frames(trace, call.project_files, file)
        yield TestResult(test, outcome, message, frames, file)
    if _TARGET_FAILED.search(text) and "failed" not in outcomes.values():
        yield call.result(target, "failed", text, file)
    elif not (outcomes or _STANDARD_HARNESS.search(text)):
        yield call.result(target, "passed", "", file)
