"""Which findings are put to a test, and what the outcome does to a verdict."""

from collections.abc import Mapping

from bug_hunter.change.model import Change
from bug_hunter.core.contracts import (
    CarriedProof,
    Proof,
    Verdict,
    VerdictItem,
    all_items,
    is_proven,
    ranked,
    with_items,
)
from bug_hunter.core.digests import digest
from bug_hunter.findings.shards import claims_of
from bug_hunter.findings.vote import analyzers_of

FAINT_BELOW = 0.5  # reviewers report a lower confidence only because a test will follow


def digest_of(change: Change) -> str:
    """It is the same wherever the same change is made to the same base."""
    parts = (bytes(hunk.raw) for file in change.diff.files for hunk in file.hunks)
    return digest(ascii([change.base, list(change.by_path)]).encode() + b"".join(parts))


def due_for_proof(verdict: Verdict) -> list[VerdictItem]:
    """Accepted and disputed findings, and then models' suspicions of serious bugs."""
    analyzers = analyzers_of(verdict.get("reviewers", []))
    standing = [*verdict["accepted"], *(item for item in verdict["rejected"] if item["disputed"])]
    suspected = [
        item
        for item in verdict["rejected"]
        if item["outcome"] == "below_threshold"
        and item["severity"] != "minor"
        and any(finding["agent"] not in analyzers for finding in item["findings"])
    ]
    return [*ranked(standing), *ranked(suspected)]


def carried_proofs(verdict: Verdict) -> dict[str, Proof]:
    """By bucket: the proofs that came with its findings, from a shard or a replay."""
    carried = verdict.get("proofs", [])
    proofs: dict[str, Proof] = {}
    for item in all_items(verdict) if carried else ():
        claims = set(claims_of(item["findings"]))
        # More findings may have joined it in a merge. Only a proof of the bug then still holds.
        fitting = (
            each["proof"]
            for each in carried
            if claims == set(each["claims"])
            or (claims > set(each["claims"]) and is_proven({**item, "proof": each["proof"]}))
        )
        if proof := next(fitting, None):
            proofs[item["bucket_id"]] = proof
    return proofs


def proofs_in(verdict: Verdict) -> list[CarriedProof]:
    return [
        {"claims": claims_of(item["findings"]), "proof": item["proof"]}
        for item in all_items(verdict)
        if "proof" in item
    ]


def with_proofs(verdict: Verdict, results: Mapping[str, Proof | str]) -> Verdict:
    """A text in place of a proof says why none could be attempted."""
    analyzers = analyzers_of(verdict.get("reviewers", []))

    def updated(item: VerdictItem) -> VerdictItem:
        result = results.get(item["bucket_id"])
        if result is None:
            return item
        if isinstance(result, str):
            return {**item, "proof_error": result}
        item = {**item, "proof": result}
        item.pop("proof_error", None)
        if is_proven(item):
            return {**item, "outcome": "accepted", "disputed": False}
        # As in a debate, no model gets to take an analyzer's finding out of the gate.
        is_by_models = analyzers.isdisjoint(finding["agent"] for finding in item["findings"])
        if result["outcome"] == "preexisting" and is_by_models:
            return {**item, "outcome": "preexisting", "disputed": False}
        return item

    return with_items(verdict, map(updated, all_items(verdict)))


def without_faint(verdict: Verdict) -> Verdict:
    """Mark the suspicions that were reported only to be tested, and that no test bore out."""

    def marked(item: VerdictItem) -> VerdictItem:
        is_faint = all(finding["confidence"] < FAINT_BELOW for finding in item["findings"])
        is_unproven = item["outcome"] == "below_threshold"
        return {**item, "outcome": "faint"} if is_faint and is_unproven else item

    return with_items(verdict, map(marked, all_items(verdict)))
