"""Our review of the fix. It is not remembered, so the user's last review stays the last."""

from pathlib import Path

from bug_hunter.core.change import collect_change
from bug_hunter.core.contracts import Verdict
from bug_hunter.core.findings.reading import RawFindings
from bug_hunter.core.gate import set_gate
from bug_hunter.core.subject import Subject
from bug_hunter.fix.project import Job
from bug_hunter.pipeline import ReviewOptions, request_for
from bug_hunter.reviewers.models.options import ModelOptions
from bug_hunter.stages.run_debate import run_debate
from bug_hunter.stages.run_reviewers import choose_reviewers, run_reviewers, session_for
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.validate_findings import validate_findings
from bug_hunter.stages.weighted_vote import weighted_vote


def review_fix(job: Job, folder: Path) -> Verdict:
    """As in CI mode: the fix cannot switch off its own review."""
    base, project = job.case.base, job.project
    change = collect_change(folder, base=base, distrust=True)
    options = ReviewOptions(Subject(folder, base), trust_config=project.options.trust_config)
    request, _ = request_for(change, options)
    names = choose_reviewers(["builtin", *project.reviewers], config=request.config)
    with session_for(request, names, _within_budget(job)) as session:
        raw = RawFindings("the review of the fix", [run_reviewers(request, names, session)], [])
        findings = validate_findings([raw], change=change, root=folder, secrets=request.secrets)
        verdict = weighted_vote(semantic_bucket(findings), threshold=request.config.threshold)
        set_gate(verdict, "major")
        verdict = run_debate(verdict, request, session)
        if session:
            job.charge(session.budget.spent)
    return verdict


def _within_budget(job: Job) -> ModelOptions:
    budget, spent = job.budget, job.budget.spent
    return ModelOptions(
        max_tokens=None if budget.tokens is None else budget.tokens - spent.tokens,
        max_cost=None if budget.dollars is None else budget.dollars - (spent.dollars or 0.0),
        max_seconds=None if budget.seconds is None else budget.seconds_left,
    )
