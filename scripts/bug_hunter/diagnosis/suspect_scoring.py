"""From the suspects of one run to pressure on nodes, weighed by what the memory knows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import log

from bug_hunter.diagnosis.footprints import Footprints
from bug_hunter.diagnosis.localize import Suspect
from bug_hunter.diagnosis.localize.ranking import FIRST
from bug_hunter.graph import Node
from bug_hunter.graph.model import file_of
from bug_hunter.memory import sources
from bug_hunter.memory.changes import NodeChange, NodeChanges
from bug_hunter.memory.events import Event
from bug_hunter.memory.failures import is_flaky
from bug_hunter.memory.project_memory import Memory
from bug_hunter.redaction import redact_many
from bug_hunter.testing.results import TestRun

_MOST_SUSPECTS = 300
_EXPLAINED = 25  # suspects that get a path, a diff and a copy of their source
_CEILING = 0.97
_STEP = 1e-7  # between suspects with one score, which keeps them in their order
_PERSISTENCE = 0.1
_UNCHANGED_SHARE = 0.5  # of its score that code keeps when a change explains its failures
_UNRANKED_SCORE = 0.02  # of changed code that the run alone did not point at
_FIXED_BEFORE_GAIN = 0.3
_FEW_CHANGES = 10
# Without a pass on record, the last commit stands in for it. Nothing proves that it passed.
_UNCOMMITTED_GAIN = 0.7
_UNCOMMITTED = "It has uncommitted changes."


@dataclass
class _Candidate:
    node: Node
    score: float
    tests: list[int]  # indexes of the run's failures
    line: int | None = None
    reasons: list[str] = field(default_factory=list)
    change: NodeChange | None = None  # since its tests last passed


class SuspectScorer:
    def __init__(
        self,
        memory: Memory,
        run: TestRun,
        failures: Sequence[Event],
        changes: NodeChanges,
        footprints: Footprints,
    ) -> None:
        self._memory, self._run, self._failures = memory, run, failures
        self._changes, self._footprints = changes, footprints
        self._results = run.failures

    def events(self, suspects: Sequence[Suspect]) -> Iterator[Event]:
        if not self._failures:
            return
        candidates = self._candidates(suspects)
        self._add_direct(candidates)
        self._add_changed(candidates)
        self._weigh(list(candidates.values()))
        self._raise_uncommitted(list(candidates.values()))
        ordered = sorted(candidates.values(), key=lambda each: -each.score)[:_MOST_SUSPECTS]
        insistence = 1 + _PERSISTENCE * log(max(each.data["streak"] for each in self._failures))
        for rank, candidate in enumerate(ordered):
            weight = _CEILING * (1 - (1 - candidate.score) ** insistence)
            yield self._event(candidate, weight + _STEP * (len(ordered) - rank), rank)

    def _candidates(self, suspects: Sequence[Suspect]) -> dict[str, _Candidate]:
        indexes = {result.id: index for index, result in enumerate(self._results)}
        candidates, score = {}, 1.0
        for suspect in suspects:
            score = max(0.0, min(score, suspect.score))
            tests = sorted(indexes[test] for test in suspect.tests if test in indexes)
            if tests and (node := self._memory.graph.node(suspect.node_id)):
                candidates[node.id] = _Candidate(
                    node, score, tests, suspect.line, [*suspect.reasons]
                )
        return candidates

    def _add_direct(self, candidates: dict[str, _Candidate]) -> None:
        """A failure presses on the code where it surfaced, if only after all suspects."""
        explained = {test for each in candidates.values() for test in each.tests}
        score = min((each.score for each in candidates.values()), default=_CEILING)
        added: dict[str, _Candidate] = {}
        for index, failure in enumerate(self._failures):
            node = self._memory.graph.node(failure.node)
            if node and node.id not in candidates and not (node.is_test and index in explained):
                found = _Candidate(node, score, [], reasons=["The failure surfaced here."])
                added.setdefault(node.id, found).tests.append(index)
        candidates |= added

    def _add_changed(self, candidates: dict[str, _Candidate]) -> None:
        """Mark the suspects that changed since their tests passed, and add changes they lack."""
        groups: dict[str, list[int]] = {}
        passed = [
            (i, f.data["last_pass"]) for i, f in enumerate(self._failures) if f.data["last_pass"]
        ]
        for index, last_pass in sorted(passed, key=lambda pair: -pair[1]["time"]):
            groups.setdefault(last_pass["snapshot"], []).append(index)
        for snapshot, tests in groups.items():
            changed = self._changes.since(snapshot)
            for node in self._noticeable(list(changed), tests, candidates):
                candidate = candidates.setdefault(node.id, _Candidate(node, _UNRANKED_SCORE, tests))
                if candidate.change is None and not set(tests).isdisjoint(candidate.tests):
                    candidate.change = changed[node.id]

    def _noticeable(
        self, changed: list[str], tests: list[int], candidates: dict[str, _Candidate]
    ) -> list[Node]:
        """The changed nodes that these tests could have noticed."""
        graph = self._memory.graph
        nodes = list(filter(None, map(graph.node, changed)))
        touched = self._footprints.touched(self._results[index] for index in tests)
        touched |= set(map(file_of, touched))
        near = [node for node in nodes if node.id in touched or node.id in candidates]
        if any(not node.is_test for node in near) or len(nodes) > _FEW_CHANGES:
            return near
        # Memoised code, code run on import and data files are in no trace.
        return near or [node for node in nodes if not node.is_test]

    def _weigh(self, candidates: list[_Candidate]) -> None:
        """Changed code goes before unchanged code, and an earlier fix's place before the rest."""
        # An edited test often shows an old bug, so it explains nothing.
        changed = [each for each in candidates if each.change and not each.node.is_test]
        mended = self._mended_before(candidates)
        best: dict[int, float] = {}
        for each in changed:
            each.score += mended.get(each.node.id, 0) + _STEP
            best |= {test: each.score for test in each.tests if each.score > best.get(test, 0)}
        ids = {each.node.id for each in changed}
        for each in candidates:
            if each.node.id in ids:
                share = each.score / min(best[test] for test in each.tests)
                each.score = _UNCHANGED_SHARE + (1 - _UNCHANGED_SHARE) * share**2
                continue
            if each.node.id in mended:
                each.score += (1 - each.score) * _FIXED_BEFORE_GAIN
            if all(test in best for test in each.tests):
                each.score *= _UNCHANGED_SHARE

    def _raise_uncommitted(self, candidates: list[_Candidate]) -> None:
        """It overrules a guess from the call graph, but not the leader of a traced failure."""
        never_passed = {i for i, each in enumerate(self._failures) if not each.data["last_pass"]}
        code = [c for c in candidates if not c.node.is_test and never_passed.issuperset(c.tests)]
        ids = sources.uncommitted(self._memory.graph, {c.node.file for c in code}) if code else ()
        edited = [each for each in code if each.node.id in ids and not self._is_attempt(each)]
        if len(edited) > _FEW_CHANGES:
            return
        for each in edited:
            each.reasons.insert(0, _UNCOMMITTED)
            each.score += max(0.0, FIRST - each.score) * _UNCOMMITTED_GAIN
        explained = {test for each in edited for test in each.tests}
        if edited and self._run.traces is None:
            lift = FIRST / max(each.score for each in edited)
            for each in (each for each in code if explained.issuperset(each.tests)):
                each.score *= lift if each in edited else _UNCOMMITTED_GAIN

    def _is_attempt(self, candidate: _Candidate) -> bool:
        """An edit that came after its tests began to fail did not break them."""
        if any(self._failures[test].data["streak"] == 1 for test in candidate.tests):
            return False
        last = self._memory.lines.latest("pressure", candidate.node.id)
        return last is None or _UNCOMMITTED not in last.data.get("reasons", ())

    def _mended_before(self, candidates: list[_Candidate]) -> dict[str, float]:
        """Nodes where one of these tests was fixed: 1, or 2 if the code that broke it is back."""
        lines, mended = self._memory.lines, {}
        fixed = lines.nodes("fix")
        for each in candidates:
            fix = lines.latest("fix", each.node.id) if each.node.id in fixed else None
            if fix is None or each.node.is_test:
                continue
            if fix.data["broken_body"] == each.node.body_hash:
                each.reasons.insert(0, "It is again exactly as it was before its last fix.")
                mended[each.node.id] = 2.0
            elif any(self._results[test].id in fix.data["tests"] for test in each.tests):
                each.reasons.insert(0, "The last time these tests failed, the fix was here.")
                mended[each.node.id] = 1.0
        return mended

    def _event(self, candidate: _Candidate, weight: float, rank: int) -> Event:
        node = candidate.node
        failures = [self._failures[index] for index in candidate.tests]
        direct = sum(failure.node == node.id for failure in failures)
        data: dict[str, object] = {
            "weight": weight,
            "body": node.body_hash,
            "offset": candidate.line - node.start if candidate.line else 0,
            "tests": candidate.tests,
            "first_test": failures[0].subject,
            "direct": direct,
            "streak": max(failure.data["streak"] for failure in failures),
            "flaky": all(map(is_flaky, failures)),
            "changed": candidate.change is not None and candidate.change.certain,
        }
        if rank < _EXPLAINED:
            data |= self._explanation(candidate)
            self._keep_sources(node)
        downstream = len(failures) - direct
        return Event("pressure", self._run.started, node.id, self._run.id, data, downstream)

    def _explanation(self, candidate: _Candidate) -> dict[str, object]:
        node, change = candidate.node, candidate.change
        paths = (self._footprints.path(self._results[i], node.id) for i in candidate.tests[:3])
        diff = self._changes.diff(node.id, change) if change else []
        explanation: dict[str, object] = {
            "reasons": redact_many(candidate.reasons),
            "path": next(filter(None, paths), []),
            "diff": diff,
        }
        # A line that is new since the tests passed is more suspect than any other.
        added = sources.lines_added(self._memory.graph, node, diff)
        if added and candidate.line not in added:
            return {**explanation, "offset": added[0] - node.start}
        return explanation

    def _keep_sources(self, node: Node) -> None:
        """The broken side of the fix that may follow."""
        graph = self._memory.graph
        for each in filter(None, (node, graph.node(node.file))):
            sources.keep_source(self._memory.store, graph, each)
