"""The stages of a review, in order. Each one's artifact is written before the next one starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast

from bug_hunter.core import artifacts
from bug_hunter.core.config import Config
from bug_hunter.core.contracts import Severity, Verdict
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.files import write_bytes, write_text
from bug_hunter.core.findings.reading import RawFindings, read_raw
from bug_hunter.core.output_folder import OutputFolder
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import progress
from bug_hunter.fusion.trusted_weights import weights_for
from bug_hunter.stages.debate_picker import candidates_of
from bug_hunter.stages.render_report import render_report
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.validate_findings import validate_findings
from bug_hunter.stages.weighted_vote import weighted_vote

if TYPE_CHECKING:
    from bug_hunter.core.change import Change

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


@dataclass(frozen=True)
class Review:
    verdict: Verdict
    artifacts: dict[str, Path]


def review(options: ReviewOptions) -> Review:
    inputs = [options.subject.diff_file, options.weights, *options.raw_findings]
    out = OutputFolder(options.out_dir, filter(None, inputs))
    with out.occupied():
        return Review(_Run(options, out).all_stages(), out.written)


class _Run:
    def __init__(self, options: ReviewOptions, out: OutputFolder) -> None:
        self.options, self.out = options, out
        self.config = Config()
        self.secrets: set[str] = set()

    def all_stages(self) -> Verdict:
        options, out = self.options, self.out
        raw = [read_raw(path) for path in options.raw_findings]
        change = None
        if options.subject != Subject() or options.reviewers or not raw:
            change = self._prepare_change()
        if change and (options.reviewers or not raw):
            raw.append(self._run_reviewers(change))

        with progress("merging and voting"):
            findings = validate_findings(
                raw,
                strict=options.strict or options.ci_mode,
                change=change,
                root=change.root if change else None,
                secrets=self.secrets,
            )
            artifacts.save(out.claim("validated_findings"), findings)
            buckets = semantic_bucket(findings)
            artifacts.save(out.claim("buckets"), buckets)
            weights = weights_for(options.weights, out.path, change, distrust=options.ci_mode)
            verdict = weighted_vote(buckets, threshold=self._threshold, weights=weights)
            if self._gate_level != "none":
                verdict["fail_on_severity"] = cast(Severity, self._gate_level)
            artifacts.save(out.claim("debate"), candidates_of(verdict))

        if change and change.root and (options.subject.repo or (change.root / ".git").exists()):
            verdict = self._consult_memory(verdict, change, change.root)
        artifacts.save(out.claim("verdict"), verdict)
        write_text(out.claim("report"), render_report(verdict))
        return verdict

    def _prepare_change(self) -> "Change":
        from bug_hunter.core.change.skipping import configure
        from bug_hunter.core.diffs import parse_diff
        from bug_hunter.core.findings.scrubbing import secrets_in
        from bug_hunter.core.passes import save_passes
        from bug_hunter.stages.collect_diff import collect_diff
        from bug_hunter.stages.redact import redact
        from bug_hunter.stages.shuffle_diff import shuffle_diff

        options, out = self.options, self.out
        with progress("reading and redacting the change"):
            change = collect_diff(
                options.subject, distrust=options.ci_mode, leave_out=out.own_files
            )
            self.config = configure(change)
            redacted = redact(change.diff.data)
            write_bytes(out.claim("redacted_diff"), redacted)
            diff = change.diff
            if redacted != diff.data:
                diff = parse_diff(redacted)
                self.secrets = secrets_in(change.diff, diff)
            save_passes(out.claim("shuffled"), shuffle_diff(diff, passes=options.passes))
        return change

    def _run_reviewers(self, change: "Change") -> RawFindings:
        from bug_hunter.reviewers.request import ReviewRequest
        from bug_hunter.stages.run_reviewers import choose_reviewers, run_reviewers

        names = choose_reviewers(self.options.reviewers, by_default=not self.options.raw_findings)
        findings = run_reviewers(ReviewRequest(change, self.config), names)
        artifacts.save(target := self.out.claim("raw_findings"), findings)
        return RawFindings(str(target), [findings], [])

    def _consult_memory(self, verdict: Verdict, change: "Change", root: Path) -> Verdict:
        from bug_hunter.graph import load_graph
        from bug_hunter.memory.reranking import noting
        from bug_hunter.memory.reviews import remember_review
        from bug_hunter.stages.curvature_score import curvature_score
        from bug_hunter.stages.world_line import world_line

        with progress("ranking by the graph and the memory"):
            artifacts.save(self.out.claim("voted"), verdict)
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

    @property
    def _threshold(self) -> float:
        return self.config.threshold if self.options.threshold is None else self.options.threshold

    @property
    def _gate_level(self) -> str:
        level = self.options.fail_on_severity or self.config.fail_on_severity
        return "critical" if level == "none" and self.options.ci_mode else level
