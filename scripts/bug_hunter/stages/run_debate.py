"""Have the doubtful findings debated, if a model was chosen, and check every suggested fix."""

from typing import TYPE_CHECKING

from bug_hunter.core.contracts import Candidates, Verdict
from bug_hunter.core.terminal import plural, progress
from bug_hunter.findings.shards import add_spent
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

_MOST_NAMED = 5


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
    return _noting_what_stands(verdict)


def _noting_what_stands(verdict: Verdict) -> Verdict:
    places = [
        f"{item['file']}:{item['line']}"
        for item in (*verdict["accepted"], *verdict["rejected"])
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
    return {**verdict, "notes": list(dict.fromkeys([*verdict.get("notes", []), note]))}
