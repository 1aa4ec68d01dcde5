"""The stages of a review, in order. Each one's artifact is written before the next one starts."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bug_hunter.core import artifacts, git
from bug_hunter.core.config import Config
from bug_hunter.core.contracts import Buckets, Findings, Verdict
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.files import write_bytes, write_text
from bug_hunter.core.output_folder import MANIFEST, OutputFolder
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import progress
from bug_hunter.feedback.weights import weights_for
from bug_hunter.findings.gate import gate_level, set_gate
from bug_hunter.findings.reading import RawFindings, read_raw, stand_in_for_reviewers
from bug_hunter.findings.shards import add_spent
from bug_hunter.reviewers.debate.rulings import rulings_in
from bug_hunter.reviewers.models.options import ModelOptions
from bug_hunter.stages.debate_picker import candidates_of
from bug_hunter.stages.render_report import render_report
from bug_hunter.stages.run_debate import run_debate
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.validate_findings import validate_findings
from bug_hunter.stages.weighted_vote import weighted_vote

if TYPE_CHECKING:
    from bug_hunter.change import Change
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
        raw = [read_raw(path) for path in options.raw_findings]
        # Given findings stand in for the reviewers, unless some are asked for.
        by_default = not stand_in_for_reviewers(raw)
        is_asked = bool(options.reviewers or options.models.prepared or options.models.shard)
        is_named = is_asked or options.models.debates or options.subject != Subject()
        # Outside a repository, a scanner's report is all there is to review.
        if is_named or not raw or (by_default and git.top_level(Path.cwd())):
            request = run.collect_redact_and_shuffle()
            raw += run.run_reviewers(request, by_default=by_default, is_asked=is_asked)
        findings = run.validate(raw)
        buckets = run.merge(findings)
        voted = run.vote(buckets)
        debated = run.debate(voted)
        reranked = run.rerank(debated)
        verdict = run.learn(reranked)
        run.report(verdict)
        run.share()
        return Review(verdict, run.out.written, run.was_interrupted)


def prepare(options: ReviewOptions) -> Preparation:
    """The stages up to the personas' prompts. `ModelOptions.prepared` goes on from there."""
    from bug_hunter.feedback.tracking import open_findings
    from bug_hunter.reviewers.models.prepared import write_prompts
    from bug_hunter.reviewers.models.session import open_session

    with _started(options, prepares=True) as run:
        request, manifest = run.collect_redact_and_shuffle(), run.out.path / MANIFEST
        earlier = open_findings(request, of_branch=True)
        with open_session(request, options.models, earlier=earlier) as session:
            tasks = write_prompts(manifest, session)
        return Preparation(tasks, {**run.out.written, "manifest": manifest}, session.code.root)


def request_for(change: "Change", options: ReviewOptions) -> tuple["ReviewRequest", bytes]:
    """What reviewers are given, and the redacted diff."""
    from bug_hunter.change.diff import parse_diff
    from bug_hunter.change.skipping import configure
    from bug_hunter.redaction.scrub import secrets_in
    from bug_hunter.reviewers.request import ReviewRequest
    from bug_hunter.stages.redact import redact
    from bug_hunter.stages.shuffle_diff import shuffle_diff

    config, diff, secrets = configure(change), change.diff, set[str]()
    if (redacted := redact(diff.data)) != diff.data:
        diff = parse_diff(redacted)
        secrets = secrets_in(change.diff, diff)
    is_in_project = bool(change.root and (options.subject.repo or (change.root / ".git").exists()))
    orders = shuffle_diff(diff, passes=options.passes)
    request = ReviewRequest(change, config, orders, secrets, options.trust_config, is_in_project)
    return request, redacted


@contextmanager
def _started(options: ReviewOptions, *, prepares: bool = False) -> Iterator["_Run"]:
    inputs = [options.subject.diff_file, options.weights, *options.raw_findings]
    out = OutputFolder(options.out_dir, filter(None, inputs), prepares=prepares)
    with out.occupied(), ExitStack() as cleanup:
        yield _Run(options, out, cleanup)


