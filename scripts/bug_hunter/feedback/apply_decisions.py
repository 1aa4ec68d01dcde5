"""Applying people's decisions to a verdict, and ranking findings by the history of their code."""

from collections.abc import Iterable
from pathlib import Path

from bug_hunter.change.model import Change
from bug_hunter.core.contracts import SEVERITIES, Verdict, VerdictItem, all_items, ranked
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.terminal import plural
from bug_hunter.diagnosis.node_report import advice_for
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.feedback import ignores
from bug_hunter.feedback.decisions import Ruling, kept_answers
from bug_hunter.feedback.resolution import detector_for
from bug_hunter.findings.duplicates import calls_it_a_duplicate
from bug_hunter.findings.identity import is_unedited, match, record_of
from bug_hunter.findings.reranking import Boost, reranked, with_memory_error, with_notes
from bug_hunter.findings.vote import conclusion
from bug_hunter.graph import Graph
from bug_hunter.memory.decided import Decisions, is_rejection
from bug_hunter.memory.events import Event
from bug_hunter.memory.project_memory import Memory

_CONFIRMED_BOOST, _DISMISSED_BOOST, _UNSETTLED_BOOST = 0.15, -0.1, 0.1


def apply_decisions(verdict: Verdict, change: Change | None, graph: Graph | None) -> Verdict:
    """Apply remembered decisions, ignore comments and a pull request's answers. Records nothing.

    The graph is None if no project's memory takes part. A dismissal wins over an acceptance.
    """
    remembered: dict[str, Event] = {}
    answers: dict[str, Ruling] = {}
    boosts: dict[str, list[Boost]] = {}
    items = all_items(verdict)
    if graph:
        items = [_with_function(item, graph) for item in items]
        try:
            with open_memory(graph) as memory:
                decisions = Decisions(memory)
                remembered = decisions.on_items(items)
                boosts = {
                    item["bucket_id"]: _boosts(item, memory, decisions)
                    for item in items
                    if not is_rejection(remembered.get(item["bucket_id"]))
                }
            if change:
                answers = _answers_by_bucket(verdict, items, change, graph.root)
        except BugHunterError as error:
            verdict = with_memory_error(verdict, error)
    _forget_lone_duplicates(items, remembered, answers)
    comments = ignores.Ignores(change) if change else None
    notes: list[str] = []

    def decided(item: VerdictItem) -> VerdictItem:
        earlier, answer = remembered.get(item["bucket_id"]), answers.get(item["bucket_id"])
        why = f": {earlier.data['reason']}" if earlier and earlier.data["reason"] else ""
        if is_rejection(earlier):
            sentence = f"Dismissed by the user, and its code has not changed since{why}"
            return _dismissed(_without_acceptance(item, verdict["threshold"]), sentence)
        if comments and item["outcome"] != "style" and (comment := comments.on(item)):
            if comment.is_new:
                notes.append(comment.note_on(item))
            if comment.counts:
                return _dismissed(item, f"Dismissed by {comment.decision_reason}")
        if answer and answer["status"] == "rejected":
            return _dismissed(item, f"Dismissed by {answer['reason']}")
        if earlier:
            return _accepted(item, f"Accepted by the user{why}")
        return _accepted(item, f"Accepted by {answer['reason']}") if answer else item

    verdict = _regrouped(verdict, map(decided, items))
    if graph:
        verdict = reranked(verdict, "world_line", lambda item: boosts.get(item["bucket_id"], []))
    return with_notes(verdict, *notes)


def _forget_lone_duplicates(
    items: list[VerdictItem], remembered: dict[str, Event], answers: dict[str, Ruling]
) -> None:
    """A duplicate is dismissed only beside a finding that it can repeat, or the bug is lost."""
    repeats = {name for name, event in remembered.items() if calls_it_a_duplicate(event.data)}
    repeats |= {name for name, answer in answers.items() if calls_it_a_duplicate(answer)}
    others = (i for i in items if i["bucket_id"] not in repeats and i["outcome"] == "accepted")
    worst = min((SEVERITIES.index(item["severity"]) for item in others), default=len(SEVERITIES))
    for item in items:
        if item["bucket_id"] in repeats and SEVERITIES.index(item["severity"]) < worst:
            remembered.pop(item["bucket_id"], None)
            answers.pop(item["bucket_id"], None)


