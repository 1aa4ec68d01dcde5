"""The `Project` that all issues of a run share, and the `Job` of each issue."""

import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.agents import Backend, Budget, Usage, needs_approval, open_backend
from bug_hunter.change.encryption import decrypted_texts
from bug_hunter.core import git
from bug_hunter.core.approval import require_approval
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import make_self_ignoring
from bug_hunter.fix import commits, worktrees
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.harness import load_rules
from bug_hunter.fix.state import Case, Json
from bug_hunter.graph.model import file_of
from bug_hunter.redaction.environment import withheld
from bug_hunter.redaction.scrub import credentials_in, scrubbed
from bug_hunter.testing.checkout import ScratchCheckout, require_intact
from bug_hunter.testing.environment import SharedDependencies
from bug_hunter.testing.results import Results
from bug_hunter.testing.runners import configured_suite
from bug_hunter.testing.runners.protocol import Suite, SuiteError
from bug_hunter.testing.sandbox import Sandbox
from bug_hunter.testing.split import Split, Splitter
from bug_hunter.testing.suites import Suites

DEFAULT_AGENT_SECONDS = 1800.0
MOST_DIRECT_FILES = 10  # a change to a signature reaches several, but more is a rewrite


@dataclass(frozen=True)
class Options:
    """The user's flags. A batch saves them, so that its id is enough to resume it."""

    agent: str | None = None
    config: str | None = None
    source: str | None = None
    base: str | None = None
    reviewers: list[str] = field(default_factory=list)
    judge: str | None = None
    out_dir: str | None = None  # of the review whose findings are fixed
    trust_config: bool = False
    jobs: int = 1
    timeout: float | None = None
    max_tokens: int | None = None
    max_cost: float | None = None
    max_seconds: float | None = None


class Baseline(NamedTuple):
    """A suite's run on the base."""

    results: Results
    seconds: float
    suite: Suite
    only: Sequence[str] = ()  # the files that stand for a suite that gives no results
    why_only: str = ""


class Project:
    def __init__(self, config: FixConfig, options: Options) -> None:
        config.require_approval(trusted=options.trust_config)
        self.root, self.config, self.options = _require_checkout(config.root), config, options
        withheld.update(config.secret_names)
        named = config.settings.get("harness_rules")
        self.rules = load_rules(self.root, self.root / named if named else None)
        pass_env = config.settings.get("pass_env", ())
        self.shared = SharedDependencies(self.root, pass_env, config.secret_names)
        self._decrypted = decrypted_texts(self.root)  # the gates' tests run with those files
        self.reviewers: list[str] = options.reviewers or config.settings.get("reviewers", [])
        self.judge: str | None = options.judge or config.settings.get("judge")
        self.agent_seconds = options.timeout or config.settings.get(
            "agent_timeout", DEFAULT_AGENT_SECONDS
        )
        suites = [
            configured_suite(check.command, check.workspace, check.timeout, check.pass_env)
            for check in config.tests
        ]
        self.suites = Suites(self.root, self.shared.environment, suites, self.agent_seconds)
        self.baselines: dict[tuple[str, Suite], Baseline | SuiteError] = {}
        self.baseline_lock = threading.Lock()
        self.test_seconds: float | None = None  # a review's limit for one run of tests
        self.most_files: int | None = MOST_DIRECT_FILES  # that a fix changes without an approval
        self.sandbox: Sandbox | None = None  # only for a fix that a review makes
        self.stopping = threading.Event()

    @cached_property
    def worktree_home(self) -> Path:
        if named := self.config.settings.get("worktrees"):
            home = (self.root / Path(named).expanduser()).resolve()
            return _ignored_folder(self.root, home) if home.is_relative_to(self.root) else home
        return worktrees.default_home(self.root)

    def tests_near_change(self) -> Sequence[str]:
        """The files that may stand for a suite that is too slow, the nearest first."""
        return ()

    def backend(self, spec: str, budget: Budget) -> Backend:
        settings = self.config.review.models.get("backends", {})
        if use := needs_approval(spec, settings):
            source, trusted = self.config.review.source, self.options.trust_config
            require_approval(self.root, source, use, trusted=trusted)
        return open_backend(spec, settings, budget)

    def clean(self, value: Any) -> Any:
        """A copy of text or JSON data, with secrets and the text of encrypted files masked."""
        credentials = credentials_in(self.config.secret_names)
        return scrubbed(value, self._decrypted, credentials=credentials)


def _ignored_folder(root: Path, wanted: Path) -> Path:
    """For worktrees inside the checkout. If the folder has the user's files, use a subfolder."""
    is_used = git.ask(root, "ls-files", "--cached", "--others", "--exclude-standard", str(wanted))
    folder = wanted / "bug-hunter-worktrees" if is_used else wanted
    make_self_ignoring(folder)
    return folder


def _require_checkout(folder: Path) -> Path:
    if git.top_level(folder) != folder or git.commit_of(folder, "HEAD") is None:
        raise InputError(
            f"{folder} is not the top of a git repository with a commit",
            remedy="A fix is made on a branch: commit the project, or name another with --repo.",
        )
    return folder


class Job:
    """One issue, while its lock is held."""

    def __init__(self, project: Project, case: Case) -> None:
        self.project, self.case, self.root = project, case, project.root
        self.worktree = Path(case.worktree)
        self.trial = ScratchCheckout(
            self.root, project.shared, worktrees.scratch_folder(case), project.stopping
        )
        self._spent_before = before = Usage(**case.spent.get(case.batch, {}))
        options = project.options
        self.budget = Budget(
            None if options.max_tokens is None else max(0, options.max_tokens - before.tokens),
            _remaining(options.max_cost, before.dollars or 0.0),
            _remaining(options.max_seconds, before.seconds),
        )

    @property
    def config(self) -> FixConfig:
        """The project's config, as it applies to this issue."""
        test = self.case.evidence["extract"].get("failing_test")
        return self.project.config.for_failing_test(test) if test else self.project.config

    @property
    def suites(self) -> Suites:
        """The project's, and what the finding's proof needs: its build, or its script."""
        if not (proof := self.case.evidence["extract"].get("proof")):
            return self.project.suites
        return self.project.suites.for_proof(self.worktree, proof["tests"], proof.get("build", ""))

    @property
    def spent(self) -> Json:
        """The usage in this batch, including its earlier runs."""
        return asdict(self._spent_before + self.budget.spent)

    def charge(self, usage: Usage) -> None:
        """Count calls that were made under a budget of their own."""
        self._spent_before += replace(usage, seconds=0.0)
        if self.budget.tokens is not None:
            self.budget.tokens -= usage.tokens
        self.budget.dollars = _remaining(self.budget.dollars, usage.dollars or 0.0)

    @cached_property
    def splitter(self) -> Splitter:
        """By the base's files, so that no new file turns product data into test data."""
        files = commits.files_in(self.root, self.case.base)
        proof = self.case.evidence.get("extract", {}).get("proof") or {"tests": []}
        return Splitter(files, set(map(file_of, proof["tests"])).difference(files))

    def split(self, old: str, new: str) -> Split:
        return self.splitter.split(commits.edits_between(self.root, old, new))

    def capture(self, message: str) -> str:
        """Commit the worktree's files on top of the base, without moving any branch."""
        require_intact(self.worktree)
        tree = commits.tree_of(self.worktree, self.case.base)
        return commits.commit(self.root, tree, self.case.base, message)


def _remaining(cap: float | None, used: float) -> float | None:
    return None if cap is None else max(0.0, cap - used)
