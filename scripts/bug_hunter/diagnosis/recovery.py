"""Deciding why a test no longer fails: it was fixed, it is flaky, or it is gone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from bug_hunter.diagnosis import parameters
from bug_hunter.diagnosis.localize.error_messages import is_failed_import
from bug_hunter.diagnosis.run_coverage import RunCoverage
from bug_hunter.graph.graph import walk
from bug_hunter.graph.model import ID_SEPARATOR, file_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.memory import namesakes, sources
from bug_hunter.memory.changes import NodeChange, NodeChanges
from bug_hunter.memory.events import Event, Kind
from bug_hunter.memory.failures import is_flaky
from bug_hunter.memory.project_memory import Memory
from bug_hunter.testing.results import TestRun

_MOST_CREDITED = 5
_SAME_SUITE_SHARE = 0.9
_TESTS_NAMED = 50
_RUNS_RELIEVED = 5


class Recovery:
    def __init__(
        self,
        memory: Memory,
        run: TestRun,
        changes: NodeChanges,
        coverage: RunCoverage,
        code_state: Mapping[str, str],
    ) -> None:
        """`code_state` has the snapshot, commit, branch and worktree of the run."""
        self._code_state, self._new_outcomes = code_state, namesakes.Outcomes(run.results)
        self._memory, self._run, self._changes = memory, run, changes
        self._coverage = coverage
        self._outcomes = {result.id: result.outcome for result in run.results}
        self._repeated: dict[str, bool] = {}
        self._weights: dict[str, dict[str, float]] = {}

    def events(self, failing: Mapping[str, Event], command: str) -> Iterator[Event]:
        fixed: dict[str, list[Event]] = defaultdict(list)
        flakes = {test for test, outcome in self._outcomes.items() if outcome == "flaky"}
        not_run = []
        for test, failure in failing.items():
            if failure.time >= self._run.started:  # a parallel run that began later
                continue
            how, credited = self._how_it_ended(failure, command), []
            if how == "fix":
                credited = self._credited(failure)
                if not credited:
                    how = "environment" if self._was_environment(failure, command) else "flake"
                for node in credited:
                    fixed[node].append(failure)
            if how == "flake":
                flakes.add(test)
            if how:
                yield self._event("pass", "", test, self._pass_data(how, failure, credited))
            elif self._new_outcomes.of(failure) is None:
                not_run.append(failure)
        yield from (self._event("flake", "", test, {}) for test in sorted(flakes))
        yield from self._fixes(fixed)
        yield from self._relief(not_run)

    def _pass_data(self, how: str, failure: Event, credited: list[str]) -> dict[str, object]:
        """A pass names the change that ended the failure, so other branches can look for it."""
        data = {"how": how, "run": failure.data["run"], **self._code_state}
        changed = self._changes.since(failure.data["snapshot"]) if how in ("fix", "gone") else {}
        causes = (*credited, failure.data["test_node"], *changed)
        if cause := next((node for node in causes if node in changed), None):
            return {**data, "anchor": cause, "body": changed[cause].after}
        return data

    def _how_it_ended(self, failure: Event, command: str) -> str:
        """How the failure ended, or "" if it is open. A "fix" still needs a change to credit."""
        outcome = self._new_outcomes.of(failure)
        if outcome == "failed" and failure.subject not in self._outcomes:
            return "renamed"  # It has gained or lost a namesake, and fails under its new id.
        if outcome == "flaky" or (outcome == "passed" and is_flaky(failure)):
            return "flake"
        if outcome == "passed" or (outcome is None and self._is_loaded(failure.subject)):
            return "fix"
        return "gone" if outcome is None and self._is_gone(failure, command) else ""

    def _was_environment(self, failure: Event, command: str) -> bool:
        """Whether it failed with other packages than now, or failed to load with other flags."""
        if ID_SEPARATOR not in failure.subject and command != failure.data["command"]:
            return True
        environments = {failure.data.get("environment", ""), self._run.environment} - {""}
        return len(environments) > 1 or is_failed_import(failure.data["message"])

    def _is_loaded(self, subject: str) -> bool:
        folder = subject.removesuffix("conftest.py")
        if folder != subject:
            return any(group.startswith(folder) for group in self._loaded - {subject})
        return subject in self._loaded

    @cached_property
    def _loaded(self) -> set[str]:
        """A file, class or package that could not be loaded is fixed once tests in it run."""
        ran = (test for test, outcome in self._outcomes.items() if outcome != "skipped")
        groups = {test.rpartition(ID_SEPARATOR)[0] for test in ran}
        return groups | set(map(file_of, groups)) | {f"{group}::TestMain" for group in groups}

    def _is_gone(self, failure: Event, command: str) -> bool:
        file, test = failure.data["file"], failure.data["test_node"]
        if test and test not in self._memory.graph:
            return True
        if self._run.problem or self._run.failures:  # it may have stopped early
            return False
        if command and command == failure.data["command"]:
            return True
        changed = self._changes.since(failure.data["snapshot"])
        if test in changed and file in self._loaded:  # Its title or its parameters were edited.
            return True
        # A report does not say which tests were asked for.
        files = set(map(file_of, changed))
        if file and file not in files | self._loaded:
            return False
        if self._new_outcomes.has_title_of(failure) and not any(map(is_test, files)):
            return False
        return not command and bool(changed) and self._repeats_run(failure.data["run"])

    def _repeats_run(self, earlier: str) -> bool:
        """Whether this run holds nearly all the tests that passed in an earlier one."""
        if earlier not in self._repeated:
            store = self._memory.store
            passed = store.document(store.about("run", earlier)[0].data["passed_tests"])
            again = sum(test in self._outcomes for test in passed)
            self._repeated[earlier] = again >= max(1, _SAME_SUITE_SHARE * len(passed))
        return self._repeated[earlier]

    def _credited(self, failure: Event) -> list[str]:
        """The changed nodes that made the test pass. Empty if none can affect it."""
        changed = self._changes.since(failure.data["snapshot"])
        if not changed:
            return []
        weights = self._weights_in(failure.data["run"])
        candidates = sorted(changed, key=lambda node: (-weights.get(node, 0), node))
        credited = next(filter(None, self._candidate_tiers(failure, candidates)), [])
        edited = [node for node in credited if changed[node].before != changed[node].after]
        credited = edited or credited  # A move alone is a fix only if nothing else is.
        least = parameters.CREDITED_SHARE * max(
            (weights.get(node, 0) for node in credited), default=0
        )
        credited = [node for node in credited if weights.get(node, 0) >= least]
        is_certain = all(changed[node].certain for node in credited)
        return credited[: _MOST_CREDITED if is_certain else 1]

    def _candidate_tiers(self, failure: Event, changed: list[str]) -> Iterator[list[str]]:
        """Groups of changes, the closest to the test first. The first group with any is the fix."""
        graph, test = self._memory.graph, failure.data["test_node"]
        current_id = partial(self._memory.lines.current_id, time=failure.time)
        ran = set(map(current_id, self._memory.store.document(failure.data["ran"]) or ()))
        code = [node for node in changed if not self._is_test(node)]
        yield [node for node in code if node in ran or node == current_id(failure.node)]
        reached = walk({current_id(test), current_id(failure.node), *ran}, graph.callees)
        yield [node for node in code if node in reached]
        # Top-level code, data and what they call run outside any test's trace.
        files = set(map(file_of, reached))
        outside = [n for n in code if not all(ID_SEPARATOR in e for e in (n, *graph.callers(n)))]
        yield [node for node in outside if file_of(node) in files]
        yield [node for node in changed if node in reached]
        yield outside
        # A trace that shows none of the project's code says nothing: it ran in another process.
        if all(map(self._is_test, ran)) or not all(node in graph for node in changed):
            yield code or changed
        yield [node for node in changed if node == file_of(test) or node.endswith("conftest.py")]

    def _is_test(self, identifier: str) -> bool:
        node = self._memory.graph.node(identifier)
        return node is not None and node.is_test

    def _weights_in(self, run: str) -> dict[str, float]:
        if run not in self._weights:
            pressures = self._memory.store.about("pressure", run)
            current_id = self._memory.lines.current_id
            self._weights[run] = {current_id(e.node, e.time): e.data["weight"] for e in pressures}
        return self._weights[run]

    def _fixes(self, fixed: Mapping[str, list[Event]]) -> Iterator[Event]:
        for node, failures in fixed.items():
            change = self._changes.since(failures[0].data["snapshot"])[node]
            yield self._event(
                "fix", node, self._run.id, self._fix_data(node, change, failures), len(failures)
            )
            if present := self._memory.graph.node(node):
                sources.keep_source(self._memory.store, self._memory.graph, present)
        if tests := {failure.subject for failures in fixed.values() for failure in failures}:
            yield self._event("fix", "", self._run.id, {}, len(tests))

    def _fix_data(self, node: str, change: NodeChange, failures: list[Event]) -> dict[str, object]:
        return {
            "tests": [failure.subject for failure in failures[:_TESTS_NAMED]],
            "message": failures[0].data["message"],
            "failing_since": min(failure.time for failure in failures),
            "broken_body": change.before,
            "body": change.after,
            "diff": self._changes.diff(node, change),
        }

    def _relief(self, not_run: list[Event]) -> Iterator[Event]:
        """For failures that this run did not repeat, lower the suspects that its passes ran."""
        if not not_run:
            return
        runs = list(dict.fromkeys(failure.data["run"] for failure in not_run))[:_RUNS_RELIEVED]
        suspects = {node for run in runs for node in self._weights_in(run)}
        passed = self._coverage.touched(r for r in self._run.results if r.outcome == "passed")
        yield from (self._event("relief", node, self._run.id, {}) for node in suspects & passed)

    def _event(
        self, kind: Kind, node: str, subject: str, data: Mapping[str, object], count: int = 1
    ) -> Event:
        return Event(kind, self._run.started, node, subject, data, count)
