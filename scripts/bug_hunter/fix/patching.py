"""`review --fix`: a tested patch for each proven finding, by the steps and gates of `fix`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from bug_hunter.core.contracts import (
    WAITING,
    Proof,
    TestedFix,
    Verdict,
    VerdictItem,
    all_items,
    is_proven,
    ranked,
    with_items,
)
from bug_hunter.core.errors import BugHunterError, IncompleteError
from bug_hunter.core.patches import Files, Reader, make_patch, patched
from bug_hunter.core.terminal import plural
from bug_hunter.fix import commits, steps
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.driver import drive
from bug_hunter.fix.gates.test import UNREAD, skipped_in
from bug_hunter.fix.job import Baseline, Job
from bug_hunter.fix.origins import issue_of
from bug_hunter.fix.scratch import ScratchProject, scratch_project
from bug_hunter.proofs.project import Project
from bug_hunter.redaction.paths import read_inside
from bug_hunter.redaction.scrub import scrubbed
from bug_hunter.reports.phrases import clip_line
from bug_hunter.reviewers.models.session import Session
from bug_hunter.testing.checkout import replace_file
from bug_hunter.testing.runners.protocol import SuiteError

_LONGEST_GAP = 200


def with_patches(
    verdict: Verdict, config: FixConfig, reviewed: Project, session: Session
) -> Verdict:
    by_file: dict[str, list[VerdictItem]] = {}
    for item in ranked(filter(is_proven, verdict["accepted"])):
        by_file.setdefault(item["file"], []).append(item)
    if not (groups := [group for group in by_file.values() if not all(map(_has_patch, group))]):
        return verdict
    with scratch_project(config, reviewed, session) as project:
        done = session.in_parallel(partial(_patch_in_turn, project), groups)
    new = {item["bucket_id"]: item for group in done for item in group}
    return with_items(verdict, (new.get(item["bucket_id"], item) for item in all_items(verdict)))


def _has_patch(item: VerdictItem) -> bool:
    return "patch" in item["proof"].get("fix", {})


def _patch_in_turn(project: ScratchProject, items: Sequence[VerdictItem]) -> list[VerdictItem]:
    """Findings in one file may be one bug. They then share a fix, so that both can be applied."""
    done: list[VerdictItem] = []
    fix: TestedFix | None = None  # the last failure
    for item in items:
        proof = item["proof"]
        if not _has_patch(item):
            earlier = [each["proof"].get("draft_fix", "") for each in done if _has_patch(each)]
            key = "patch", item["fingerprint"], proof.get("test_patch")
            try:
                if fix and fix["reason"] == WAITING:  # the agent's reply may mend this one too
                    raise IncompleteError(WAITING)
                proof = project.session.once(key, partial(_with_patch, project, item, earlier))
            except BugHunterError as error:
                fix = TestedFix(status="failed", reason=str(error))
                proof = {**proof, "fix": fix}
        done.append({**item, "proof": proof})
    return done


def _with_patch(project: ScratchProject, item: VerdictItem, earlier: Sequence[str]) -> Proof:
    proof, opening = item["proof"], steps.Opening("review", project.base, issue=issue_of(item))
    with steps.opened(project, item["bucket_id"], opening) as job:
        case = job.case
        project.topics[job.worktree] = item["fingerprint"]
        steps.skip_to_agent(job)
        if case.status == "open":
            fitting = (draft for draft in earlier if _mends(job, proof, draft))
            _submit_draft(job, item, next(fitting, proof.get("draft_fix", "")))
        if project.session.prover:
            drive(job, "")
        elif case.status == "open" and case.step == "test":
            steps.submit(job, {})
        asked = case.waiting_question
        if asked and asked["step"] == "test" and (restored := _restored_tests(project, job)):
            case.approve(asked)
            steps.submit(job, {})
        if case.status not in ("fixed", "unverified") or not case.commit:
            reasons = case.rulings[-1]["reasons"] or ["no model was named to write one"]
            return {**proof, "fix": TestedFix(status="failed", reason="; ".join(reasons))}
        frozen = case.evidence["reproduce"]["reproduction_commit"]
        fix = _what_was_tested(job)
        if case.approved:
            fix["reason"] += (
                f"; it puts back checks that the change took out of {_listed(restored)}"
            )
        fix["patch"] = _patch_between(project, project.base, case.commit)
        return {**proof, "fix": fix, "draft_fix": _patch_between(project, frozen, case.commit)}


def _restored_tests(project: ScratchProject, job: Job) -> list[str]:
    """The old tests that the fix edits, if it only undoes how the change bent them to fit its bug.

    That needs no approval: the base had these checks.
    """
    frozen = job.case.evidence["reproduce"]["reproduction_commit"]
    edits = job.split(frozen, job.case.evidence["implement"]["commit"]).tests
    for edit in edits:
        texts = project.reviewed.read_base(edit.path), edit.old, edit.new
        base, bent, fixed = (Counter((text or b"").splitlines()) for text in texts)
        added, removed = fixed - bent, bent - fixed
        if not (added and added <= base - bent and removed <= bent - base):
            return []
    return [edit.path for edit in edits]


def _drafted(job: Job, draft: str) -> Files:
    return patched(partial(read_inside, job.worktree), draft) or {}


def _mends(job: Job, proof: Proof, draft: str) -> bool:
    with suppress(SuiteError):
        if files := _drafted(job, draft):
            folder = job.trial.at(job.case.evidence["reproduce"]["reproduction_commit"])
            for path, text in files.items():
                replace_file(folder, path, text)
            results = job.suites.run_tests(folder, proof["tests"])
            return {each.outcome for each in results.values()} == {"passed"}
    return False


def _submit_draft(job: Job, item: VerdictItem, draft: str) -> None:
    """The fix that came with the proof stands for the first answers to two steps."""
    if not (files := _drafted(job, draft)):
        return
    code = [path for path in files if not job.splitter.is_for_tests(path)]
    old = [path for path in code if (job.worktree / path).exists()]
    file, line = item["file"], item["line"]
    if old and file not in old:
        file, line = old[0], _first_edited_line(read_inside(job.worktree, old[0]), files[old[0]])
    cause = {
        "file": file,
        "line": line,
        "explanation": item["proof"]["evidence"] or "See the test.",
    }
    steps.submit(job, {"root_cause": cause, "strategy": "DIRECT", "files": code})
    if job.case.step == "implement":
        for path, text in files.items():
            replace_file(job.worktree, path, text)
        steps.submit(job, {})


def _first_edited_line(old: bytes | None, new: bytes | None) -> int:
    pairs = list(zip((old or b"").splitlines(), (new or b"").splitlines(), strict=False))
    return next((n for n, (was, now) in enumerate(pairs, 1) if was != now), len(pairs) or 1)


def _what_was_tested(job: Job) -> TestedFix:
    evidence = job.case.evidence
    others = evidence["test"]["passing_tests"]
    checks = [
        each["name"] for each in evidence["implement"]["checks"] if each["status"] == "passed"
    ]
    gaps = [clip_line(gap, _LONGEST_GAP) for gap in skipped_in(evidence["test"])]
    gaps += _gaps(job, others)
    passed = ["the proof", *([plural(others, "other test")] if others else []), *checks]
    reason = "; ".join([f"it passes {_listed(passed)}", *gaps])
    is_partial = any(gap != UNREAD for gap in gaps)  # that one leaves no test out
    return TestedFix(status="partly_tested" if is_partial else "tested", reason=reason)


def _gaps(job: Job, others: int) -> Iterator[str]:
    for known in job.project.baselines.values():
        if isinstance(known, Baseline) and known.only:
            near = plural(len(known.only), "test file")
            yield f"the suite {known.why_only}, so only {near} near the change ran"
    own = job.case.evidence["reproduce"]["test_files"]
    files = set(commits.files_in(job.root, job.case.base)).difference(own)
    is_explained = others or job.case.approved or job.case.status == "unverified"
    if not is_explained and any(map(job.splitter.is_for_tests, files)):
        yield "the project's own tests were not run: name their command in `test_command`"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _patch_between(project: ScratchProject, old: str, new: str) -> str:
    """A patch is shown in reports, so it may hold no secret, even among its unchanged lines."""
    edits = commits.edits_between(project.root, old, new)
    read: Reader = {edit.path: edit.old for edit in edits}.get
    after = {edit.path: edit.new for edit in edits}
    for context in (3, 1):
        text = make_patch(read, after, context).decode(errors="replace")
        text = scrubbed(project.clean(text), project.session.request.secrets)
        if patched(read, text) == after:
            return str(text)
    raise BugHunterError("the fix lies next to a secret, or to text that is not UTF-8")
