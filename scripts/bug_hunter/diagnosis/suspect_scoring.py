"""Scoring a run's suspects by recent changes and earlier fixes, and storing that as pressure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import log

from bug_hunter.diagnosis import parameters
from bug_hunter.diagnosis.localize.spectrum import Suspect
from bug_hunter.diagnosis.run_coverage import RunCoverage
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
_TIE_BREAK = 1e-7  # keeps suspects with equal scores in their order
# Release 0.1 stored this reason, and no `uncommitted` field.
_OLD_UNCOMMITTED_REASON = "It has uncommitted changes."


@dataclass
class _Candidate:
    node: Node
    score: float
    tests: list[int]  # indexes of the run's failures
    line: int | None = None
    reasons: list[str] = field(default_factory=list)
    confidence: float = 0.0
    is_traced: bool = False
    change: NodeChange | None = None  # since its tests last passed
    is_uncommitted: bool = False  # It was edited after the last commit, and before it failed.


def _shift_confidence(
    candidates: Sequence[_Candidate], edited: Sequence[_Candidate], share: float
) -> None:
    """Give `share` of the confidence in each failure to the edited code that it goes through."""
    # A score is the square root of the odds.
    odds = [(set(each.tests), each.score**2) for each in edited]
    ids = {each.node.id for each in edited}
    for each in candidates:
        if total := sum(value for tests, value in odds if not tests.isdisjoint(each.tests)):
            own = each.score**2 / total if each.node.id in ids else 0.0
            each.confidence = (1 - share) * each.confidence + share * own


class SuspectScorer:
    def __init__(
        self,
        memory: Memory,
        run: TestRun,
        failures: Sequence[Event],
        changes: NodeChanges,
        coverage: RunCoverage,
    ) -> None:
        self._memory, self._run, self._failures = memory, run, failures
        self._changes, self._coverage = changes, coverage
        self._results = run.failures

    def events(self, suspects: Sequence[Suspect]) -> Iterator[Event]:
        if not self._failures:
            return
        candidates = self._candidates(suspects)
        self._add_direct(candidates)
        self._add_changed(candidates)
        self._raise_changed(list(candidates.values()))
        self._raise_uncommitted(list(candidates.values()))
        ordered = sorted(candidates.values(), key=lambda each: -each.score)[:_MOST_SUSPECTS]
        streak = max(each.data["streak"] for each in self._failures)
        exponent = 1 + parameters.STREAK_GAIN * log(streak)
        for rank, candidate in enumerate(ordered):
            weight = parameters.MAX_WEIGHT * (1 - (1 - candidate.score) ** exponent)
            yield self._event(candidate, weight + _TIE_BREAK * (len(ordered) - rank), rank)

    def _candidates(self, suspects: Sequence[Suspect]) -> dict[str, _Candidate]:
        indexes = {result.id: index for index, result in enumerate(self._results)}
        candidates, score = {}, 1.0
        for suspect in suspects:
            score = max(0.0, min(score, suspect.score))
            tests = sorted(indexes[test] for test in suspect.tests if test in indexes)
            if tests and (node := self._memory.graph.node(suspect.node_id)):
                candidates[node.id] = _Candidate(
                    node,
                    score,
                    tests,
                    suspect.line,
                    [*suspect.reasons],
                    suspect.confidence,
                    suspect.is_traced,
                )
        return candidates

    def _add_direct(self, candidates: dict[str, _Candidate]) -> None:
        """Add the code in which each failure surfaced, with the lowest score so far."""
        explained = {test for each in candidates.values() for test in each.tests}
        score = min((each.score for each in candidates.values()), default=parameters.MAX_WEIGHT)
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
            for node in self._reachable_changes(list(changed), tests, candidates):
                candidate = candidates.setdefault(
                    node.id, _Candidate(node, parameters.UNRANKED_SCORE, tests)
                )
                if candidate.change is None and not set(tests).isdisjoint(candidate.tests):
                    candidate.change = changed[node.id]

    def _reachable_changes(
        self, changed: list[str], tests: list[int], candidates: dict[str, _Candidate]
    ) -> list[Node]:
        """The changed nodes that these tests could have noticed."""
        graph = self._memory.graph
        nodes = list(filter(None, map(graph.node, changed)))
        touched = self._coverage.touched(self._results[index] for index in tests)
        touched |= set(map(file_of, touched))
        near = [node for node in nodes if node.id in touched or node.id in candidates]
        if any(not node.is_test for node in near) or len(nodes) > parameters.FEW_CHANGES:
            return near
        # Memoised code, code run on import and data files are in no trace.
        return near or [node for node in nodes if not node.is_test]

    def _raise_changed(self, candidates: list[_Candidate]) -> None:
        """Rank changed code above unchanged code, and raise code that was fixed before."""
        # An edited test often reveals an old bug, so it is not counted as a change.
        changed = [each for each in candidates if each.change and not each.node.is_test]
        bonuses = self._earlier_fix_bonuses(candidates)
        best: dict[int, float] = {}  # for each test, the top score among changed code
        for each in changed:
            each.score += bonuses.get(each.node.id, 0) + _TIE_BREAK
            best |= {test: each.score for test in each.tests if each.score > best.get(test, 0)}
        _shift_confidence(candidates, changed, parameters.CHANGED_CONFIDENCE)
        ids = {each.node.id for each in changed}
        for each in candidates:
            if each.node.id in ids:
                share = each.score / min(best[test] for test in each.tests)
                floor = parameters.UNCHANGED_SHARE
                each.score = floor + (1 - floor) * share**2
                continue
            if each.node.id in bonuses:
                each.score += (1 - each.score) * parameters.FIXED_BEFORE_GAIN
            if all(test in best for test in each.tests):
                each.score *= parameters.UNCHANGED_SHARE

    def _raise_uncommitted(self, candidates: list[_Candidate]) -> None:
        """Without a pass on record, uncommitted edits outrank a guess, but not a traced cause."""
        never_passed = {i for i, each in enumerate(self._failures) if not each.data["last_pass"]}
        code = [c for c in candidates if not c.node.is_test and never_passed.issuperset(c.tests)]
        ids = sources.uncommitted(self._memory.graph, {c.node.file for c in code}) if code else ()
        edited = [each for each in code if each.node.id in ids and not self._is_attempted_fix(each)]
        if len(edited) > parameters.FEW_CHANGES:
            return
        _shift_confidence(candidates, edited, parameters.UNCOMMITTED_CONFIDENCE)
        for each in edited:
            each.is_uncommitted = True
            each.reasons.insert(0, "It has uncommitted changes.")
            room = max(0.0, parameters.FIRST_SCORE - each.score)
            each.score += room * parameters.UNCOMMITTED_GAIN
        explained = {test for each in edited for test in each.tests}
        if edited and self._run.traces is None:
            lift = parameters.FIRST_SCORE / max(each.score for each in edited)
            for each in (each for each in code if explained.issuperset(each.tests)):
                each.score *= lift if each in edited else parameters.UNCOMMITTED_GAIN

    def _is_attempted_fix(self, candidate: _Candidate) -> bool:
        """Whether it was edited only after its tests began to fail, and so did not break them."""
        if any(self._failures[test].data["streak"] == 1 for test in candidate.tests):
            return False
        last = self._memory.lines.latest("pressure", candidate.node.id)
        if last is None:
            return True
        was_uncommitted = _OLD_UNCOMMITTED_REASON in last.data.get("reasons", ())
        return not last.data.get("uncommitted", was_uncommitted)

    def _earlier_fix_bonuses(self, candidates: list[_Candidate]) -> dict[str, float]:
        """A bonus for nodes where one of these tests was fixed, or whose broken text is back."""
        lines, bonuses = self._memory.lines, {}
        fixed = lines.nodes("fix")
        for each in candidates:
            fix = lines.latest("fix", each.node.id) if each.node.id in fixed else None
            if fix is None or each.node.is_test:
                continue
            if fix.data["broken_body"] == each.node.body_hash:
                each.reasons.insert(0, "It is again exactly as it was before its last fix.")
                bonuses[each.node.id] = parameters.BROKEN_AGAIN_BONUS
            elif any(self._results[test].id in fix.data["tests"] for test in each.tests):
                each.reasons.insert(0, "The last time these tests failed, the fix was here.")
                bonuses[each.node.id] = parameters.FIXED_BEFORE_BONUS
        return bonuses

    def _event(self, candidate: _Candidate, weight: float, rank: int) -> Event:
        node = candidate.node
        failures = [self._failures[index] for index in candidate.tests]
        direct = sum(failure.node == node.id for failure in failures)
        data: dict[str, object] = {
            "weight": weight,
            "confidence": round(candidate.confidence, 4),
            "guess": not (candidate.is_traced or candidate.change),
            "body": node.body_hash,
            "offset": candidate.line - node.start if candidate.line else 0,
            "tests": candidate.tests,
            "first_test": failures[0].subject,
            "direct": direct,
            "streak": max(failure.data["streak"] for failure in failures),
            "flaky": all(map(is_flaky, failures)),
            "changed": candidate.change is not None and candidate.change.certain,
        }
        if candidate.is_uncommitted:
            data["uncommitted"] = True
        if rank < _EXPLAINED:
            data |= self._explanation(candidate)
            self._keep_sources(node)
        downstream = len(failures) - direct
        return Event("pressure", self._run.started, node.id, self._run.id, data, downstream)

    def _explanation(self, candidate: _Candidate) -> dict[str, object]:
        node, change = candidate.node, candidate.change
        paths = (self._coverage.path(self._results[i], node.id) for i in candidate.tests[:3])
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
        """Store the failing text, so that a later fix can be shown as a diff."""
        graph = self._memory.graph
        for each in filter(None, (node, graph.node(node.file))):
            sources.keep_source(self._memory.store, graph, each)
