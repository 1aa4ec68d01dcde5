"""The test gate: a series of proofs that pass, fail or are skipped. A skip is never a pass."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from bug_hunter.change.collect import collect_change
from bug_hunter.core.contracts import Verdict
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import plural
from bug_hunter.findings.gate import judge
from bug_hunter.fix import commits
from bug_hunter.fix.browser import why_unavailable
from bug_hunter.fix.browsing import run_scenarios
from bug_hunter.fix.gates import regressions
from bug_hunter.fix.gates.reproduce import own_failures
from bug_hunter.fix.job import Job
from bug_hunter.fix.memory_updates import remember_failures, remember_fix, run_of
from bug_hunter.fix.state import GateResult, Json
from bug_hunter.languages.test_code import is_test
from bug_hunter.pipeline import run_stages
from bug_hunter.reviewers.models.options import ModelOptions
from bug_hunter.stages import stages_through
from bug_hunter.stages.review import Review, ReviewOptions
from bug_hunter.testing.results import Results, TestResult, passes, title_of
from bug_hunter.testing.runners.protocol import SuiteError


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


_LISTED = 10


def gate(job: Job, answer: Json) -> GateResult:
    prover = _Prover(job, job.project.clean(answer) | {"scenarios": answer.get("scenarios", [])})
    proofs: list[Json] = []
    for proof in prover.proofs():
        proofs.append(proof)
        if proof["status"] == "failed":  # the rest would cost time, and change nothing
            break
    else:
        prover.remember()
    evidence = prover.evidence | {"proofs": proofs}
    return GateResult(evidence, _details(proofs, "failed"), tuple(_details(proofs, "skipped")))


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


def _browser_proof(name: str, result: Json) -> Json:
    problems = [] if result["status"] == "passed" else [f"in the browser: {result['reason']}"]
    return _proof(name, problems, *(each["name"] for each in result["scenarios"]))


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
        self._test_files = {*self._reproduction["test_files"], *filter(is_test, self._changed)}
        self._on_fix: Results = {}
        self._on_base: Results = {}
        self._fixed_tests: list[TestResult] = []
        self.evidence: Json = {"commit": self._fix, "doubts": answer.get("doubts", [])}

    def proofs(self) -> Iterator[Json]:
        yield _proof("The worktree is as it was committed", self._edited_since())
        yield from self._reproduction_proofs()
        yield from self._suite_proofs()
        yield _proof("No test was deleted, skipped or weakened", self._weakened())
        yield from self._silent_checks()
        yield from self._browser_proofs()
        yield self._review_proof()
        if self._answer.get("verdict") == "fail":
            doubts = self.evidence["doubts"] or ["it gave no reason"]
            yield _proof("The tester's verdict", (f"the tester rejects it: {d}" for d in doubts))

    def remember(self) -> None:
        if self._fixed_tests:
            trial = self._job.trial
            remember_fix(
                self._fixed_tests,
                lambda: trial.at(self._before),
                lambda: trial.at(self._fix),
                self._job.case.branch,
            )
            if "failing_test" in self._job.case.evidence["extract"]:  # it fails until it is merged
                remember_failures(self._fixed_tests, trial.at(self._before), self._job.root)

    def _edited_since(self) -> Iterator[str]:
        job = self._job
        for edit in commits.edits_between(job.root, self._fix, job.capture("Test the fix")):
            if edit.old is not None:  # a new file is no part of the fix, and harms nothing
                yield f"{edit.path} was changed after the fix was committed"

    def _reproduction_proofs(self) -> Iterator[Json]:
        suites, trial = self._job.project.suites, self._job.trial
        name = "The reproduction passes with the fix"
        alone = regressions.with_tests_of(self._job, self._fix, self._before)
        try:
            if (
                any(map(_is_whole_command, self._reproduction["failures"]))
                and not self._find_tests_again()
            ):
                yield _proof(name, ["the reproduction does not fail on the base: add --restart"])
                return
            after = self._on_fix = suites.run_files(
                trial.at(alone), self._reproduction["test_files"]
            )
            if alone != self._fix:
                self._on_fix = suites.run_files(trial.at(self._fix), sorted(self._test_files))
        except SuiteError as error:
            yield _proof(name, [f"with the fix, {error}"])
            return
        if not self._tests:
            return
        still_failing = (
            f"with the fix, the reproduction {test} {regressions.describe_outcome(test, after)}"
            for test in self._tests
            if not passes(test, after)
        )
        yield _proof(name, still_failing, *self._tests)
        # Again, and after the fix: a test that fails only once would look fixed.
        before = suites.run_files(trial.at(self._before), self._reproduction["test_files"])
        failed = {test: result for test, result in before.items() if result.outcome == "failed"}
        flaky = (
            f"{test} does not always fail on the base" for test in self._tests if test not in failed
        )
        yield _proof("The reproduction fails on the base", flaky, *self._tests)
        self._fixed_tests += [failed[test] for test in self._tests]

    def _find_tests_again(self) -> bool:
        """An exit status that was taken for the reproduction's may have been another test's."""
        job, files = self._job, self._reproduction["test_files"]
        results = job.project.suites.run_files(job.trial.at(self._before), files)
        is_edited = bool(self._reproduction["reproduction_files"])
        found = own_failures(job, run_of([*results.values()]), files, files, is_edited=is_edited)
        self._tests = [failure.id for failure in found]
        return bool(found)

    def _suite_proofs(self) -> Iterator[Json]:
        job = self._job
        commit = regressions.with_tests_of(job, self._fix, job.case.base)
        for suite, files in regressions.suites_to_run(job, self._changed).items():
            name = f"No passing test broke ({suite.command or suite.runner})"
            try:
                before = regressions.baseline(job, suite, files)
            except SuiteError as error:
                yield _skipped(name, f"the tests cannot be run on the base: {error}")
                continue
            self._on_base |= before
            passing = [t for t in before if passes(t, before) and t not in self._tests]
            failing = [test for test, result in before.items() if result.outcome == "failed"]
            # Where nothing passed before, only a suite that passes now rules a regression out.
            try:
                broken = regressions.broken_by(job, commit, suite, files, passing or failing)
            except SuiteError as error:
                broken = [f"with the fix, {error}"]
            if broken and failing and not passing:
                yield _skipped(name, "no test passes on the base, so none can show a regression")
            else:
                yield _proof(
                    name, broken, f"{plural(len(passing), 'test')} passed before and after"
                )

    def _weakened(self) -> Iterator[str]:
        """The implement gate has read the diff. This is how the changed test files behave."""
        before, after = self._on_base, self._on_fix
        # Among fewer tests, one may have no namesake, and so go by its plain title.
        after = {t: after[title_of(t)] for t in before if title_of(t) in after} | after
        touched = [test for test, result in before.items() if result.file in self._test_files]
        yield from regressions.no_longer_passing(
            [test for test in touched if passes(test, before)], after
        )
        for test in self._tests:
            if not passes(test, after):
                yield f"beside the new tests, {test} {regressions.describe_outcome(test, after)}"
        old = set(map(title_of, before))
        for test, result in after.items():
            if result.outcome == "failed" and before and title_of(test) not in old:
                yield f"the new test {test} {regressions.describe_outcome(test, after)}"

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
            return _skipped(name, *(f"the review is incomplete: {r}" for r in outcome.incomplete))
        found, minor = (
            [
                f"the review finds a {item['severity']} bug at {item['file']}:{item['line']}: "
                f"{item['findings'][0]['description']}"
                for item in items
            ]
            for items in (outcome.blocking, verdict["accepted"])
        )
        return _proof(name, found, *minor)
