"""Which findings are debated, and what a ruling does to them."""

from collections.abc import Mapping

from bug_hunter.core.contracts import (
    Candidates,
    Debate,
    Ruling,
    Verdict,
    VerdictItem,
    all_items,
    is_proven,
    ranked,
    with_items,
)
from bug_hunter.findings.gate import blocking
from bug_hunter.findings.shards import claims_of
from bug_hunter.findings.vote import analyzers_of

_SETTLED = ("accepted", "style", "dismissed", "refuted", "preexisting", "faint")
_HEADINGS = {
    "confirmed": "Confirmed in debate",
    "refuted": "Refuted in debate",
    "undecided": "The debate changed nothing",
    "failed": "The debate failed",
}


def due_for_debate(verdict: Verdict, candidates: Candidates | None) -> list[VerdictItem]:
    """Those that decide the gate come first, in case the budget runs out.

    An analyzer's accepted finding is not debated: no model gets to take it out of the gate.
    Nor is its critical one that learned weights have made disputed.
    """
    analyzers = analyzers_of(verdict.get("reviewers", []))
    picked = {each["bucket_id"] for each in candidates["candidates"]} if candidates else None

    def is_by_models(item: VerdictItem) -> bool:
        return analyzers.isdisjoint(finding["agent"] for finding in item["findings"])

    gating = filter(is_by_models, blocking(verdict))
    doubtful = [
        item
        for item in verdict["rejected"]
        if (item["disputed"] if picked is None else item["bucket_id"] in picked)
        and item["outcome"] not in _SETTLED
        and (item["outcome"] != "outvoted" or is_by_models(item))
    ]
    return [
        item
        for item in (*gating, *ranked(doubtful))
        if not (is_over(item.get("debate")) or is_proven(item))
        and not any(finding.get("proven") for finding in item["findings"])
    ]


def is_over(debate: Debate | None) -> bool:
    return debate is not None and debate["ruling"] != "failed"


def carried_debates(verdict: Verdict, items: list[VerdictItem]) -> dict[str, Debate]:
    """By bucket: the debates that came with its findings, from a shard or a replay.

    A ruling applies to exactly the debated findings. A confirmation also applies if more join them.
    """
    rulings = verdict.get("debates", [])
    exact = {tuple(sorted(each["claims"])): each["debate"] for each in rulings}
    confirmed = [each for each in rulings if each["debate"]["ruling"] == "confirmed"]
    debates = {}
    for item in items if rulings else ():
        claims = claims_of(item["findings"])
        partial = (each["debate"] for each in confirmed if set(each["claims"]) <= set(claims))
        if debate := exact.get(tuple(claims)) or next(partial, None):
            debates[item["bucket_id"]] = debate
    return debates


def rulings_in(verdict: Verdict) -> list[Ruling]:
    return [
        {"claims": claims_of(item["findings"]), "debate": item["debate"]}
        for item in all_items(verdict)
        if "debate" in item
    ]


def with_debates(verdict: Verdict, debates: Mapping[str, Debate]) -> Verdict:
    result = verdict.copy()
    result.pop("debates", None)
    if not debates:
        return result
    items = (
        _with_debate(item, debates[item["bucket_id"]]) if item["bucket_id"] in debates else item
        for item in all_items(verdict)
    )
    return with_items(result, items)


def _with_debate(item: VerdictItem, debate: Debate) -> VerdictItem:
    """The debate replaces any earlier one, which can only have failed."""
    outdated = _summary(item["debate"]) if "debate" in item else None
    reasons = [*(each for each in item["score_reasons"] if each != outdated), _summary(debate)]
    ruled: VerdictItem = {**item, "debate": debate, "score_reasons": reasons}
    if debate["ruling"] == "confirmed":
        ruled["outcome"], ruled["disputed"] = "accepted", False
    elif debate["ruling"] == "refuted":
        ruled["outcome"], ruled["disputed"] = "refuted", False
    return ruled


def _summary(debate: Debate) -> str:
    places = ", ".join(f"{each['file']}:{each['line']}" for each in debate["evidence"])
    return f"{_HEADINGS[debate['ruling']]}: {debate['reason']}" + (f" ({places})" if places else "")
