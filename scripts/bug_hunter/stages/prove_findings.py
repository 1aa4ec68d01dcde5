"""Have a model write a test for each finding, and run it with and without the change.

This runs the reviewed code and the model's, in a sandbox. Proofs from an earlier review are run
again, with no model. Exit 4 if a finding could not be put to a test.

example:
  prove_findings.py verdict.json --repo . --reviewer claude -o verdict.json
"""

from argparse import ArgumentParser
from typing import TYPE_CHECKING

from bug_hunter.core.contracts import Verdict
from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.terminal import progress
from bug_hunter.findings.gate import failed_proofs, set_gate
from bug_hunter.findings.reranking import with_notes
from bug_hunter.findings.shards import add_spent
from bug_hunter.reviewers.models.options import NO_DEBATE
from bug_hunter.stages.arguments import (
    add_effort,
    add_gate,
    add_intent,
    add_model_limits,
    add_proof_options,
    add_subject,
)
from bug_hunter.stages.review import Review

if TYPE_CHECKING:
    from bug_hunter.fix.config import FixConfig
    from bug_hunter.testing.suites import Suites


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--reviewer", dest="prover", metavar="NAME", help="the back end, such as claude")
    add_subject(parser)
    add_intent(parser)
    add_effort(parser)
    add_proof_options(parser)
    add_gate(parser)
    add_model_limits(parser)
    parser.set_defaults(prove=True, debate=NO_DEBATE)


def run(verdict: Verdict, review: Review) -> Verdict:
    if review.is_script:
        review.find_change(verdict)
        level = review.options.fail_on_severity or verdict.get("fail_on_severity")
        set_gate(verdict, review.gate_level(verdict, level))
    if review.options.models.prove:
        verdict = _prove(verdict, review)
    elif "proofs" in verdict:
        verdict = _replay(verdict, review)
    else:
        return verdict
    verdict.pop("proofs", None)
    settings = review.settings(verdict)
    is_given = review.options.fail_on_severity not in (None, "config")
    if settings["ci_mode"] and not is_given and settings["fail_on_severity"] == "none":
        verdict["fail_on_proven"] = "major"
    return verdict


def check(review: Review) -> None:
    if failed := failed_proofs(review.verdict):
        raise IncompleteError("not every proof was finished:", problems=failed)


def _prove(verdict: Verdict, review: Review) -> Verdict:
    from bug_hunter.proofs.outcomes import proofs_in
    from bug_hunter.proofs.project import Project
    from bug_hunter.proofs.proving import Proving
    from bug_hunter.proofs.stored import keep_proofs

    sandbox, session, graph, options = review.sandbox, review.session, review.graph, review.options
    assert session and graph  # or there would be no sandbox
    project = Project(review.change, graph, sandbox, _suites(review), options.test_timeout)
    proving = Proving(project, session)
    with progress("putting the findings to a test"):
        verdict = proving.prove(verdict)
    if options.models.effort == "high":
        with progress("probing the changed functions"):
            verdict = proving.probe(verdict)
    proving.remember()
    if options.models.fix:
        from bug_hunter.fix.patching import with_patches

        verdict = with_patches(verdict, _fix_config(review), project, session)
    if not options.models.shard:  # it knows only some of the branch's proofs
        keep_proofs(graph.root, verdict, proving.unsettled)
    add_spent(verdict, spent := review.newly_spent())
    if raw := review.results.get("raw"):
        # With its proofs, raw_findings.json gives this verdict again without a model.
        add_spent(raw, spent)
        raw["findings"] = [*raw["findings"], *proving.new_findings]
        raw["proofs"] = proofs_in(verdict)
        raw["reviewers"] = [*raw.get("reviewers", []), *proving.records(verdict)]
        review.save("raw_findings", "raw", raw)
    return verdict


def _replay(verdict: Verdict, review: Review) -> Verdict:
    """Nothing is run, so a job that merges shards may hold a token."""
    from bug_hunter.proofs.outcomes import carried_proofs, digest_of, with_proofs, without_faint

    proofs = carried_proofs(verdict)
    if review.has_change:
        digest, count = digest_of(review.change), len(proofs)
        proofs = {bucket: proof for bucket, proof in proofs.items() if proof["change"] == digest}
        if len(proofs) < count:
            note = "Proofs that were made for other code were left out. --prove runs them again."
            verdict = with_notes(verdict, note)
    return without_faint(with_proofs(verdict, proofs))


def _suites(review: Review) -> "Suites":
    """The test commands that the config names for `fix`, or else those that are detected."""
    from bug_hunter.testing.environment import SharedDependencies
    from bug_hunter.testing.runners import configured_suite
    from bug_hunter.testing.suites import Suites

    config = _fix_config(review)
    configured = [configured_suite(c.command, c.workspace, c.timeout, ()) for c in config.tests]
    environment, seconds = SharedDependencies(config.root).environment, review.options.test_timeout
    return Suites(config.root, environment, configured, seconds, review.sandbox)


def _fix_config(review: Review) -> "FixConfig":
    from bug_hunter.core.config import CONFIG_NAME, parse_config
    from bug_hunter.fix.config.loading import build_fix_config

    assert review.project
    config = build_fix_config(review.project, parse_config(review.config.source, CONFIG_NAME))
    config.require_approval(trusted=review.options.trust_config)
    return config