class _Run:
    """Gives each stage what it needs, and saves what it returns."""

    def __init__(self, options: ReviewOptions, out: OutputFolder, cleanup: ExitStack) -> None:
        self._options, self.out, self._cleanup = options, out, cleanup
        self._request: ReviewRequest | None = None  # None for findings alone
        self._change: Change | None = None
        self._project: Path | None = None  # the repository whose memory takes part
        self._session: Session | None = None  # None without models and shards
        self._reviewed: Findings | None = None

    @property
    def was_interrupted(self) -> bool:
        return self._session is not None and self._session.budget.cancelled

    def collect_redact_and_shuffle(self) -> "ReviewRequest":
        from bug_hunter.change.passes import save_passes
        from bug_hunter.stages.collect_diff import collect_diff

        options, out = self._options, self.out
        with progress("reading and redacting the change"):
            change = collect_diff(
                options.subject, distrust=options.ci_mode, leave_out=out.own_files
            )
            request, redacted = request_for(change, options)
            write_bytes(out.claim("redacted_diff"), redacted)
            save_passes(out.claim("shuffled"), list(request.passes))
        self._request, self._change = request, change
        self._project = change.root if request.is_in_project else None
        return request

    def run_reviewers(
        self, request: "ReviewRequest", *, by_default: bool, is_asked: bool
    ) -> list[RawFindings]:
        from bug_hunter.stages.run_reviewers import choose_reviewers, run_reviewers, session_for

        options = self._options
        names = choose_reviewers(options.reviewers, by_default=by_default, config=request.config)
        self._session = self._cleanup.enter_context(session_for(request, names, options.models))
        if not (by_default or is_asked or (self._session and self._session.standing.findings)):
            return []
        self._reviewed = run_reviewers(request, names, self._session)
        artifacts.save(target := self.out.claim("raw_findings"), self._reviewed)
        # The other shards are not missing from this one's own verdict.
        return [RawFindings(str(target), [{**self._reviewed, "shard": None}], [])]

    def validate(self, raw: list[RawFindings]) -> Findings:
        with progress("checking the findings"):
            findings = validate_findings(
                raw,
                strict=self._options.strict or self._options.ci_mode,
                change=self._change,
                root=self._change.root if self._change else None,
                secrets=self._request.secrets if self._request else (),
            )
        artifacts.save(self.out.claim("validated_findings"), findings)
        return findings

    def merge(self, findings: Findings) -> Buckets:
        with progress("merging the findings"):
            buckets = semantic_bucket(findings)
        artifacts.save(self.out.claim("buckets"), buckets)
        return buckets

    def vote(self, buckets: Buckets) -> Verdict:
        options = self._options
        config = self._request.config if self._request else Config()
        weights = weights_for(
            options.weights, self.out.path, self._change, distrust=options.ci_mode
        )
        threshold = config.threshold if options.threshold is None else options.threshold
        verdict = weighted_vote(buckets, threshold=threshold, weights=weights)
        chosen, configured = options.fail_on_severity, config.fail_on_severity
        set_gate(verdict, gate_level(chosen, configured, ci_mode=options.ci_mode))
        if shard := options.models.shard:
            note = f"This is only shard {shard.number} of {shard.total}. Gate on the merged shards."
            verdict["notes"] = [note]
            if self._session and (change := verdict.get("change")):  # the rest is not its to read
                ours = list(filter(self._session.is_ours, change.get("source", [])))
                verdict["change"] = {**change, "source": ours}
        if self._project and not options.weights:
            from bug_hunter.feedback.pooled_weights import with_pooled_precision

            verdict = with_pooled_precision(verdict, buckets, self._project, self.out.path)
        artifacts.save(self.out.claim("debate"), candidates_of(verdict))
        return verdict

    def debate(self, verdict: Verdict) -> Verdict:
        if self._session is None:
            return run_debate(verdict, self._request)
        artifacts.save(self.out.claim("voted"), verdict)
        verdict = run_debate(verdict, self._request, self._session)
        if self._reviewed:  # with its rulings, the file gives this verdict again without a model
            self._reviewed["debates"] = rulings_in(verdict)
            add_spent(self._reviewed, self._session.spent())
            artifacts.save(self.out.claim("raw_findings"), self._reviewed)
        return verdict

    def rerank(self, verdict: Verdict) -> Verdict:
        if not (self._change and self._project):
            return verdict
        from bug_hunter.findings.reranking import noting
        from bug_hunter.graph import load_graph
        from bug_hunter.memory.reviews import remember_review
        from bug_hunter.stages.curvature_score import curvature_score
        from bug_hunter.stages.world_line import world_line

        with progress("ranking by the graph and the memory"):
            artifacts.save(self.out.claim("debated" if self._session else "voted"), verdict)
            graph = load_graph(self._project)
            touched = {file.path: file.touched for file in self._change.reviewable}
            verdict = curvature_score(verdict, graph, touched)
            artifacts.save(self.out.claim("curved"), verdict)
            verdict = world_line(verdict, graph)
            try:
                remember_review(verdict, graph)
            except BugHunterError as error:  # the review stands, though it is not remembered
                verdict = noting(verdict, error)
        return verdict

    def learn(self, verdict: Verdict) -> Verdict:
        if self._change is None:
            return verdict
        from bug_hunter.feedback.loop import close_loop

        # To one shard, the findings of the others would seem to have gone away.
        remembered = self._project is not None and not self._options.models.shard
        return close_loop(verdict, self._change, self.out.path, remembered=remembered)

    def report(self, verdict: Verdict) -> None:
        artifacts.save(self.out.claim("verdict"), verdict)
        write_text(self.out.claim("report"), render_report(verdict))

    def share(self) -> None:
        """Does nothing unless the user has agreed to a hub."""
        if self._project:
            from bug_hunter.memory.sharing.pool import sync_later

            sync_later(self._project)
