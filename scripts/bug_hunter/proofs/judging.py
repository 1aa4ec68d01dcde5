"""Deciding what a test shows, by running it with the change, without it, and with a fix."""

import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from bug_hunter.core.contracts import Observation, Proof, ProofOutcome, VerdictItem
from bug_hunter.core.patches import Files, make_patch, patched
from bug_hunter.graph import Graph
from bug_hunter.graph.model import file_of
from bug_hunter.languages import language_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.proofs.project import Project
from bug_hunter.proofs.trial import Trial
from bug_hunter.redaction import redact_text
from bug_hunter.reviewers.debate.fixes import with_suggested_fix
from bug_hunter.reviewers.tests.undoing import contents_after
from bug_hunter.testing.reproduction import flaw_in, flaw_in_failure, may_be_old_call, uses_mocks
from bug_hunter.testing.results import Results, TestResult, TestRun, passes
from bug_hunter.testing.runners.protocol import MissingProgramError, SuiteError
from bug_hunter.testing.selection import name_to_run

RUNS = 3  # on each side
_LONGEST_OUTPUT = 3000
_MOST_OWN_TESTS = 200
_SLOWDOWN, _LEAST_SECONDS = 4, 20.0
# What differs between two runs of one failure: line numbers, addresses, times and scratch files.
_INCIDENTAL = re.compile(r":\d+|line \d+|0x[0-9a-f]+|\d+(?:\.\d+)? ?m?s\b|/tmp/\S+")
_TEXT_TOOLS = re.compile(r"\b(?:[ef]?grep|rg|awk|sed|cmp|diff|cat|head|tail|wc|\w+sum)\b")
_CHECK = re.compile(r"assert|expect|raises|should|want|require", re.IGNORECASE)


class Submission(NamedTuple):
    """What is to be run. The patches are against the head, and the fix comes after the tests."""

    tests: list[str]
    test_patch: str
    evidence: str
    backend: str
    draft_fix: str = ""
    build: str = ""
    uses_mocks: bool = False
    was_proven: bool = False  # by an earlier review, whose fix need not apply any more


class Judgement(NamedTuple):
    proof: Proof
    is_final: bool  # another test would not change the outcome
    run: TestRun | None = None  # on the head, for the memory


class _RefusedError(Exception):
    """The tests prove nothing. The message says why, to the model and in the report."""


class OwnTests(NamedTuple):
    """The change's own tests that pass only with it. They say what it is meant to do."""

    all: list[TestResult]
    changed_behaviour: list[TestResult]  # the base runs these, and does something else


class Judge:
    def __init__(self, project: Project) -> None:
        self._project, self._lock = project, threading.Lock()
        self._own_tests: OwnTests | None = None

    def judge(self, item: VerdictItem, submission: Submission, trial: Trial) -> Judgement:
        case = _Case(self._project, item, submission, trial)
        try:
            outcome, reason = case.outcome(self)
        except MissingProgramError as error:
            outcome, reason = "unprovable", str(error)
        except (_RefusedError, SuiteError) as error:
            outcome, reason = "not_reproduced", str(error)
        proof: Proof = {**case.proof, "outcome": outcome, "reason": reason}
        return Judgement(proof, outcome in ("regression", "defect", "preexisting"), case.run)

    def own_tests(self, trial: Trial, build: str) -> OwnTests:
        with self._lock:
            if self._own_tests is None:
                self._own_tests = OwnTests([], [])
                with suppress(SuiteError):
                    self._own_tests = self._run_own_tests(trial, build)
            return self._own_tests

    def _run_own_tests(self, trial: Trial, build: str) -> OwnTests:
        project = self._project
        tests = {p: text for p, text in project.head.items() if project.splitter.is_for_tests(p)}
        suites = project.suites.for_files(trial.folder, filter(tests.get, tests))
        files = [path for suite in suites if suite.runner != "status" for path in suites[suite]]
        if not files:
            return OwnTests([], [])
        trial.show({}, build)
        began = time.monotonic()
        after = trial.run(files)
        # A test that comes with the cure of a hang must not cost the whole time limit.
        limit = min(project.timeout, max(_LEAST_SECONDS, _SLOWDOWN * (time.monotonic() - began)))
        trial.show({**project.base, **tests}, build)
        before, graph = trial.run(files, limit), trial.graph
        ran = [
            r for r in before.values() if r.outcome == "failed" and not flaw_in_failure(r, graph)
        ]
        bent = {result.id for result in ran if self._was_weakened(result)}
        new = [t for t in after if passes(t, after) and not passes(t, before) and t not in bent]
        return OwnTests([after[t] for t in new[:_MOST_OWN_TESTS]], [r for r in ran if r.id in new])

    def _was_weakened(self, test: TestResult) -> bool:
        """A test that lost a check where it now differs may have been bent to fit the bug."""
        file = self._project.change.by_path.get(test.file)
        failing = {frame.line for frame in test.frames if frame.file == test.file}
        for hunk in file.parts[-1].hunks if file else ():
            lines = hunk.lines()
            checks = [each for each in lines if _CHECK.search(each.text.decode(errors="replace"))]
            if any(each.new in failing for each in lines):
                return sum(not each.new for each in checks) > sum(not each.old for each in checks)
        return False


