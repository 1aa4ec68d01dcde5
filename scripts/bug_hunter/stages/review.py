"""What the stages of one review share: the user's options, the change, and the work so far.

The pipeline has one `Review` for all its stages. A script has its own, and finds the change again
from its flags and from what its input says about the change.
"""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from bug_hunter.core import git
from bug_hunter.core.contracts import Buckets, RunContext, Settings, Spent, Verdict
from bug_hunter.core.errors import BugHunterError, InputError
from bug_hunter.core.subject import Subject
from bug_hunter.reviewers.models.options import ModelOptions
from bug_hunter.stages import artifact_files

# Most scripts, and a review of findings alone, need none of these and should not wait for them.
if TYPE_CHECKING:
    from bug_hunter.change.diff import Diff
    from bug_hunter.change.model import Change
    from bug_hunter.core.config import Config
    from bug_hunter.core.output_folder import OutputFolder
    from bug_hunter.findings.reading import RawFindings
    from bug_hunter.graph import Graph
    from bug_hunter.graph.records import Records
    from bug_hunter.reviewers.models.caller import OpenTask
    from bug_hunter.reviewers.models.session import Session
    from bug_hunter.reviewers.request import ReviewRequest
    from bug_hunter.testing.sandbox import Sandbox

DEFAULT_TEST_SECONDS = 300.0  # the first run of Go or Cargo builds everything


class ReviewOptions(NamedTuple):
    subject: Subject = Subject()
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
    test_timeout: float = DEFAULT_TEST_SECONDS
    disposable_machine: bool = False
    models: ModelOptions = ModelOptions()

    @property
    def names_reviewers(self) -> bool:
        return bool(self.reviewers or self.models.prepared or self.models.shard)


