"""The test gate: a series of proofs that pass, fail or are skipped. A skip is never a pass."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from bug_hunter.change.collect import collect_change
from bug_hunter.core.contracts import Verdict
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import plural
from bug_hunter.findings.gate import NOBODY_READ, judge
from bug_hunter.fix import approval, commits
from bug_hunter.fix.browser import why_unavailable
from bug_hunter.fix.browsing import run_scenarios
from bug_hunter.fix.gates import doubts, regressions
from bug_hunter.fix.gates.quality import check_scripts
from bug_hunter.fix.gates.regressions import describe_outcome
from bug_hunter.fix.gates.reproduce import SLOWDOWN, own_failures
from bug_hunter.fix.job import Job
from bug_hunter.fix.memory_updates import remember_failures, remember_fix, run_of
from bug_hunter.fix.state import GateResult, Json, Question
from bug_hunter.languages import language_of
from bug_hunter.pipeline import run_stages
from bug_hunter.reviewers.models.options import ModelOptions
from bug_hunter.stages import stages_through
from bug_hunter.stages.review import Review, ReviewOptions
from bug_hunter.testing.results import Results, TestResult, passes, title_of
from bug_hunter.testing.runners.protocol import Suite, SuiteError, SuiteStoppedError


def review_fix(job: Job, folder: Path) -> Verdict:
    """As in CI mode: the fix cannot switch off its own review."""
    base, project = job.case.base, job.project
    change = collect_change(folder, base=base, distrust=True)
    options = ReviewOptions(
        Subject(folder, base),
        reviewers=["builtin", *project.reviewers],
        fail_on_severity="major",
        trust_config=project.options.trust_config,
        models=_within_budget(job),
    )
    with Review(options) as review:
        review.set_change(change)
        run_stages(review, stages_through("run_debate"))
        if review.session:
            job.charge(review.session.budget.spent)
    return review.verdict


def _within_budget(job: Job) -> ModelOptions:
    budget, spent = job.budget, job.budget.spent
    return ModelOptions(
        max_tokens=None if budget.tokens is None else budget.tokens - spent.tokens,
        max_cost=None if budget.dollars is None else budget.dollars - (spent.dollars or 0.0),
        max_seconds=None if budget.seconds is None else budget.seconds_left,
    )


UNREAD = "no offline reviewer reads its language"
_LISTED = 10


def gate(job: Job, answer: Json) -> GateResult:
    prover = _Prover(job, job.project.clean(answer) | {"scenarios": answer.get("scenarios", [])})
    proofs: list[Json] = []
    for proof in prover.proofs():
        proofs.append(proof)
        if proof["status"] == "failed":  # the rest would cost time, and change nothing
            break
    problems, notes = _details(proofs, "failed"), tuple(_details(proofs, "skipped"))
    question = None if problems else prover.question()
    if not (problems or question):
        prover.remember()
    evidence = prover.evidence | {"proofs": proofs}
    return GateResult(evidence, problems, notes, False, question, bool(prover.pinning))


def skipped_in(evidence: Json) -> list[str]:
    return _details(evidence["proofs"], "skipped")


def _details(proofs: Iterable[Json], status: str) -> list[str]:
    return [line for proof in proofs if proof["status"] == status for line in proof["details"]]


def _proof(name: str, problems: Iterable[str], *seen: str) -> Json:
    if not (found := list(problems)):
        return {"name": name, "status": "passed", "details": list(seen)}
    more = [f"and {len(found) - _LISTED} more"] if len(found) > _LISTED else []
    return {"name": name, "status": "failed", "details": found[:_LISTED] + more}


def _skipped(name: str, *reasons: str) -> Json:
    return {"name": name, "status": "skipped", "details": list(reasons)}


def _why_incomplete(reason: str) -> str:
    """The gate's own advice names flags of `review`."""
    if reason.startswith(NOBODY_READ):
        return UNREAD
    return f"the review is incomplete: {reason}"


def _browser_proof(name: str, result: Json) -> Json:
    problems = [] if result["status"] == "passed" else [f"in the browser: {result['reason']}"]
    return _proof(name, problems, *(each["name"] for each in result["scenarios"]))


def _why_edited(test: str, as_it_was: Results, final: Results) -> str:
    if passes(test, final) and test not in as_it_was:
        return "with the fix, old tests cannot be built or run unless they are edited"
    edit = "changes" if passes(test, final) else "removes or renames"
    outcome = describe_outcome(test, as_it_was, in_short=True)
    return f"the fix {edit} {test}. As it was, that test {outcome}"


