"""Learning from recently merged requests, so that no answer depends on one job or on a cache."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from bug_hunter.core import artifacts, git
from bug_hunter.core.clock import seconds_of
from bug_hunter.core.errors import BugHunterError, InputError
from bug_hunter.core.state import cache_dir
from bug_hunter.core.terminal import say
from bug_hunter.feedback.decisions import Ruling
from bug_hunter.findings.identity import FindingRecord, code_digests
from bug_hunter.integrations.forges.conversation import Accounts, Conversation
from bug_hunter.integrations.forges.forge import Forge, Merged

MOST_READ_IN_A_RUN = 30  # each costs a few requests, and a workflow's token has 1,000 an hour
_MOST_KEPT = 2000


class MergedAnswers:
    """The decisions of merged requests. A request is read again only once it is updated."""

    def __init__(self, root: Path) -> None:
        self._root, self._path = root, cache_dir(root) / "merged_answers.json"
        self._read: dict[str, str] = {}
        self.answers: list[Ruling] = []
        with suppress(InputError):  # it is a cache
            kept = artifacts.load(self._path, "answers")
            self._read, self.answers = kept.get("read", {}), kept["answers"]

    def catch_up(self, forge: Forge, connect: Callable[[int], Forge], commit: str) -> set[int]:
        """Returns the requests that `commit` merged. A failure only leaves dismissals unknown."""
        own: set[int] = set()
        try:
            merged, accounts = list(forge.merged()), Accounts(forge, self._root)
            # A reaction does not count as an update, so a merge's own job always looks.
            own = {each.number for each in merged if commit and each.commit == commit}
            unread = [e for e in merged if self._read.get(str(e.number)) != e.updated]
            due = dict.fromkeys([*(each for each in merged if each.number in own), *unread])
            for request in list(due)[:MOST_READ_IN_A_RUN]:
                try:
                    self._take(request, Conversation(connect(request.number), accounts))
                except InputError as error:
                    say(f"The answers of merged request {request.number} were not read: {error}")
            self._read = {
                key: self._read[key] for e in merged if (key := str(e.number)) in self._read
            }
        except BugHunterError as error:
            say(f"The answers of merged requests were not all read: {error}")
        self.answers.sort(key=lambda each: -(seconds_of(each["timestamp"]) or 0))
        return own

    def _take(self, request: Merged, conversation: Conversation) -> None:
        new: list[Ruling] = [
            {**each, "merged": {"number": request.number, "commit": request.commit}}
            for each in conversation.decisions
        ]
        self.answers = [e for e in self.answers if e["merged"]["number"] != request.number] + new
        if conversation.is_fully_read:
            self._read[str(request.number)] = request.updated

    def save(self) -> None:
        kept = {"head": None, "answers": self.answers[:_MOST_KEPT], "read": self._read}
        artifacts.save(self._path, kept)


def still_standing(root: Path, answers: Sequence[Ruling]) -> list[Ruling]:
    """The answers whose code is as it was merged. As in the memory, they end with an edit."""
    versions = [
        (each, f"{each['merged']['commit']}:{file}", f"HEAD:{file}")
        for each in answers
        for file in [each["finding"]["file"]]
        if each["decided_via"] != "fix" and each["merged"]["commit"]
    ]
    blobs = git.read_blobs(root, {name for _, *names in versions for name in names})

    @cache
    def bodies(name: str) -> dict[str, str]:
        from bug_hunter.graph import Graph
        from bug_hunter.graph.records import facts_of, record_of

        file = name.partition(":")[2]
        graph = Graph(root, {file: record_of(facts_of(file, blobs[name]), "")})
        return {node.name: node.body_hash for node in graph.nodes_in(file)}

    def is_unchanged(finding: FindingRecord, then: str, now: str) -> bool:
        if blobs[then] == blobs[now]:
            return True
        if function := finding.get("function"):
            return function in bodies(then) and bodies(then)[function] == bodies(now).get(function)
        lines = blobs[now].decode(errors="replace").splitlines()
        return bool(finding["around"]) and {*finding["around"]} <= {*code_digests(lines)}

    return [
        {**each, "reason": f"{each['reason']} (merged request {each['merged']['number']})"}
        for each, then, now in versions
        if then in blobs and now in blobs and is_unchanged(each["finding"], then, now)
    ]
