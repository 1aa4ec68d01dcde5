"""All the proofs of one review: stored ones run again, new ones asked for, and probes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import cast

from bug_hunter.agents import AgentError
from bug_hunter.core.contracts import (
    Buckets,
    Finding,
    Proof,
    ReviewerRecord,
    Verdict,
    VerdictItem,
    all_items,
    is_proven,
    with_items,
)
from bug_hunter.core.errors import BugHunterError
from bug_hunter.diagnosis.intake import remember_run
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.feedback.apply_decisions import apply_decisions
from bug_hunter.feedback.applying import shift_of
from bug_hunter.findings.locating import Locator
from bug_hunter.findings.reranking import with_notes
from bug_hunter.findings.verdict import bucket_of, decide
from bug_hunter.languages.test_code import is_test
from bug_hunter.proofs.judging import Judge, Judgement, Submission
from bug_hunter.proofs.outcomes import carried_proofs, due_for_proof, with_proofs, without_faint
from bug_hunter.proofs.project import Project
from bug_hunter.proofs.prover import Prover, claims_in
from bug_hunter.proofs.stored import earlier_proofs
from bug_hunter.proofs.trial import Trial
from bug_hunter.reviewers.models.session import Session
from bug_hunter.testing.results import TestRun

PROBE = "Boundary Probe"
_NO_MODEL = "no model was named to write it; pass --reviewer or --prover"
_SETTLED = ("regression", "defect", "preexisting", "intended")


class Proving:
    def __init__(self, project: Project, session: Session) -> None:
        self._project, self._session, self._judge = project, session, Judge(project)
        self._runs: list[TestRun] = []
        self._notes: list[str] = []
        self.new_findings: list[Finding] = []  # which no reviewer gave in this review
        self.unsettled: list[VerdictItem] = []  # proven earlier, and not known to be gone

    def prove(self, verdict: Verdict) -> Verdict:
        project, session = self._project, self._session
        earlier = earlier_proofs(project.root, verdict)
        known = {bucket: item["proof"] for bucket, item in earlier.reported.items()}
        # A proof in a file of findings is anybody's word, until we have run it.
        for bucket, proof in carried_proofs(verdict).items():
            known.setdefault(bucket, {**proof, "change": ""})
        due = due_for_proof(verdict)
        proven = (item for item in all_items(verdict) if item["bucket_id"] in known)
        due += [
            i for i in proven if i not in due and is_proven({**i, "proof": known[i["bucket_id"]]})
        ]
        due = self._not_dismissed(verdict, due)
        overlooked = (
            [] if session.options.shard else self._not_dismissed(verdict, earlier.overlooked)
        )

        results = session.in_parallel(partial(self._proof_of, known=known), due)
        verdict = with_proofs(
            verdict, {i["bucket_id"]: r for i, r in zip(due, results, strict=True)}
        )
        verdict = self._adding(verdict, session.in_parallel(self._if_still_there, overlooked))
        # An agent's first run is the one that finds an old bug gone, and its last one reports.
        notes = {*self._notes, *session.once("notes", lambda: self._notes)}
        return with_notes(without_faint(verdict), *sorted(notes))

    def probe(self, verdict: Verdict) -> Verdict:
        """Look for differences that no reviewer saw, in each source file that was there before."""
        change = self._project.change
        source = verdict.get("change", change.summary()).get("source", [])
        # An agent's reply would be replayed, and what it proved is in the verdict already.
        own = (i for i in verdict["accepted"] if i["findings"][0]["agent"] == PROBE)
        probed = {item["file"] for item in own if self._session.caller}
        files = [
            file.path
            for file in change.reviewable
            if file.path in source
            and file.path not in probed
            and file.old_text
            and not is_test(file.path)
            and self._session.is_ours(file.path)
        ]
        found = self._session.in_parallel(partial(self._probe, verdict=verdict), files)
        if not any(found):
            return verdict
        verdict = self._adding(
            verdict, [each for each in found if not isinstance(each, AgentError)]
        )
        # As an analyzer of no file, its silence says nothing, and it counts as no reader.
        record = ReviewerRecord(name=PROBE, kind="analyzer", files=[])
        if error := next((each for each in found if isinstance(each, AgentError)), None):
            record["status"], record["detail"] = error.status, error.reason
        return {**verdict, "reviewers": [*verdict.get("reviewers", []), record]}

    def records(self, verdict: Verdict) -> list[ReviewerRecord]:
        """For the raw findings, so that a merge or a replay knows what was left unfinished."""
        errors = dict.fromkeys(i["proof_error"] for i in all_items(verdict) if "proof_error" in i)
        return [
            *(each for each in verdict.get("reviewers", []) if each["name"] == PROBE),
            *(ReviewerRecord(name="proofs", files=[], status="failed", detail=e) for e in errors),
        ]

    def remember(self) -> None:
        """Record the proofs' failures, and the passes of those that have stopped failing."""
        if self._runs:
            # A later stage meets the same error, and reports it.
            with suppress(BugHunterError), open_memory(self._project.graph, create=True) as memory:
                for run in self._runs:
                    remember_run(memory, replace(run, sources={}, origin=None))

    def _not_dismissed(self, verdict: Verdict, items: list[VerdictItem]) -> list[VerdictItem]:
        only: Verdict = {**verdict, "accepted": [], "rejected": items}
        decided = apply_decisions(only, self._project.change, self._project.graph)
        gone = {
            item["fingerprint"] for item in all_items(decided) if item["outcome"] == "dismissed"
        }
        return [item for item in items if item["fingerprint"] not in gone]

    def _proof_of(self, item: VerdictItem, known: Mapping[str, Proof]) -> Proof | str:
        stored, backend = known.get(item["bucket_id"]), self._session.prover
        if stored and self._still_holds(stored):
            return stored
        if stopped := self._session.budget.stop_reason:
            return stopped
        can_rerun = bool(stored and stored["outcome"] in _SETTLED and "command" in stored)
        if not (backend or can_rerun):
            return stored or _NO_MODEL
        with self._trial() as trial:
            if stored and can_rerun:
                again = self._rerun({**item, "proof": stored}, trial)
                if again.is_final or not backend:
                    return again.proof
            assert backend is not None
            try:
                prover = Prover(self._project, self._judge, self._session, backend, "prove")
                return self._noted(item, prover.prove(item, trial))
            except AgentError as error:
                return error.reason

    def _still_holds(self, proof: Proof) -> bool:
        """A failed attempt is made anew."""
        is_same_change = self._session.options.use_cache and proof["change"] == self._project.digest
        return is_same_change and proof["outcome"] in _SETTLED

    def _rerun(self, item: VerdictItem, trial: Trial) -> Judgement:
        old = item["proof"]
        submission = Submission(
            old["tests"],
            old.get("test_patch", ""),
            old["evidence"],
            old["backend"],
            old.get("draft_fix", ""),
            old.get("build", ""),
            old.get("uses_mocks", False),
            was_proven=is_proven(item),
        )
        judgement = self._judge.judge(item, submission, trial)
        judgement.proof["attempts"] = old["attempts"]
        self._noted(item, judgement)
        if is_proven(item) and judgement.run and _passed(judgement.proof):
            self._runs.append(judgement.run)
            judgement.proof["reason"] = "the test that proved it passes now, so that bug is gone"
            self._notes.append(
                f"The bug that was proven at {_place(item)} is gone: its test passes."
            )
        return judgement

    def _if_still_there(self, item: VerdictItem) -> VerdictItem | None:
        """An earlier proven finding that no reviewer has reported this time."""
        if self._still_holds(item["proof"]):
            return item
        with self._trial() as trial:
            proof = self._rerun(item, trial).proof
        again: VerdictItem = {**item, "proof": proof}
        if is_proven(again):
            return self._at_present_line(again)
        if proof["outcome"] == "not_reproduced" and not _passed(proof):
            self.unsettled.append(item)
            why = proof["reason"].partition("\n")[0]
            self._notes.append(
                f"The test that proved a bug at {_place(item)} no longer tells: {why}"
            )
        return None

    def _at_present_line(self, item: VerdictItem) -> VerdictItem:
        lines, first = self._session.code.lines(item["file"]), item["findings"][0]
        moved = "snippet" in first and shift_of(first["snippet"], first["line"], lines, whole=True)
        line = max(1, min(item["line"] + (moved or 0), len(lines)))
        keys = ("file", "type", "severity", "description", "confidence", "agent")
        finding = cast(Finding, {key: value for key, value in first.items() if key in keys})
        return {**item, "line": line, "findings": [self._with_snippet({**finding, "line": line})]}

    def _with_snippet(self, finding: Finding) -> Finding:
        snippet = Locator(self._project.change, self._project.root).snippet(finding)
        return {**finding, "snippet": snippet} if snippet else finding

    def _probe(self, path: str, verdict: Verdict) -> VerdictItem | AgentError | None:
        if (backend := self._session.prover) is None:
            return AgentError("failed", _NO_MODEL)
        lines = self._project.change.by_path[path].touched
        finding = Finding(
            file=path,
            line=min(lines, default=1),
            type="logic",
            severity="major",
            description="",
            confidence=1.0,
            agent=PROBE,
        )
        known = [claim for item in verdict["accepted"] for claim in claims_in(item)]
        prover = Prover(self._project, self._judge, self._session, backend, "probe")
        try:
            with self._trial() as trial:
                judgement = prover.prove(_item_of(finding, verdict), trial, known)
        except AgentError as error:
            return error
        if judgement.proof["outcome"] != "regression":
            return None
        stated = prover.reply.get("line", 0)
        finding["line"] = min(lines, key=lambda line: abs(line - stated), default=1)
        finding["severity"] = prover.reply.get("severity", "major")
        finding["description"] = judgement.proof["evidence"] or judgement.proof["reason"]
        item = _item_of(self._with_snippet(finding), verdict)
        return {**item, "proof": self._noted(item, judgement)}

    def _adding(self, verdict: Verdict, new: list[VerdictItem | None]) -> Verdict:
        """The verdict with more items, under ids that it does not use."""
        items = all_items(verdict)
        taken = {name for item in items for name in (item["bucket_id"], item["fingerprint"])}
        free = (name for number in count(1) if (name := f"BUG-{number:03}") not in taken)
        for item in filter(None, new):
            fingerprint = item["fingerprint"] + ("-proven" if item["fingerprint"] in taken else "")
            items.append({**item, "bucket_id": next(free), "fingerprint": fingerprint})
            self.new_findings += item["findings"]
        return with_items(verdict, items)

    def _noted(self, item: VerdictItem, judgement: Judgement) -> Proof:
        if judgement.run and is_proven({**item, "proof": judgement.proof}):
            self._runs.append(judgement.run)
        return judgement.proof

    @contextmanager
    def _trial(self) -> Iterator[Trial]:
        with self._project.copy() as folder:
            yield Trial(self._project, folder)


def _passed(proof: Proof) -> bool:
    return "head" in proof and proof["head"]["status"] == "passed"


def _place(item: VerdictItem) -> str:
    return f"{item['file']}:{item['line']}"


def _item_of(finding: Finding, verdict: Verdict) -> VerdictItem:
    buckets = Buckets(buckets=[bucket_of(1, [finding])])
    return all_items(decide(buckets, verdict["threshold"], None))[0]
