"""Have the doubtful findings debated, if a model was chosen, and check every suggested fix."""

from typing import TYPE_CHECKING

from bug_hunter.core.contracts import Candidates, Verdict
from bug_hunter.core.findings.merging import add_spent
from bug_hunter.core.terminal import plural, progress
from bug_hunter.reviewers.debate.fixes import check_fixes
from bug_hunter.reviewers.debate.rulings import (
    carried_debates,
    due_for_debate,
    is_over,
    with_debates,
)

if TYPE_CHECKING:
    from bug_hunter.reviewers.models.session import Session
    from bug_hunter.reviewers.request import ReviewRequest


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
        if session.debater and unheard:
            with progress(f"debating {plural(len(unheard), 'finding')}"):
                debates |= hear(unheard, session.debater, session)
    verdict = with_debates(verdict, debates)
    add_spent(verdict, session.spent() if session else None)
    with progress("checking the suggested fixes"):
        items = (*verdict["accepted"], *verdict["rejected"])
        check_fixes([finding for item in items for finding in item["findings"]], request)
    return verdict
