"""The reviewer for what a diff cannot show: code elsewhere that the change has broken."""

from bug_hunter.core.change.skipping import matches
from bug_hunter.core.contracts import Finding, Findings
from bug_hunter.graph.languages import language_of
from bug_hunter.graph.reading import collector_paused
from bug_hunter.reviewers.graph.breakage import AGENT, findings_of
from bug_hunter.reviewers.graph.edits import edits_in
from bug_hunter.reviewers.graph.search import breakages
from bug_hunter.reviewers.request import ReviewRequest

__all__ = ["review"]


def review(request: ReviewRequest) -> Findings:
    change, config = request.change, request.config
    findings: list[Finding] = []
    files: list[str] = []
    if change.root is not None:
        with collector_paused():
            edits = edits_in(change)
            findings = findings_of(breakages(change.root, change, edits))
        files = [edit.path for edit in edits if language_of(edit.path)]
    return {
        "findings": [
            finding
            for finding in findings
            if finding["rule"] not in config.disable_rules
            and not matches(finding["file"], config.skip)
        ],
        "reviewers": [
            {"name": AGENT, "kind": "analyzer", "remit": ["logic"], "files": files, "status": "ok"}
        ],
    }