class _Case:
    """One submission. `proof` grows with what is seen."""

    def __init__(
        self, project: Project, item: VerdictItem, submission: Submission, trial: Trial
    ) -> None:
        self._project, self._item, self._given, self._trial = project, item, submission, trial
        self._tests, self._files = submission.tests, dict[str, bytes | None]()
        self._failing: list[str] = []  # the ids of their results that count
        self._old_calls: dict[str, str] = {}  # failures that count only if the base takes the call
        self.run: TestRun | None = None
        self.proof = Proof(
            outcome="not_reproduced",
            reason="",
            tests=submission.tests,
            evidence=submission.evidence,
            backend=submission.backend,
            attempts=0,
            change=project.digest,
            test_patch=submission.test_patch,
        )
        if submission.build:
            self.proof["build"] = submission.build

    def outcome(self, judge: Judge) -> tuple[ProofOutcome, str]:
        self._files = self._test_files()
        failures = self._failures_on_head()
        outcome, failures = self._compare_with_base(failures)
        if outcome != "regression" and (made_up := sorted(self._old_calls.keys() & self._failing)):
            raise _RefusedError(f"{made_up[0]} fails, but {self._old_calls[made_up[0]]}")
        self._require_steady_head(failures)
        self.proof["tests"] = self._tests
        self.proof["command"] = self._trial.command(self._tests, self._given.build)
        if outcome == "preexisting":
            if self._given.draft_fix and not self._passes_with(self._draft_fix()):
                raise _RefusedError("it fails with the change, without it, and with your fix too")
            if not self._given.draft_fix and any(map(_hides_its_reason, failures)):
                raise _RefusedError(
                    "it fails on both sides, perhaps for another reason, so it counts only if a "
                    "fix makes it pass"
                )
            return outcome, "it fails in the same way without the change"
        if self._given.was_proven:
            if self._passes_with(draft := self._draft_fix()):
                self.proof["draft_fix"] = self._as_patch(draft)
        elif pinned := self._check_fixes(outcome, judge):
            self.proof["quote"] = self._check_in(pinned)
            return "intended", f"what makes it pass breaks the change's own test {pinned.id}"
        if outcome == "regression":
            return outcome, "it passes without the change, and fails with it"
        return outcome, "it fails on the new code, and passes with a fix"

    # The head

    def _test_files(self) -> dict[str, bytes | None]:
        """Tests that a user has applied or edited since are taken as they are."""
        project, given = self._project, self._given
        named = {path: project.read(path) for path in map(file_of, given.tests)}
        files = patched(project.read, given.test_patch)
        if files is None and not given.was_proven:
            raise _RefusedError("its edit lies next to a masked value: put the test in a new file")
        files = named | (files or {})
        if missing := [path for path in named if files[path] is None]:
            raise _RefusedError(f"there is no test file {missing[0]}")
        return files

    def _failures_on_head(self) -> list[TestResult]:
        self._trial.show(self._files, self._given.build)
        self.run, altered = self._trial.trace(self._tests)
        failures, graph = self.run.failures, self._trial.graph
        self.proof["head"] = _observed(failures)
        if not failures:
            if any(result.outcome == "passed" for result in self.run.results):
                raise _RefusedError("the test passes with the change")
            self.proof["head"]["status"] = "cannot_run"
            raise _RefusedError(
                f"no test ran: {', '.join(self._tests)} is skipped or was not found"
            )
        if code := [p for p in altered if p in graph.file_hashes and not is_test(p)]:
            raise _RefusedError(
                f"the test changes {code[0]}, and so does not run the reviewed code"
            )
        flaws = {failure.id: self._flaw_in(failure, graph) for failure in failures}
        if not (sound := [failure for failure in failures if not flaws[failure.id]]):
            self.proof["head"]["status"] = "cannot_run" if failures[0].cause != "test" else "failed"
            raise _RefusedError(f"{failures[0].id} fails, but {flaws[failures[0].id]}")
        if self._given.uses_mocks or any(uses_mocks(failure, graph) for failure in sound):
            self.proof["uses_mocks"] = True
        return sound

    def _flaw_in(self, failure: TestResult, graph: Graph) -> str:
        if failure.outside_code:
            return f"it ran {failure.outside_code}, which is not the copy's code"
        is_shell = bool(failure.file) and not language_of(failure.file)
        if is_shell and (source := self._source_read_by(failure.file)):
            return f"it reads {source} instead of running it"
        claimed = " ".join(finding["description"] for finding in self._item["findings"])
        flaw = (flaw_in_failure if is_shell else flaw_in)(failure, graph, claimed)
        if flaw and may_be_old_call(flaw, failure, claimed):
            self._old_calls[failure.id] = flaw.reason
            return ""
        return flaw.reason if flaw else ""

    def _source_read_by(self, script: str) -> str | None:
        changed = (path for path in self._project.head if not is_test(path))
        names = {PurePosixPath(path).name: path for path in changed}
        text = (self._files.get(script) or b"").decode(errors="replace")
        commands = (each for each in re.split(r"[\n|;&]", text) if _TEXT_TOOLS.search(each))
        words = (word for each in commands for word in re.findall(r"[\w.+-]+", each.split("#")[0]))
        return next((names[word] for word in words if word in names), None)

    def _require_steady_head(self, failures: Sequence[TestResult]) -> None:
        self._trial.show(self._files, self._given.build)
        self.proof["head"] = head = _observed(failures)
        for head["runs"] in range(2, RUNS + 1):
            again = self._trial.run(self._tests)
            if not all(_fails_like(failure, again) for failure in failures):
                head["status"] = "flaky"
                raise _RefusedError("it is flaky: it does not fail on every run with the change")

    # The base

    def _compare_with_base(
        self, failures: list[TestResult]
    ) -> tuple[ProofOutcome, list[TestResult]]:
        """The outcome unless a later run contradicts it, and the failures that support it."""
        try:
            self._trial.show(self._files_on_base(), self._given.build)
            base = self._trial.run(self._tests)
        except SuiteError as error:
            self.proof["base"] = Observation(status="cannot_run", output=str(error), runs=1)
            return "defect", self._narrowed(failures)
        outcome: ProofOutcome = "regression"
        if not (chosen := [each for each in failures if passes(each.id, base)]):
            chosen = [each for each in failures if not _is_same_failure(each, base.get(each.id))]
            outcome, chosen = ("defect", chosen) if chosen else ("preexisting", failures)
        shown = [base[each.id] for each in chosen if each.id in base] or list(base.values())
        self.proof["base"] = seen = _observed([r for r in shown if r.outcome == "failed"])
        if outcome == "defect" and not self._runs_on_base(shown):
            seen["status"] = "cannot_run"
            return outcome, self._narrowed(chosen)
        self._narrowed(chosen)
        for seen["runs"] in range(2, RUNS + 1):
            again = self._trial.run(self._tests)
            if any(passes(each.id, again) != passes(each.id, base) for each in chosen):
                seen["status"] = "flaky"
                raise _RefusedError("it is flaky: its result without the change varies")
            if outcome == "defect" and _differ_only_by_chance(chosen, base, again):
                outcome = "preexisting"
        return outcome, self._without_old(chosen) if outcome == "preexisting" else chosen

    def _runs_on_base(self, results: Sequence[TestResult]) -> bool:
        graph = self._trial.graph
        failures = (result for result in results if result.outcome == "failed")
        return any(not flaw_in_failure(failure, graph) for failure in failures)

    def _files_on_base(self) -> Files:
        """A file that holds both code and tests gets only the tests' edit."""
        project = self._project
        whole = {
            path: text
            for path, text in self._files.items()
            if project.splitter.is_for_tests(path) or path not in project.base
        }
        return {
            **project.base,
            **whole,
            **(patched(project.read_base, self._given.test_patch) or {}),
        }

    def _without_old(self, failures: list[TestResult]) -> list[TestResult]:
        """An unrelated test that was failing all along must not excuse the finding."""
        if any(self._project.read(file_of(test)) for test in self._tests):
            self._trial.show({}, self._given.build)
            old = self._trial.run([t for t in self._tests if self._project.read(file_of(t))])
            failures = [each for each in failures if not _fails_like(each, old)]
        if not failures:
            raise _RefusedError("only tests fail that were there before, and failed before")
        return self._narrowed(failures)

    def _narrowed(self, failures: list[TestResult]) -> list[TestResult]:
        self._failing = [failure.id for failure in failures]
        if all(names := [name_to_run(failure) for failure in failures]):
            self._tests = list(dict.fromkeys(names))
        if self.run:
            kept = [r for r in self.run.results if r.outcome == "passed" or r.id in self._failing]
            self.run = replace(self.run, results=kept)
        return failures

    # With a fix

    def _check_fixes(self, outcome: ProofOutcome, judge: Judge) -> TestResult | None:
        """Look for a fix that passes both the proof and the change's own tests.

        If every fix that passes the proof breaks one of those, that test is returned.
        """
        own = judge.own_tests(self._trial, self._given.build)
        pinning = own.changed_behaviour if outcome == "regression" else own.all
        guards = [name_to_run(each) or each.id for each in pinning]
        broken: TestResult | None = None
        for fix in self._fixes():
            if self._passes_with(fix) and not (broken := self._breaks(fix, guards)):
                self.proof["draft_fix"] = self._as_patch(fix)
                return None
            if broken:
                break
        if outcome == "regression" and guards and self._passes_with(undone := self._undone()):
            return self._breaks(undone, guards)
        if outcome == "defect" and not broken:
            raise _RefusedError(
                "it does not pass without the change either, so it counts only if a fix makes it "
                "pass, and " + ("the fix does not" if any(self._fixes()) else "there is no fix")
            )
        return broken

    def _fixes(self) -> Iterator[Files]:
        if draft := self._draft_fix():
            yield draft
        for finding in self._item["findings"]:
            content = self._read(finding["file"])
            if content and (fixed := with_suggested_fix(finding, content)):
                yield {finding["file"]: fixed}

    def _draft_fix(self) -> Files:
        return patched(self._read, self._given.draft_fix) or {}

    def _undone(self) -> Files:
        """The head without the edits that the findings point at."""
        places = [(finding["file"], finding["line"]) for finding in self._item["findings"]]
        edits = self._project.edits
        blamed = [edit for edit in edits if any(edit.holds(*place) for place in places)]
        after = contents_after(edits, blamed)
        return {path: text for path, text in after.items() if text != self._project.head[path]}

    def _read(self, path: str) -> bytes | None:
        return self._files[path] if path in self._files else self._project.read(path)

    def _as_patch(self, fix: Files) -> str:
        return redact_text(make_patch(self._read, fix).decode(errors="replace"))

    def _passes_with(self, fix: Files) -> bool:
        with suppress(SuiteError):
            if fix:
                self._trial.show({**self._files, **fix}, self._given.build)
                results = self._trial.run(self._tests)
                return all(passes(test, results) for test in self._failing)
        return False

    def _breaks(self, fix: Files, guards: Sequence[str]) -> TestResult | None:
        if not guards:
            return None
        self._trial.show(fix, self._given.build)
        return next((r for r in self._trial.run(guards).values() if r.outcome == "failed"), None)

    def _check_in(self, test: TestResult) -> str:
        """The line of the change's own test that asks for the new behaviour."""
        file = self._project.change.by_path.get(test.file)
        lines = {n: text.decode(errors="replace") for n, text in file.added.items()} if file else {}
        failing = (lines.get(f.line) for f in reversed(test.frames) if f.file == test.file)
        line = next(filter(None, failing), None) or next(filter(_CHECK.search, lines.values()), "")
        return redact_text(f"{test.id}: {line.strip()}".removesuffix(": "))


