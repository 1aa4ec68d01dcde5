"""Debate the doubtful findings of a verdict, and check its suggested fixes.

The disputed findings are debated, and so are models' accepted findings that would fail the gate.
Without --reviewer no model is called, and they stay as they are. Exit 4 if a debate failed.

example:
  run_debate.py verdict.json --candidates debate_candidates.json --reviewer claude -o verdict.json
"""

from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

from bug_hunter.core import artifacts
from bug_hunter.core.contracts import WAITING, Candidates, Verdict, all_items
from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.terminal import plural, progress
from bug_hunter.findings.gate import failed_debates, set_gate
from bug_hunter.findings.reranking import with_notes
from bug_hunter.findings.shards import add_spent
from bug_hunter.reviewers.debate.fixes import check_fixes
from bug_hunter.reviewers.debate.rulings import (
    carried_debates,
    due_for_debate,
    is_over,
    rulings_in,
    with_debates,
)
from bug_hunter.stages.arguments import (
    add_gate,
    add_intent,
    add_model_limits,
    add_subject,
)
from bug_hunter.stages.review import Review

if TYPE_CHECKING:
    from bug_hunter.reviewers.models.session import Session
    from bug_hunter.reviewers.request import ReviewRequest

_MOST_NAMED = 5


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--candidates", type=Path, metavar="FILE", help="debate these (default: the disputed)")
    add("--reviewer", dest="debate", metavar="NAME", help="the back end, such as claude")
    add_subject(parser)
    add_intent(parser)
    add_gate(parser)
    add_model_limits(parser)


def run(verdict: Verdict, review: Review, *, candidates: Path | None = None) -> Verdict:
    chosen = artifacts.load(candidates, "debate_candidates") if candidates else None
    if review.is_script:
        review.find_change(verdict)
        level = review.options.fail_on_severity or verdict.get("fail_on_severity")
        set_gate(verdict, review.gate_level(verdict, level))
    elif not review.has_change:
        return run_debate(verdict)
    verdict = run_debate(verdict, review.request, review.session, chosen)
    add_spent(verdict, spent := review.newly_spent())
    if review.session and (raw := review.results.get("raw")):
        # With its rulings, raw_findings.json gives this verdict again without a model.
        add_spent(raw, spent)
        review.save("raw_findings", "raw", {**raw, "debates": rulings_in(verdict)})
    return verdict


def check(review: Review) -> None:
    if failed := failed_debates(review.verdict):
        raise IncompleteError("not every debate was held:", problems=failed)


def run_debate(
    verdict: Verdict,
    request: "ReviewRequest | None" = None,
    session: "Session | None" = None,
    candidates: Candidates | None = None,
) -> Verdict:
    """Without a session, only rulings that came with the findings are applied."""
    due = due_for_debate(verdict, candidates)
    debates = carried_debates(verdict, due)
    unheard = [item for item in due if not is_over(debates.get(item["bucket_id"]))]
    if session and unheard:
        from bug_hunter.reviewers.debate.hearing import hear, standing_debates

        debates |= (standing := standing_debates(unheard, session))
        unheard = [item for item in unheard if item["bucket_id"] not in standing]
        # The proof that an agent is still to write may spare the debate.
        unheard = [item for item in unheard if item.get("proof_error") != WAITING]
        if session.debater and unheard:
            with progress(f"debating {plural(len(unheard), 'finding')}"):
                debates |= hear(unheard, session.debater, session)
    verdict = with_debates(verdict, debates)
    with progress("checking the suggested fixes"):
        check_fixes(
            [finding for item in all_items(verdict) for finding in item["findings"]], request
        )
    return _noting_what_stands(verdict)


def _noting_what_stands(verdict: Verdict) -> Verdict:
    places = [
        f"{item['file']}:{item['line']}"
        for item in all_items(verdict)
        if (item["outcome"] == "accepted" or item["disputed"])
        and all(finding.get("standing") for finding in item["findings"])
    ]
    if not places:
        return verdict
    more = f" and {len(places) - _MOST_NAMED:,} more" if len(places) > _MOST_NAMED else ""
    note = (
        f"Kept from an earlier review: {', '.join(places[:_MOST_NAMED])}{more}. "
        "A model's finding stands until the code that it rests on changes, or you reject it."
    )
    return with_notes(verdict, note)
