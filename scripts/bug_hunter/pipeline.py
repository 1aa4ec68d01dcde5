"""The stages of a review, in order. Each one's artifact is written before the next one starts."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bug_hunter.core import artifacts
from bug_hunter.core.config import Config
from bug_hunter.core.contracts import Findings, Verdict
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.files import write_bytes, write_text
from bug_hunter.core.findings.merging import add_spent
from bug_hunter.core.findings.reading import RawFindings, read_raw
from bug_hunter.core.gate import gate_level, set_gate
from bug_hunter.core.output_folder import MANIFEST, OutputFolder
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import progress
from bug_hunter.fusion.trusted_weights import weights_for
from bug_hunter.reviewers.debate.rulings import rulings_in
from bug_hunter.reviewers.models.options import ModelOptions
from bug_hunter.stages.debate_picker import candidates_of
from bug_hunter.stages.render_report import render_report
from bug_hunter.stages.run_debate import run_debate
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.validate_findings import validate_findings
from bug_hunter.stages.weighted_vote import weighted_vote

if TYPE_CHECKING:
    from bug_hunter.core.change import Change
    from bug_hunter.reviewers.models.prepared import PreparedTask
    from bug_hunter.reviewers.models.session import Session
    from bug_hunter.reviewers.request import ReviewRequest

# The stages that need a change are imported where they run: findings alone need none of them.


@dataclass(frozen=True)
class ReviewOptions:
    subject: Subject
    out_dir: Path = Path("artifacts")
    raw_findings: Sequence[Path] = ()
    reviewers: Sequence[str] = ()
    passes: int = 4
    threshold: float | None = None
    weights: Path | None = None
    strict: bool = False
    fail_on_severity: str | None = None
    ci_mode: bool = False
    trust_config: bool = False
    models: ModelOptions = field(default_factory=ModelOptions)


class Review(NamedTuple):
    verdict: Verdict
    artifacts: dict[str, Path]
    interrupted: bool = False  # by Ctrl-C, while models were at work


class Preparation(NamedTuple):
    tasks: "list[PreparedTask]"
    artifacts: dict[str, Path]
    root: Path | None


def review(options: ReviewOptions) -> Review:
    with _started(options) as run:
        verdict = run.all_stages()
        return Review(verdict, run.out.written, bool(run.session and run.session.budget.cancelled))


def prepare(options: ReviewOptions) -> Preparation:
    """The stages up to the personas' prompts. `ModelOptions.prepared` goes on from there."""
    from bug_hunter.reviewers.models.prepared import write_prompts
    from bug_hunter.reviewers.models.session import open_session

    with _started(options) as run, open_session(run.read_change(), options.models) as session:
        manifest = options.out_dir / MANIFEST
        tasks = write_prompts(manifest, session)
        return Preparation(tasks, {**run.out.written, "manifest": manifest}, session.code.root)


def request_for(change: "Change", options: ReviewOptions) -> tuple["ReviewRequest", bytes]:
    """What reviewers are given, and the redacted diff."""
    from bug_hunter.core.change.skipping import configure
    from bug_hunter.core.diffs import parse_diff
    from bug_hunter.core.findings.scrubbing import secrets_in
    from bug_hunter.reviewers.request import ReviewRequest
    from bug_hunter.stages.redact import redact
    from bug_hunter.stages.shuffle_diff import shuffle_diff

    config, diff, secrets = configure(change), change.diff, set[str]()
    if (redacted := redact(diff.data)) != diff.data:
        diff = parse_diff(redacted)
        secrets = secrets_in(change.diff, diff)
    is_in_project = bool(change.root and (options.subject.repo or (change.root / ".git").exists()))
    orders = shuffle_diff(diff, passes=options.passes)
    return ReviewRequest(
        change, config, orders, secrets, options.trust_config, is_in_project
    ), redacted


@contextmanager
def _started(options: ReviewOptions) -> Iterator["_Run"]:
    inputs = [options.subject.diff_file, options.weights, *options.raw_findings]
    out = OutputFolder(options.out_dir, filter(None, inputs))
    with out.occupied(), ExitStack() as cleanup:
        yield _Run(options, out, cleanup)


