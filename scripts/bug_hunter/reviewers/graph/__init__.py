"""The reviewer for what a diff cannot show: code elsewhere that the change has broken.

It speaks only if a reference led somewhere before the change, and certainly does not after it. So
it is silent if a star import, `__getattr__`, a macro, a decorator or a library's base class could
still provide what is used, or if the use expects to fail. Types and fields are not checked.
"""

from functools import partial

from bug_hunter.change.skipping import matches
from bug_hunter.core.contracts import Findings, ReviewerRecord
from bug_hunter.graph.build import load_records
from bug_hunter.graph.parsing import collector_paused
from bug_hunter.languages import language_of
from bug_hunter.reviewers.graph.breakage import AGENT, RULES, findings_of
from bug_hunter.reviewers.graph.interface_changes import edits_in
from bug_hunter.reviewers.graph.search import search
from bug_hunter.reviewers.request import ReviewRequest

__all__ = ["review", "rule_ids"]


def rule_ids() -> list[str]:
    return [rule.id for rule in RULES]


def review(request: ReviewRequest) -> Findings:
    change, config = request.change, request.config
    record: ReviewerRecord = {
        "name": AGENT,
        "kind": "analyzer",
        "remit": ["logic"],
        "files": [],
        "status": "ok",
    }
    if change.root is None:
        return {"findings": [], "reviewers": [record]}
    records = request.records or partial(load_records, change.root)
    with collector_paused():
        edits = edits_in(change)
        breakages, given_up = search(change.root, change, edits, records)
        to_review = {f.path for f in change.files if language_of(f.path) and not f.skip_reason}
        sources = [edit for edit in edits if edit.path in to_review]
        given_up |= to_review - {edit.path for edit in sources if not edit.was_given_up}
    record["files"] = [e.path for e in sources if e.was_parsed and e.path not in given_up]
    if missed := sorted(path for path in given_up if not matches(path, config.skip)):
        record["missed"] = missed
    findings = [
        finding
        for finding in findings_of(breakages)
        if finding["rule"] not in config.disable_rules and not matches(finding["file"], config.skip)
    ]
    return {"findings": findings, "reviewers": [record]}