class Review(ExitStack):
    """Leaving it ends the model session, if there was one."""

    def __init__(self, options: ReviewOptions, output: "OutputFolder | None" = None) -> None:
        super().__init__()
        self.options, self._output = options, output
        self.written = output.written if output else {}
        self.folder = output.path if output else None  # without one, learned weights do not apply
        self.own_files = output.own_files if output else set()  # no part of the change
        self.is_script = False
        self.results: dict[str, Any] = {}  # the latest artifact of each kind
        self._governed: tuple[Change, Config] | None = None
        self._parsed: Diff | None = None
        self._session: Session | None = None
        self._spent: Spent | None = None

    def save(self, name: str, kind: str, artifact: object) -> None:
        if self._output:
            artifact_files.save(kind, self._output.claim(name), artifact)

    @property
    def verdict(self) -> Verdict:
        return cast(Verdict, self.results["verdict"])

    @cached_property
    def given_findings(self) -> "list[RawFindings]":
        from bug_hunter.findings.reading import read_raw

        return [read_raw(path) for path in self.options.raw_findings]

    @property
    def runs_built_in_reviewers(self) -> bool:
        """Given findings stand in for them. A scanner's report does not."""
        from bug_hunter.findings.reading import stand_in_for_reviewers

        return not stand_in_for_reviewers(self.given_findings)

    # The change

    @property
    def has_change(self) -> bool:
        return self._governed is not None

    @property
    def change(self) -> "Change":
        """Unredacted. If there is none, this is the checkout with nothing changed."""
        return (self._governed or self._checkout)[0]

    @property
    def config(self) -> "Config":
        return (self._governed or self._checkout)[1]

    @cached_property
    def _checkout(self) -> "tuple[Change, Config]":
        from bug_hunter.change import subjects
        from bug_hunter.change.collect import change_from_diff

        root = git.checkout_at(self.options.subject.repo or Path.cwd())
        return subjects.with_config(change_from_diff(b"", "the checkout", root))

    def set_change(self, change: "Change") -> None:
        from bug_hunter.change import subjects

        self._governed = subjects.with_config(change)

    def collect_change(self) -> None:
        from bug_hunter.change.subjects import change_of

        subject, distrust = self.options.subject, self.options.ci_mode
        self.set_change(change_of(subject, distrust=distrust, leave_out=self.own_files))

    def find_change(self, given: "RunContext | Diff") -> None:
        """For a script: the change that its flags name, or else the one that its input is about."""
        if self.is_script and not self.has_change:
            from bug_hunter.change.subjects import find_change

            distrust = self.options.ci_mode or (isinstance(given, dict) and _is_from_ci(given))
            self._governed = find_change(self.options.subject, given, distrust=distrust)

    @cached_property
    def project(self) -> Path | None:
        """The repository whose memory takes part. A diff file may be read in any other folder."""
        root = self.change.root
        return root if root and (self.options.subject.repo or (root / ".git").exists()) else None

    @cached_property
    def graph(self) -> "Graph | None":
        from bug_hunter.graph import Graph

        return Graph(self.project.resolve(), self._records) if self.project else None

    @cached_property
    def _records(self) -> "Records":
        """Models and proofs ask for callers anywhere, and take far longer than the whole graph."""
        from bug_hunter.graph.build import load_records
        from bug_hunter.graph.on_demand import records_for_review
        from bug_hunter.reviewers.running import model_specs

        models = self.options.models
        uses_models = models.prove or models.prepared or model_specs(self.options.reviewers)
        root = (self.change.root or Path.cwd()).resolve()
        return load_records(root) if uses_models else records_for_review(root)

    def parsed(self, redacted: bytes) -> "Diff":
        """The structure of the redacted diff. It is the change's own if there was no secret."""
        from bug_hunter.change.diff import parse_diff

        if self.has_change and redacted == self.change.diff.data:
            return self.change.diff
        self._parsed = self._parsed or parse_diff(redacted)
        return self._parsed

    # The reviewers

    @cached_property
    def request(self) -> "ReviewRequest":
        from bug_hunter.change.model import secrets_in
        from bug_hunter.change.passes import Pass
        from bug_hunter.redaction import redact_diff
        from bug_hunter.reviewers.request import ReviewRequest

        diff = self.change.diff
        redacted = self.parsed(self.results.get("redacted") or redact_diff(diff.data))
        secrets = () if redacted is diff else secrets_in(diff, redacted)
        passes = self.results.get("passes") or [Pass(1, 0, redacted.preamble, redacted.files)]
        return ReviewRequest(
            self.change,
            self.config,
            passes,
            secrets,
            self.options.trust_config,
            is_in_project=bool(self.project),
            records=lambda: self._records,
        )

    @cached_property
    def reviewers(self) -> list[str]:
        from bug_hunter.reviewers.running import choose_reviewers

        by_default = self.runs_built_in_reviewers
        return choose_reviewers(self.options.reviewers, by_default=by_default, config=self.config)

    @cached_property
    def session(self) -> "Session | None":
        """None, with nothing imported, unless the review has to do with models or shards."""
        from bug_hunter.feedback.tracking import open_findings
        from bug_hunter.reviewers.running import model_specs

        options, specs = self.options.models, model_specs(self.reviewers)
        asks_models = bool(specs or options.prepared)
        runs_proofs = options.prove and self.sandbox  # a refusal must come before any spending
        earlier = open_findings(self.request, of_branch=asks_models)
        if asks_models or options.debates or options.shard or runs_proofs or earlier:
            from bug_hunter.reviewers.models.session import open_session

            self._session = self.enter_context(open_session(self.request, options, specs, earlier))
            if caller := self._session.caller:
                self.push(lambda error, *_: None if error else caller.finish())
        return self._session

    @cached_property
    def sandbox(self) -> "Sandbox":
        from bug_hunter.testing.sandbox import open_sandbox

        if not (self.has_change and self.project):
            raise InputError(
                "a proof runs tests, so it needs the project and its change",
                remedy="Name them with --repo, and --base or --diff-file.",
            )
        disposable = self.options.disposable_machine
        return self.enter_context(open_sandbox(self.project, disposable=disposable))

    @property
    def open_tasks(self) -> "list[OpenTask]":
        """What the calling agent must answer before the review can go on."""
        caller = self._session.caller if self._session else None
        return sorted(caller.open_tasks, key=lambda task: task["prompt"]) if caller else []

    @property
    def was_interrupted(self) -> bool:
        return self._session is not None and self._session.budget.cancelled

    def newly_spent(self) -> Spent | None:
        """What the models were asked since the last call, so that each stage adds its own share."""
        earlier, self._spent = self._spent, self._session.spent() if self._session else None
        if not (earlier and self._spent):
            return self._spent
        before, now = cast(dict[str, Any], earlier), cast(dict[str, Any], self._spent)
        return cast(Spent, {key: now[key] and now[key] - (before[key] or 0) for key in now})

    # The vote

    def settings(self, given: RunContext) -> Settings:
        """What the input carries. Without that, the config counts if a project is named."""
        from bug_hunter.core.config import Config

        if "settings" in given and (_is_from_ci(given) or not self.options.ci_mode):
            return given["settings"]
        if self.options.subject != Subject(self.options.subject.repo) or self.options.ci_mode:
            self.find_change(given)
        config = self.config if self.has_change or self.options.subject.repo else Config()
        return Settings(
            threshold=config.threshold,
            fail_on_severity=config.fail_on_severity,
            ci_mode=self.options.ci_mode,
        )

    def gate_level(self, given: RunContext, chosen: str | None) -> str:
        from bug_hunter.findings.gate import gate_level

        settings = self.settings(given)
        return gate_level(chosen, settings["fail_on_severity"], ci_mode=settings["ci_mode"])

    def vote(self, buckets: Buckets, threshold: float | None) -> Verdict:
        from bug_hunter.feedback.weights import vote

        settings = self.settings(buckets)
        if settings["ci_mode"]:  # weights that the change touches are taken from the base
            self.find_change(buckets)
        return vote(
            {**buckets, "settings": settings} if "settings" in buckets else buckets,
            self.folder,
            threshold=settings["threshold"] if threshold is None else threshold,
            gate=self.gate_level(buckets, self.options.fail_on_severity),
            weights=self.options.weights,
            change=self.change if self.has_change else None,
            project=self.project if self.has_change else self._project_of(buckets),
            distrust=settings["ci_mode"],
        )

    def _project_of(self, buckets: Buckets) -> Path | None:
        """A script need not read the change to know whose weights apply."""
        from bug_hunter.feedback.ownership import project_at
        from bug_hunter.feedback.review_paths import project_of

        if repo := self.options.subject.repo:
            return project_at(repo) or repo
        if self.is_script and self.folder and (root := project_of(self.folder)):
            from bug_hunter.memory.store import open_store

            with suppress(BugHunterError), open_store(root) as store:  # a vote needs no memory
                if store.latest("review", buckets.get("review_id", "")):
                    return root
        return project_at(Path.cwd()) if self.is_script and "settings" in buckets else None


def _is_from_ci(given: RunContext) -> bool:
    return "settings" in given and given["settings"]["ci_mode"]