class _Run:
    def __init__(self, options: ReviewOptions, out: OutputFolder, cleanup: ExitStack) -> None:
        self.options, self.out, self._cleanup = options, out, cleanup
        self.session: Session | None = None
        self._reviewed: Findings | None = None

    def all_stages(self) -> Verdict:
        options, out, models = self.options, self.out, self.options.models
        raw = [read_raw(path) for path in options.raw_findings]
        reviews = bool(options.reviewers or models.prepared or models.shard or not raw)
        request = None
        if reviews or models.debates or options.subject != Subject():
            request = self.read_change()
            raw += self._run_reviewers(request, wanted=reviews)
        verdict = self._merge_and_vote(raw, request)
        verdict = debated = self._debate(verdict, request)
        if request and request.is_in_project and request.change.root:
            verdict = self._consult_memory(verdict, request.change, request.change.root)
        if request:
            verdict = self._close_loop(verdict, debated, request)
        artifacts.save(out.claim("verdict"), verdict)
        write_text(out.claim("report"), render_report(verdict))
        return verdict

    def read_change(self) -> "ReviewRequest":
        from bug_hunter.core.passes import save_passes
        from bug_hunter.stages.collect_diff import collect_diff

        options, out = self.options, self.out
        with progress("reading and redacting the change"):
            change = collect_diff(
                options.subject, distrust=options.ci_mode, leave_out=out.own_files
            )
            request, redacted = request_for(change, options)
            write_bytes(out.claim("redacted_diff"), redacted)
            save_passes(out.claim("shuffled"), list(request.passes))
        return request

    def _run_reviewers(self, request: "ReviewRequest", *, wanted: bool) -> list[RawFindings]:
        from bug_hunter.stages.run_reviewers import choose_reviewers, run_reviewers, session_for

        options = self.options
        by_default = not options.raw_findings
        names = choose_reviewers(options.reviewers, by_default=by_default, config=request.config)
        self.session = self._cleanup.enter_context(session_for(request, names, options.models))
        if not wanted:
            return []
        self._reviewed = run_reviewers(request, names, self.session)
        artifacts.save(target := self.out.claim("raw_findings"), self._reviewed)
        # The other shards are not missing from this one's own verdict.
        return [RawFindings(str(target), [{**self._reviewed, "shard": None}], [])]

    def _merge_and_vote(self, raw: list[RawFindings], request: "ReviewRequest | None") -> Verdict:
        options, out = self.options, self.out
        change, config = (request.change, request.config) if request else (None, Config())
        with progress("merging and voting"):
            findings = validate_findings(
                raw,
                strict=options.strict or options.ci_mode,
                change=change,
                root=change.root if change else None,
                secrets=request.secrets if request else (),
            )
            artifacts.save(out.claim("validated_findings"), findings)
            buckets = semantic_bucket(findings)
            artifacts.save(out.claim("buckets"), buckets)
            weights = weights_for(
                self._weights_file(change), out.path, change, distrust=options.ci_mode
            )
            threshold = config.threshold if options.threshold is None else options.threshold
            verdict = weighted_vote(buckets, threshold=threshold, weights=weights)
            chosen, configured = options.fail_on_severity, config.fail_on_severity
            set_gate(verdict, gate_level(chosen, configured, ci_mode=options.ci_mode))
            artifacts.save(out.claim("debate"), candidates_of(verdict))
        if shard := options.models.shard:
            note = f"This is only shard {shard.number} of {shard.total}. Gate on the merged shards."
            verdict["notes"] = [note]
        return verdict

    def _weights_file(self, change: "Change | None") -> Path | None:
        if self.options.weights or change is None:
            return self.options.weights
        from bug_hunter.learning.ledger import weights_of

        return weights_of(self.out.path, change)

    def _debate(self, verdict: Verdict, request: "ReviewRequest | None") -> Verdict:
        if self.session is None:
            return run_debate(verdict, request)
        artifacts.save(self.out.claim("voted"), verdict)
        verdict = run_debate(verdict, request, self.session)
        if self._reviewed:  # with its rulings, the file gives this verdict again without a model
            self._reviewed["debates"] = rulings_in(verdict)
            add_spent(self._reviewed, self.session.spent())
            artifacts.save(self.out.claim("raw_findings"), self._reviewed)
        return verdict

    def _consult_memory(self, verdict: Verdict, change: "Change", root: Path) -> Verdict:
        from bug_hunter.graph import load_graph
        from bug_hunter.memory.reranking import noting
        from bug_hunter.memory.reviews import remember_review
        from bug_hunter.stages.curvature_score import curvature_score
        from bug_hunter.stages.world_line import world_line

        with progress("ranking by the graph and the memory"):
            artifacts.save(self.out.claim("debated" if self.session else "voted"), verdict)
            graph = load_graph(root)
            verdict = curvature_score(
                verdict, graph, {f.path: f.touched for f in change.reviewable}
            )
            artifacts.save(self.out.claim("curved"), verdict)
            verdict = world_line(verdict, graph)
            try:
                remember_review(verdict, graph)
            except BugHunterError as error:  # the review stands, though it is not remembered
                verdict = noting(verdict, error)
        return verdict

    def _close_loop(self, verdict: Verdict, debated: Verdict, request: "ReviewRequest") -> Verdict:
        from bug_hunter.learning.loop import close_loop

        # To one shard, the findings of the others would seem to have gone away.
        remembered = request.is_in_project and not self.options.models.shard
        return close_loop(verdict, debated, request.change, self.out.path, remembered=remembered)