def _with_function(item: VerdictItem, graph: Graph) -> VerdictItem:
    """The function's name tells a finding from the same line in another function."""
    node = graph.node_at(item["file"], item["line"])
    return {**item, "function": "" if node.kind == "file" else node.name} if node else item


def _boosts(item: VerdictItem, memory: Memory, decisions: Decisions) -> list[Boost]:
    node = decisions.places.of(item).node
    latest = decisions.latest_in(node)
    confirmed = sum(each["status"] == "accepted" for each in latest)
    dismissed = sum(
        each["status"] == "rejected" and each["finding"]["type"] == item["primary_type"]
        for each in latest
        if not calls_it_a_duplicate(each)
    )
    boosts = [
        Boost(_UNSETTLED_BOOST, advice["text"])
        for advice in advice_for(memory, node)
        if advice["rule"] != "show_fix"
    ]
    if confirmed:
        reason = f"the user accepted {plural(confirmed, 'finding')} in this code"
        boosts.append(Boost(_CONFIRMED_BOOST * confirmed / (confirmed + 1), reason))
    if dismissed:
        noun = f"{item['primary_type']} finding"
        reason = f"ranked lower: the user dismissed {plural(dismissed, noun)} in this code"
        boosts.append(Boost(_DISMISSED_BOOST * dismissed / (dismissed + 1), reason))
    return boosts


def _answers_by_bucket(
    verdict: Verdict, items: list[VerdictItem], change: Change, root: Path
) -> dict[str, Ruling]:
    """The pull request's answers whose code has not been edited since."""
    if not (answers := kept_answers(root)):
        return {}
    current = [record_of(item, verdict.get("review_id", "")) for item in items]
    earlier = [answer["finding"] for answer in answers]
    return {
        items[new]["bucket_id"]: answers[old]
        for old, new in match(earlier, current, detector_for(verdict, change).file_of).items()
        if answers[old]["decided_via"] != "fix" and is_unedited(earlier[old], current[new])
    }


def _dismissed(item: VerdictItem, sentence: str) -> VerdictItem:
    reasons = [*_reasons_before_dismissal(item), sentence]
    return {**item, "outcome": "dismissed", "disputed": False, "score_reasons": reasons}


def _accepted(item: VerdictItem, sentence: str) -> VerdictItem:
    if not (item["disputed"] or item["outcome"] in ("dismissed", "refuted")):
        return item
    reasons = [*_reasons_before_dismissal(item), sentence]
    return {**item, "outcome": "accepted", "disputed": False, "score_reasons": reasons}


def _reasons_before_dismissal(item: VerdictItem) -> list[str]:
    """The last reason of a dismissed item is its dismissal."""
    return item["score_reasons"][:-1] if item["outcome"] == "dismissed" else item["score_reasons"]


def _without_acceptance(item: VerdictItem, threshold: float) -> VerdictItem:
    outdated = f"{conclusion('accepted', item['score'], threshold)}."
    return {**item, "score_reasons": [each for each in item["score_reasons"] if each != outdated]}


def _regrouped(verdict: Verdict, items: Iterable[VerdictItem]) -> Verdict:
    """An item that somebody moved to `accepted` by hand stays there, unless it is dismissed."""
    was_accepted = {item["bucket_id"] for item in verdict["accepted"]}
    result: Verdict = {**verdict, "accepted": [], "rejected": []}
    for item in ranked(items):
        stays = item["bucket_id"] in was_accepted and item["outcome"] != "dismissed"
        result["accepted" if stays or item["outcome"] == "accepted" else "rejected"].append(item)
    return result
