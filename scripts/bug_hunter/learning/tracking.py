"""Following a branch's open findings from one review to the next."""

import time
from functools import cache
from pathlib import Path
from typing import TypedDict

from bug_hunter.core import git
from bug_hunter.core.change import Change
from bug_hunter.core.contracts import Verdict
from bug_hunter.core.gate import judge
from bug_hunter.core.terminal import printable
from bug_hunter.learning.decisions import RESOLVED, Ruling, last_words, ruling, voters_key
from bug_hunter.learning.resolution import FileState, Resolver
from bug_hunter.learning.sightings import Sighting, match, sighting_of
from bug_hunter.memory.events import Event
from bug_hunter.memory.store import Store, open_store

MOST_FOLLOWED = 500
SHOWN = ("accepted", "borderline", "outvoted")  # what a report asks a person to look at


class _Range(TypedDict):
    base: str | None
    head: str | None
    staged: bool
    stash: str | None


class _Open(TypedDict):
    finding: Sighting
    file: FileState
    range: _Range


def follow(verdict: Verdict, change: Change, root: Path) -> list[Ruling]:
    """Note a review in the memory, and return the earlier findings that it shows to be fixed."""
    items = verdict["accepted"] + verdict["rejected"]
    current = [sighting_of(item, verdict.get("review_id", "")) for item in items]
    shown = [now for now, item in zip(current, items, strict=True) if item["outcome"] in SHOWN]
    # A diff file may be any branch's, so its findings are not followed.
    branch = _branch(root) if change.base or change.head else ""
    with open_store(root, create=True) as store, store.transaction():
        earlier = _still_open(store, branch)
        fixed: list[Sighting] = []
        left: list[_Open] = []
        if branch and (earlier or shown):
            fixed, left = _Step(verdict, change, root).advance(earlier, current, shown)
        for finding in current:
            store.keep(finding["voters"], voters_key(finding["fingerprint"]))
        tally = {**_tally(verdict), "open": store.keep(left)}
        store.append([Event("tally", time.time(), "", branch, tally)])
    return [ruling(finding, "accepted", RESOLVED) for finding in fixed]


def _branch(root: Path) -> str:
    return printable(git.ask(root, "symbolic-ref", "--quiet", "HEAD") or "HEAD")


def _still_open(store: Store, branch: str) -> list[_Open]:
    """Without what has been rejected since: to rewrite such code is not to agree."""
    last = store.latest("tally", branch)
    earlier: list[_Open] = (last and store.document(last.data["open"])) or []
    words = last_words(store) if earlier else {}
    rejected = {name for name, word in words.items() if word.data["status"] == "rejected"}
    return [each for each in earlier if each["finding"]["fingerprint"] not in rejected]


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


class _Step:
    """From the last review of a branch to this one."""

    def __init__(self, verdict: Verdict, change: Change, root: Path) -> None:
        self._verdict, self._change, self._root = verdict, change, root
        self._resolver = Resolver(verdict, self._read)
        self._is_ancestor = cache(self._ask_ancestry)
        stash = git.commit_of(root, "refs/stash")
        self._range = _Range(base=change.base, head=change.head, staged=change.staged, stash=stash)

    def advance(
        self, earlier: list[_Open], current: list[Sighting], shown: list[Sighting]
    ) -> tuple[list[Sighting], list[_Open]]:
        """What was fixed, and what is open now."""
        reported = match([each["finding"] for each in earlier], current)
        fixed = []
        left = [
            _Open(finding=now, file=self._resolver.state_of(now["file"]), range=self._range)
            for now in shown[:MOST_FOLLOWED]
        ]
        for gone in (each for index, each in enumerate(earlier) if index not in reported):
            if self._is_fixed(gone):
                fixed.append(gone["finding"])
            else:
                left.append(gone)
        return fixed, left[:MOST_FOLLOWED]

    def _is_fixed(self, gone: _Open) -> bool:
        then, now = gone["range"], self._range
        same_range = (then["base"], then["staged"]) == (now["base"], now["staged"])
        return (
            self._resolver.is_fixed(gone["finding"], gone["file"], same_range=same_range)
            and now["stash"] in (then["stash"], None)  # a new stash may hold the bug
            and self._continues(then)
            and (same_range or self._covers_edits_since(gone))
        )

    def _covers_edits_since(self, gone: _Open) -> bool:
        """An edit in a commit that nobody reviewed may have kept the bug in another form."""
        base, path = self._range["base"], gone["finding"]["file"]
        was_rebased = not self._is_ancestor(gone["range"]["head"], self._range["head"])
        if was_rebased or self._is_ancestor(base, gone["range"]["head"]):
            return True
        before = Resolver(self._verdict, lambda _: self._change.by_path[path].old_text)
        return before.state_of(path)["code"] == gone["file"]["code"]

    def _continues(self, then: _Range) -> bool:
        """A branch may be amended or rebased. To go back, or to a detached head, is no fix."""
        head = self._range["head"]
        if self._is_ancestor(then["head"], head):
            return True
        return _branch(self._root) != "HEAD" and not self._is_ancestor(head, then["head"])

    def _ask_ancestry(self, older: str | None, newer: str | None) -> bool:
        if older is None or older == newer:
            return True
        return newer is not None and git.ask(self._root, "merge-base", older, newer) == older

    def _read(self, path: str) -> bytes | None:
        changed = self._change.by_path.get(path)
        return changed.new_text if changed else self._change.read_checkout(path)
