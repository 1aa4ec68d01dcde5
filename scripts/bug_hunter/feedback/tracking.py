"""Following a branch's open findings from one review to the next."""

import os
import time
from functools import cache, partial
from pathlib import Path
from typing import NotRequired, TypedDict

from bug_hunter.change.base import github_event
from bug_hunter.change.model import Change
from bug_hunter.core import git
from bug_hunter.core.contracts import SEVERITIES, Verdict, VerdictItem, all_items
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.terminal import printable
from bug_hunter.feedback.decisions import Ruling, fix_of, latest_decisions, voters_key
from bug_hunter.feedback.resolution import FileState, FixDetector, detector_for
from bug_hunter.findings.gate import judge
from bug_hunter.findings.identity import FindingRecord, match, record_of
from bug_hunter.memory.events import Event
from bug_hunter.memory.store import Store, open_store
from bug_hunter.reviewers.models.open_findings import (
    Claim,
    OpenFinding,
    claim_of,
    kept_open_findings,
)
from bug_hunter.reviewers.request import ReviewRequest

MOST_FOLLOWED = 500
SHOWN = ("accepted", "borderline", "outvoted")  # what a report asks a person to look at


class _Range(TypedDict):
    base: str | None
    head: str | None
    staged: bool
    stash: str | None


class _FollowedFinding(TypedDict):
    finding: FindingRecord
    file: FileState
    range: _Range
    claim: NotRequired[Claim]


def follow(verdict: Verdict, change: Change, root: Path) -> list[Ruling]:
    """Note a review in the memory, and return the earlier findings that it shows to be fixed."""
    items = all_items(verdict)
    current = [record_of(item, verdict.get("review_id", "")) for item in items]
    branch = _followed_branch(change, root)
    with open_store(root, create=True) as store, store.transaction():
        earlier = _still_open(store, branch)
        fixed: list[FindingRecord] = []
        left: list[_FollowedFinding] = []
        if branch and (earlier or any(item["outcome"] in SHOWN for item in items)):
            fixed, left = _Comparison(verdict, change, root).advance(earlier, current, items)
        rejected = _rejections(store) if fixed else {}  # rewriting a rejected one is no fix
        fixed = [each for each in fixed if each["fingerprint"] not in rejected]
        for finding in current:
            store.keep(finding["voters"], voters_key(finding["fingerprint"]))
        tally = {**_tally(verdict), "open": store.keep(left)}
        store.append([Event("tally", time.time(), "", branch, tally)])
    return [fix_of(finding) for finding in fixed]


def open_findings(request: ReviewRequest, *, of_branch: bool) -> list[OpenFinding]:
    """What models reported earlier. A pull request's findings count in any review of its head."""
    if not (request.is_in_project and (root := request.change.root)):
        return []
    found = kept_open_findings(root)
    if not of_branch:  # no model will be reminded of them, so only those with a claim matter
        return [each for each in found if each.claim]
    return found + _open_on_branch(request.change, root)


def _open_on_branch(change: Change, root: Path) -> list[OpenFinding]:
    branch = _followed_branch(change, root)
    try:
        with open_store(root) as store:
            earlier = _still_open(store, branch) if branch else []
    except BugHunterError:  # `apply_decisions` meets the same error, and reports it
        return []
    if branch == "HEAD":  # all detached heads share this name
        earlier = [e for e in earlier if _is_ancestor(root, e["range"]["head"], change.head)]
    return list(filter(None, (as_open(each["finding"], each.get("claim")) for each in earlier)))


def as_open(
    finding: FindingRecord, claim: Claim | None, *, was_fixed: bool = False
) -> OpenFinding | None:
    """None for what only rules found: they find it again by themselves."""
    if claim is None and all(finding["voters"].values()):
        return None
    return OpenFinding(finding["file"], finding["line"], finding["description"], claim, was_fixed)


def claim_after(item: VerdictItem, earlier: Claim | None) -> Claim | None:
    """What models reported on an item, to keep. If none did this time, the earlier claim."""
    if item["outcome"] not in (*SHOWN, "dismissed"):
        return None
    return claim_of(item) or earlier


def keeping_order(finding: FindingRecord, claim: Claim | None) -> tuple[bool, int]:
    """If not all fit, models' severe findings are kept first, since rules find theirs again."""
    return claim is None, SEVERITIES.index(finding["severity"])


def _followed_branch(change: Change, root: Path) -> str:
    """Empty for a diff file, which may belong to any branch."""
    return _branch(root) if change.base or change.head else ""


def _branch(root: Path) -> str:
    return printable(git.ask(root, "symbolic-ref", "--quiet", "HEAD") or _job_branch() or "HEAD")


def _job_branch() -> str | None:
    """A CI job checks out a bare commit, and may share its memory with other branches' jobs."""
    if isinstance(pull := github_event().get("pull_request"), dict) and "number" in pull:
        return f"refs/pull/{pull['number']}/head"
    return os.environ.get("CI_MERGE_REQUEST_REF_PATH") or os.environ.get("CI_COMMIT_REF_NAME")