def _observed(failures: Sequence[TestResult]) -> Observation:
    output = "\n\n".join(failure.output or failure.message for failure in failures)
    if len(output) > _LONGEST_OUTPUT:
        half = _LONGEST_OUTPUT // 2
        output = f"{output[:half]}\n…\n{output[-half:]}"
    return Observation(status="failed" if failures else "passed", output=output, runs=1)


def _fails_like(failure: TestResult, results: Results) -> bool:
    again = results.get(failure.id)
    return again is not None and (again.outcome, again.cause) == ("failed", failure.cause)


def _hides_its_reason(failure: TestResult) -> bool:
    """A time-out does, and so does the exit status of a project's command, unlike a script's."""
    return failure.cause == "hang" or (failure.is_whole_command and not failure.file)


def _gist(result: TestResult) -> str:
    return _INCIDENTAL.sub("", result.message)


def _is_same_failure(head: TestResult, base: TestResult | None) -> bool:
    return base is not None and _fails_like(head, {head.id: base}) and _gist(head) == _gist(base)


def _differ_only_by_chance(heads: Sequence[TestResult], base: Results, again: Results) -> bool:
    """A message with a random value in it differs between the sides, whatever the change did."""

    def varies(head: TestResult) -> bool:
        if not (_fails_like(head, base) and _fails_like(head, again)):
            return False
        words = [set(_gist(each).split()) for each in (head, base[head.id], again[head.id])]
        return words[1] != words[2] and words[1] & words[2] <= words[0]

    return all(map(varies, heads))