def _is_whole_command(failure: Json) -> bool:
    """State that an older release stored lacks the field. There, such an id is in backticks."""
    return bool(failure.get("is_whole_command", failure["id"].startswith("`")))


class _Prover:
    def __init__(self, job: Job, answer: Json) -> None:
        self._job, self._answer = job, answer
        self._reproduction = job.case.evidence["reproduce"]
        self._before: str = self._reproduction["reproduction_commit"]
        self._fix: str = job.case.evidence["implement"]["commit"]
        self._changed: list[str] = job.case.evidence["implement"]["changed_files"]
        self._tests = [failure["id"] for failure in self._reproduction["failures"]]
        # A test that came with the issue is the user's edit, and needs no approval.
        self._trusted = self._before if job.case.is_given_test else job.case.base
        self._edits = job.split(self._trusted, self._fix).tests
        self._on_base: Results = {}
        self._with_old_tests: Results = {}  # the fix's code under the base's tests
        self._on_fix: Results = {}  # the commit as it is
        self._suites: dict[Suite, list[str]] = {}  # those that ran on the base
        self._broken: list[str] = []  # old tests that fail with the fix, unless they are edited
        self.pinning: list[str] = []  # those of them that the fix's edits of tests account for
        self._dropped: list[str] = []
        self._flakes: set[str] = set()  # old tests that both pass and fail on the base
        self._fixed_tests: list[TestResult] = []
        self.evidence: Json = {
            "commit": self._fix,
            "doubts": answer.get("doubts", []),
            "passing_tests": 0,
        }

    def proofs(self) -> Iterator[Json]:
        yield _proof("The worktree is as it was committed", self._edited_since())
        yield from self._reproduction_proofs()
        yield from self._suite_proofs()
        yield _proof("The commit's own tests pass", self._own_failures())
        if self._flakes:
            yield _proof("Flaky tests were left out", [], *sorted(self._flakes))
        yield from self._silent_checks()
        yield from self._browser_proofs()
        yield self._review_proof()
        if self._answer.get("verdict") == "fail":
            said = self.evidence["doubts"] or ["it gave no reason"]
            yield _proof("The tester's verdict", (f"the tester rejects it: {d}" for d in said))

    def question(self) -> Question | None:
        job, old = self._job, [edit.path for edit in self._edits if edit.old is not None]
        written = job.split(self._trusted, self._before).tests
        found = [
            *doubts.harness_changes(written, check_scripts(job.project.config)),
            *doubts.weakenings(self._edits, self._tests),
        ]
        seen = [*self.pinning, *self._dropped]
        more = [f"and {len(seen) - _LISTED} more"] if len(seen) > _LISTED else []
        reasons = [*seen[:_LISTED], *more, *map(" ".join, found)]
        shown = (old or [edit.path for edit in self._edits]) if seen else []
        return approval.question(job, self._fix, reasons, [*shown, *dict(found)])

    def remember(self) -> None:
        if self._fixed_tests:
            trial = self._job.trial
            remember_fix(
                self._fixed_tests,
                lambda: trial.at(self._before),
                lambda: trial.at(self._fix),
                self._job.case.branch,
            )
            if self._job.case.is_given_test:  # it fails until it is merged
                remember_failures(self._fixed_tests, trial.at(self._before), self._job.root)

    def _edited_since(self) -> Iterator[str]:
        job = self._job
        for edit in commits.edits_between(job.root, self._fix, job.capture("Test the fix")):
            if edit.old is not None:  # a new file is no part of the fix, and harms nothing
                yield f"{edit.path} was changed after the fix was committed"

    def _reproduction_proofs(self) -> Iterator[Json]:
        job, name = self._job, "The reproduction passes with the fix"
        failures, files = self._reproduction["failures"], self._reproduction["test_files"]
        hangs = any(failure.get("cause") == "hang" for failure in failures)
        limit = self._reproduction["time_limit"] if hangs else job.project.agent_seconds

        def run(commit: str, seconds: float) -> Results:
            seconds = min(seconds, job.project.agent_seconds)
            return job.suites.run_files(job.trial.at(commit), files, seconds=seconds)

        alone = regressions.with_tests_of(job, self._fix, self._before)
        try:
            if any(map(_is_whole_command, failures)) and not self._find_tests_again():
                yield _proof(name, ["the reproduction does not fail on the base: add --restart"])
                return
            began = time.monotonic()
            after = run(alone, SLOWDOWN * limit)
            took = time.monotonic() - began
            is_loaded = all(each.cause != "load" for each in after.values())
            if alone != self._fix and not is_loaded and any(self._unfixed(after)):
                # The old tests beside it may use an interface that the fix changes.
                self.pinning.append("the reproduction loads only with the fix's other tests")
                after, alone = run(self._fix, SLOWDOWN * limit), self._fix
        except SuiteError as error:
            yield _proof(name, [f"with the fix, {error}"])
            return
        if alone == self._fix:
            self._on_fix = after
        if not self._tests:
            return
        self._drop_flakes(after, alone)
        yield _proof(name, self._unfixed(after), *self._tests)
        # Again, and after the fix: a test that fails only once, or is only slow, would look fixed.
        before = run(self._before, max(limit, SLOWDOWN * took))
        failed = {test: result for test, result in before.items() if result.outcome == "failed"}
        steady = [test for test in self._tests if test in failed]
        flaky = [] if steady else self._tests
        yield _proof(
            "The reproduction fails on the base",
            (f"{test} does not always fail on the base" for test in flaky),
            *steady,
        )
        self._fixed_tests += [failed[test] for test in steady]

    def _unfixed(self, results: Results) -> Iterator[str]:
        """A file or package that failed to load, or hung, has no result of its own once it runs."""
        failures = self._reproduction["failures"]
        whole = {each["id"] for each in failures if each.get("cause") in ("load", "hang")}
        own = [r for r in results.values() if r.file in (*self._reproduction["test_files"], "")]
        runs = any(each.outcome == "passed" for each in own) and not any(
            each.outcome == "failed" and each.cause in ("load", "hang") for each in results.values()
        )
        for test in self._tests:
            if not (passes(test, results) or (runs and test in whole and test not in results)):
                yield f"with the fix, the reproduction {test} {describe_outcome(test, results)}"

    def _find_tests_again(self) -> bool:
        """An exit status that was taken for the reproduction's may have been another test's."""
        job, files = self._job, self._reproduction["test_files"]
        results = job.suites.run_files(job.trial.at(self._before), files)
        is_edited = bool(self._reproduction["reproduction_files"])
        found = own_failures(job, run_of([*results.values()]), files, files, is_edited=is_edited)
        self._tests = [failure.id for failure in found]
        return bool(found)

    def _suite_proofs(self) -> Iterator[Json]:
        job = self._job
        commit = regressions.with_tests_of(job, self._fix, self._trusted)
        for suite, files in regressions.suites_to_run(job, self._changed).items():
            name = f"No passing test broke ({suite.command or suite.runner})"
            try:
                before = regressions.baseline(job, suite, files)
            except SuiteError as error:
                yield _skipped(name, f"the tests cannot be run on the base: {error}")
                continue
            self._on_base |= before
            self._suites[suite] = files
            passing = [test for test in before if passes(test, before)]
            failing = [test for test, result in before.items() if result.outcome == "failed"]
            # Where nothing passed before, only a suite that passes now rules a regression out.
            try:
                broken = self._broken_in(commit, suite, passing or failing)
            except SuiteError as error:
                broken = [f"with the fix, {error}"]
            if broken and failing and not passing:
                yield _skipped(name, "no test passes on the base, so none can show a regression")
            else:
                edited = sum(test in self._broken for test in passing)
                self.evidence["passing_tests"] += len(passing) - edited
                seen = [f"{plural(len(passing) - edited, 'test')} passed before and after"]
                seen += [f"{edited} had to be edited, for a person to approve"] if edited else []
                yield _proof(name, broken, *seen)

    def _broken_in(self, commit: str, suite: Suite, expected: list[str]) -> list[str]:
        """An old test that the fix edits so as to agree with it is left for a person to judge."""
        job, files = self._job, self._suites[suite]
        edits_old_tests = any(edit.old is not None for edit in self._edits)
        try:
            after = regressions.rerun(job, commit, suite, files, expected)
        except SuiteStoppedError:
            if commit == self._fix or not edits_old_tests:
                raise
            after = {}  # One old test that calls a changed signature stops a whole build.
        self._with_old_tests |= after
        flakes = self._flaky_on_base(expected, after)
        excused = flakes | regressions.with_varying_ids(self._on_base, after)
        expected = [test for test in expected if test not in excused]
        theirs = self._reproduction["reproduction_files"] if job.case.is_given_test else ()
        broken = {
            test: f"{test} passed on the base, and now {describe_outcome(test, after)}"
            for test in expected
            if not passes(test, after) and (test in after or self._on_base[test].file not in theirs)
        }
        if broken and (commit == self._fix or edits_old_tests):
            final = after if commit == self._fix else self._run_on_fix(suite)
            is_loaded = not any(
                each.outcome == "failed" and test not in self._on_base
                for test, each in final.items()
            )
            for test in list(broken):
                if passes(test, final) or (is_loaded and self._was_removed(test, final)):
                    is_told = test.partition("[")[0] in {t.partition("[")[0] for t in self._broken}
                    self._broken.append(test)
                    del broken[test]
                    if is_told:  # with other parameters
                        continue
                    if (reason := _why_edited(test, after, final)) not in self.pinning:
                        self.pinning.append(reason)
        return list(broken.values())

    def _was_removed(self, test: str, results: Results) -> bool:
        """By an edit of its file. Product code can skip a test too, and that is no excuse."""
        is_failing = test in results and results[test].outcome == "failed"
        edited = (edit.path for edit in self._edits)
        return not is_failing and self._on_base[test].file in (*edited, "")

    def _run_on_fix(self, suite: Suite) -> Results:
        job = self._job
        files = job.suites.for_files(
            job.trial.at(self._fix), commits.files_in(job.root, self._fix)
        ).get(suite, [])
        results = regressions.rerun(job, self._fix, suite, files, ())
        self._on_fix |= results
        del self._suites[suite]  # it need not run again
        return results

    def _own_failures(self) -> Iterator[str]:
        """How the tests behave as the fix leaves them. This also finds those that it drops."""
        job, before = self._job, self._on_base
        edited = {edit.path for edit in self._edits}
        files = {*edited, *self._reproduction["test_files"]}
        try:
            if job.split(self._before, self._fix).tests:  # or else the reproduction's run was this
                self._on_fix |= job.suites.run_files(job.trial.at(self._fix), sorted(files))
            # Data, a helper or a conftest.py can change any test. A new file of data cannot.
            holders = {each.file for each in (*before.values(), *self._on_fix.values())}
            reaches_all = any(
                edit.path not in holders and (edit.old is not None or language_of(edit.path))
                for edit in self._edits
            )
            for suite in list(self._suites) if reaches_all else ():
                self._run_on_fix(suite)
        except SuiteError as error:
            yield f"with the fix, {error}"
            return
        # Among fewer tests, one may have no namesake, and so go by its plain title.
        after = {t: self._on_fix[title_of(t)] for t in before if title_of(t) in self._on_fix}
        after |= self._on_fix
        self._drop_flakes(after, self._fix)
        yield from self._unfixed(after)
        failed = [t for t, r in after.items() if r.outcome == "failed" and t not in self._tests]
        for test in self._steady(self._newly(failed, files) if before else [], after, self._fix):
            yield f"as the fix leaves it, {test} {describe_outcome(test, after)}"
        kept = (t for t in before if passes(t, before) and passes(t, self._with_old_tests))
        self._dropped = self._no_longer_run(
            [test for test in kept if reaches_all or before[test].file in edited], after
        )

    def _newly(self, failed: list[str], files: Iterable[str]) -> list[str]:
        """Those that did not fail on the base. Its suite may leave out some of `files`."""
        job, before = self._job, dict(self._on_base)
        if set(map(title_of, failed)).difference(map(title_of, before)):
            with suppress(SuiteError):
                before = job.suites.run_files(job.trial.at(job.case.base), sorted(files)) | before
        excused = {title_of(test) for test, each in before.items() if each.outcome == "failed"}
        return [test for test in failed if title_of(test) not in excused]

    def _steady(self, failed: list[str], results: Results, commit: str) -> list[str]:
        """Those that do not pass in a second run either, and are no flakes on the base."""
        failed = [test for test in failed if test not in self._flakes]
        if not (files := {results[test].file for test in failed} - {""}):
            return failed
        try:
            again = self._job.suites.run_files(self._job.trial.at(commit), sorted(files))
        except SuiteError:
            return failed
        # Or a later proof would find the first failure, and try its luck once more.
        results |= {test: again[test] for test in again if test in failed and passes(test, again)}
        failed = [test for test in failed if not passes(test, again)]
        flakes = self._flaky_on_base([test for test in failed if test in self._on_base], again)
        return [test for test in failed if test not in flakes]

    def _flaky_on_base(self, tests: list[str], results: Results) -> set[str]:
        unknown = [test for test in tests if test not in self._flakes]
        self._flakes |= regressions.flaky_on_base(self._job, unknown, results)
        return self._flakes

    def _drop_flakes(self, results: Results, commit: str) -> None:
        """An old flake that failed beside the reproduction was taken for a part of it."""
        failed = [t for t in self._tests if t in results and results[t].outcome == "failed"]
        job, is_partly_fixed = self._job, any(passes(test, results) for test in self._tests)
        if job.case.is_given_test or not (failed and is_partly_fixed):
            return
        with suppress(SuiteError):
            for suite, files in regressions.suites_to_run(job, self._changed).items():
                self._on_base |= regressions.baseline(job, suite, files)
        old = [test for test in failed if test in self._on_base]
        steady = self._steady(old, results, commit)
        self._tests = [test for test in self._tests if test in steady or test not in old]

    def _no_longer_run(self, tests: list[str], after: Results) -> list[str]:
        """A test that got another name or other parameters is there still."""
        old = {*map(title_of, self._on_base), *self._tests}
        new = sum(title_of(test) not in old and passes(test, after) for test in after)
        functions = {test.partition("[")[0] for test in after if passes(test, after)}
        gone = [t for t in tests if t not in after and t.partition("[")[0] not in functions]
        gone = [test for test in gone if not self._became_reproduction(test)]
        skipped = [test for test in tests if test in after and after[test].outcome == "skipped"]
        return [
            f"{test} passed on the base, and now {describe_outcome(test, after)}"
            for test in (*skipped, *(gone if len(gone) > new else ()))
        ]

    def _became_reproduction(self, test: str) -> bool:
        added = [each for each in self._tests if each not in self._on_base]
        own = (edit for edit in self._edits if edit.path == self._on_base[test].file)
        return any(doubts.grew_into(edit, test, added) for edit in own)

    def _silent_checks(self) -> Iterator[Json]:
        """An old failure excuses a new one only if their complaints can be compared."""
        for check in self._job.case.evidence["implement"]["checks"]:
            if check["status"] == "failed" and not (check["failures"] or check["stated_failures"]):
                reason = f"{check['name']} fails on the base too, and does not say what is wrong"
                yield _skipped(f"No check broke ({check['name']})", reason)

    def _browser_proofs(self) -> Iterator[Json]:
        own = self._reproduction["scenarios"]
        extra = [scenario for scenario in self._answer["scenarios"] if scenario not in own]
        if (own or extra) and (reason := why_unavailable(self._job.project.config)):
            yield _skipped("Browser validation", f"the scenarios were not run: {reason}")
            return
        if own:
            yield from self._scenario_proofs(own)
        if extra:
            name, result = "The tester's scenarios pass", self._in_browser(extra, "tester")
            if result["status"] == "error":  # they are new, so the fault may be their own
                yield _skipped(name, f"the tester's scenarios could not run: {result['reason']}")
            else:
                yield _browser_proof(name, result)

    def _scenario_proofs(self, scenarios: list[Json]) -> Iterator[Json]:
        job = self._job
        before = self._reproduction.get("browser_on_base") or run_scenarios(
            job, scenarios, job.trial.at(self._before), "base"
        )
        name = "The scenarios fail on the base"
        if before["status"] != "failed":
            yield _skipped(
                name, f"no assertion fails on the base: {before['reason'] or 'all hold'}"
            )
            return
        failed = [each for each in before["scenarios"] if each["status"] == "failed"]
        yield _proof(name, [], *(each["name"] for each in failed))
        yield _browser_proof("The scenarios pass with the fix", self._in_browser(scenarios, "fix"))
        self._fixed_tests += [
            TestResult(f"browser::{e['name']}", "failed", e["reason"]) for e in failed
        ]

    def _in_browser(self, scenarios: list[Json], label: str) -> Json:
        result = run_scenarios(self._job, scenarios, self._job.trial.at(self._fix), label)
        self.evidence[f"browser_{label}"] = result
        return result

    def _review_proof(self) -> Json:
        name = "Our review finds nothing major"
        verdict = review_fix(self._job, self._job.trial.at(self._fix))
        outcome = judge(verdict)
        if outcome.incomplete and not outcome.blocking:
            return _skipped(name, *map(_why_incomplete, outcome.incomplete))
        found, minor = (
            [
                f"the review finds a {item['severity']} bug at {item['file']}:{item['line']}: "
                f"{item['findings'][0]['description']}"
                for item in items
            ]
            for items in (outcome.blocking, verdict["accepted"])
        )
        return _proof(name, found, *minor)