def _is_ancestor(root: Path, older: str | None, newer: str | None) -> bool:
    if older is None or older == newer:
        return True
    return newer is not None and git.ask(root, "merge-base", older, newer) == older


def _still_open(store: Store, branch: str) -> list[_FollowedFinding]:
    """The findings that the branch's last review left open, except those rejected since."""
    last = store.latest("tally", branch)
    earlier: list[_FollowedFinding] = (last and store.document(last.data["open"])) or []
    rejected = _rejections(store) if earlier else {}
    return [
        each
        for each in earlier
        if rejected.get(each["finding"]["fingerprint"]) != each["finding"]["review_id"]
    ]


def _rejections(store: Store) -> dict[str, str]:
    """By fingerprint, the review whose finding was rejected."""
    return {
        name: decision.data["finding"]["review_id"]
        for name, decision in latest_decisions(store).items()
        if decision.data["status"] == "rejected"
    }


def _tally(verdict: Verdict) -> dict[str, object]:
    gate, spent = judge(verdict), verdict.get("spent")
    return {
        "review_id": verdict.get("review_id"),
        "gated": gate.fail_on_severity != "none",
        "blocked": bool(gate.blocking),
        "incomplete": bool(gate.incomplete),
        "cost": spent["cost"] if spent else 0.0,
        "tokens": spent["input_tokens"] + spent["output_tokens"] if spent else 0,
    }


class _Comparison:
    """Compares this review with the last one of its branch."""

    def __init__(self, verdict: Verdict, change: Change, root: Path) -> None:
        self._verdict, self._change, self._root = verdict, change, root
        self._detector = detector_for(verdict, change)
        self._is_ancestor = cache(partial(_is_ancestor, root))
        stash = git.commit_of(root, "refs/stash")
        self._range = _Range(base=change.base, head=change.head, staged=change.staged, stash=stash)

    def advance(
        self,
        earlier: list[_FollowedFinding],
        current: list[FindingRecord],
        items: list[VerdictItem],
    ) -> tuple[list[FindingRecord], list[_FollowedFinding]]:
        """What was fixed, and what is open now."""
        reported = match([each["finding"] for each in earlier], current, self._detector.file_of)
        claims = {new: earlier[old].get("claim") for old, new in reported.items()}
        shown = [
            (current[index], claim_after(item, claims.get(index)))
            for index, item in enumerate(items)
            if item["outcome"] in SHOWN
        ]
        shown.sort(key=lambda each: keeping_order(*each))
        fixed, left = [], [self._opened(*each) for each in shown[:MOST_FOLLOWED]]
        for gone in (each for index, each in enumerate(earlier) if index not in reported):
            if self._is_fixed(gone):
                fixed.append(gone["finding"])
            else:
                left.append(gone)
        left.sort(key=lambda each: keeping_order(each["finding"], each.get("claim")))
        return fixed, left[:MOST_FOLLOWED]

    def _opened(self, now: FindingRecord, claim: Claim | None) -> _FollowedFinding:
        opened = _FollowedFinding(
            finding=now, file=self._detector.state_of(now["file"]), range=self._range
        )
        return {**opened, "claim": claim} if claim else opened

    def _is_fixed(self, gone: _FollowedFinding) -> bool:
        then, now = gone["range"], self._range
        same_range = (then["base"], then["staged"]) == (now["base"], now["staged"])
        return (
            self._detector.is_fixed(gone["finding"], gone["file"], same_range=same_range)
            and now["stash"] in (then["stash"], None)  # a new stash may hold the bug
            and self._continues(then)
            # Uncommitted work that has left the change may have gone to another branch.
            and (then["head"] != now["head"] or self._is_in_change(gone["finding"]))
            and (same_range or self._covers_edits_since(gone))
        )

    def _is_in_change(self, finding: FindingRecord) -> bool:
        return (self._detector.file_of(finding) or finding["file"]) in self._change.by_path

    def _covers_edits_since(self, gone: _FollowedFinding) -> bool:
        """An edit in a commit that nobody reviewed may have kept the bug in another form."""
        base, path = self._range["base"], gone["finding"]["file"]
        was_rebased = not self._is_ancestor(gone["range"]["head"], self._range["head"])
        if was_rebased or self._is_ancestor(base, gone["range"]["head"]):
            return True
        old_text = next((f.old_text for f in self._change.files if f.old_path == path), None)
        before = FixDetector(self._verdict, lambda _: old_text)
        return before.state_of(path)["code"] == gone["file"]["code"]

    def _continues(self, then: _Range) -> bool:
        """True after new commits, an amend or a rebase; false after going back or detaching."""
        head = self._range["head"]
        if self._is_ancestor(then["head"], head):
            return True
        return _branch(self._root) != "HEAD" and not self._is_ancestor(head, then["head"])
