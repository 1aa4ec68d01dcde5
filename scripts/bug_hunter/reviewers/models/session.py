"""What the model calls of one run share: the snapshot, the back ends, the budget and the cache."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar, cast

from bug_hunter.agents import Backend, Budget, Task, needs_approval, open_backend
from bug_hunter.agents.guard import GuardedBackend
from bug_hunter.agents.replies import read_reply
from bug_hunter.core.approval import is_approved, require_approval
from bug_hunter.core.contracts import Spent
from bug_hunter.core.processes import interruptible
from bug_hunter.redaction.scrub import scrub
from bug_hunter.reviewers.models.cache import Cache
from bug_hunter.reviewers.models.caller import Caller
from bug_hunter.reviewers.models.code import Code, open_code
from bug_hunter.reviewers.models.open_findings import OpenFinding
from bug_hunter.reviewers.models.options import NO_DEBATE, ModelOptions
from bug_hunter.reviewers.models.panel import split_assignment
from bug_hunter.reviewers.models.plan import Plan
from bug_hunter.reviewers.models.prompts import PromptBuilder
from bug_hunter.reviewers.models.standing import EarlierFindings
from bug_hunter.reviewers.request import ReviewRequest

_SIGNAL_POLL_SECONDS = 0.2  # a signal that lands on another thread does not wake this one

Job = TypeVar("Job")
Result = TypeVar("Result")


class Session:
    def __init__(
        self,
        request: ReviewRequest,
        options: ModelOptions,
        reviewers: Sequence[str],
        code: Code,
        earlier: Sequence[OpenFinding],
    ) -> None:
        self.request, self.options, self.code = request, options, code
        self.settings = settings = request.config.models
        self.prompter = PromptBuilder(code, settings, request.secrets, options)
        self.standing = EarlierFindings(earlier, self.prompter)
        root, source = request.change.root, request.config.source
        approved = request.trust_config or bool(root and settings and is_approved(root, source))
        self.budget = Budget(*options.caps(settings, is_approved=approved))
        self.reused: list[object] = []  # a list, because threads add to it
        self._blind: dict[str, bool] = {}
        self._backends: dict[str, Backend] = {}
        self.caller = Caller(options.prepared, code.files) if options.prepared else None
        # What the calling agent spends is its own affair, and its replies take no time to read.
        agent = GuardedBackend(self.caller, Budget()) if self.caller else None
        self.debater = self._debater(reviewers, agent)
        prover = options.prover or (split_assignment(reviewers[0])[1] if reviewers else None)
        self.prover = self.backend(prover) if prover and options.prove else agent or self.debater

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.request.passes, self.prompter, self.standing)

    @cached_property
    def cache(self) -> Cache:
        cache = Cache(self.code.root, readable=self.options.use_cache)
        cache.prune()
        return cache

    def is_ours(self, path: str) -> bool:
        """Whether a file belongs to this shard. Files outside the change belong to the first."""
        shard = self.options.shard
        return shard is None or self._owners.get(path, 1) == shard.number

    @cached_property
    def _owners(self) -> dict[str, int]:
        return self.plan.owners(self.options.shard.total) if self.options.shard else {}

    def backend(self, spec: str, *, from_config: bool = False) -> Backend:
        backends = self.settings.get("backends", {})
        if from_config:
            self._require_approval(f"chooses the back end `{spec}`")
        # Even a model's name or its price is the user's to choose.
        if (name := spec.partition(":")[0].strip().lower()) in map(str.lower, backends):
            self._require_approval(needs_approval(spec, backends) or f"sets up the {name} back end")
        if spec not in self._backends:
            self._backends[spec] = open_backend(spec, backends, self.budget)
        return self._backends[spec]

    def _require_approval(self, use: str) -> None:
        change, trusted = self.request.change, self.request.trust_config
        if change.root:  # or else there is no config
            require_approval(change.root, self.request.config.source, use, trusted=trusted)

    def _debater(self, reviewers: Sequence[str], agent: Backend | None) -> Backend | None:
        """None unless the user chose a model, to debate or to review, or an agent has called."""
        typed, configured = self.options.debate, self.settings.get("debate")
        if not (typed or reviewers):
            return None if (configured or "").lower() == NO_DEBATE else agent
        spec = typed or configured or split_assignment(reviewers[0])[1]
        if spec.lower() == NO_DEBATE:
            return None
        return self.backend(spec, from_config=not typed and bool(configured))

    def ask(self, backend: Backend, task: Task, depends_on: object, *, reuse: bool = True) -> Any:
        """The reply's data, redacted. Raises AgentError."""
        key = (backend.identity, task.system, task.prompt, depends_on)
        kept, problems = read_reply(self.cache.get(key) if reuse else None, task)
        if not problems:
            self.reused.append(key)
            return kept
        reply = backend.ask(task)
        if self._blind.get(backend.identity) != reply.is_blind:
            self._blind[backend.identity] = reply.is_blind
            self.cache.put(("blind", backend.identity), reply.is_blind)
        data = [reply.data]
        scrub(data, self.request.secrets)
        self.cache.put(key, data[0])
        return data[0]

    def is_blind(self, backend: Backend) -> bool:
        """Whether it answered without tools, now or when its answers were cached."""
        known = self._blind.get(backend.identity)
        return bool(self.cache.get(("blind", backend.identity)) if known is None else known)

    def once(self, key: object, work: Callable[[], Result]) -> Result:
        """For slow work that each of an agent's runs of one review comes by. The result is JSON."""
        if self.caller is None:
            return work()
        if (kept := self.cache.get(key := (self.caller.identity, key))) is None:
            self.cache.put(key, kept := work())
        return cast(Result, kept)

    def in_parallel(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        """On Ctrl-C each unfinished call fails, so every job still gives its result."""
        with ThreadPoolExecutor(self.options.jobs) as pool:
            futures = [pool.submit(work, job) for job in jobs]
            try:
                while wait(futures, _SIGNAL_POLL_SECONDS).not_done:
                    pass
            except KeyboardInterrupt:
                self.budget.cancel()
        return [future.result() for future in futures]

    def spent(self) -> Spent | None:
        """None if no back end was chosen."""
        if not self._backends:
            return None
        usage = self.budget.spent
        return {
            "calls": self.budget.calls,
            "cached": len(self.reused),
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "cost": usage.dollars and round(usage.dollars, 6),
            "seconds": round(usage.seconds, 2),
        }


@contextmanager
def open_session(
    request: ReviewRequest,
    options: ModelOptions,
    reviewers: Sequence[str] = (),
    earlier: Sequence[OpenFinding] = (),
) -> Iterator[Session]:
    """`reviewers` are the back ends that the user named with --reviewer."""
    change = request.change
    # A diff file may be reviewed from an unrelated folder, which a model must not see.
    root = change.root if request.is_in_project else None
    with open_code(change, root) as code:
        session = Session(request, options, reviewers, code, earlier)
        # With the calls cancelled, the review goes on to a verdict on what has finished.
        is_slow = reviewers or options.debates or options.prove
        with interruptible(session.budget.cancel if is_slow else None):
            yield session
