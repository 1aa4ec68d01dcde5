"""Have the reviewers read a change, side by side, and note who finished."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from bug_hunter.core.config import Config
from bug_hunter.core.contracts import Findings, ShardMark
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.terminal import progress
from bug_hunter.feedback.tracking import open_findings
from bug_hunter.redaction import redact_text
from bug_hunter.redaction.scrub import scrub
from bug_hunter.reviewers.models.options import ModelOptions
from bug_hunter.reviewers.request import ReviewRequest

if TYPE_CHECKING:
    from bug_hunter.reviewers.models.session import Session

REVIEWERS = {
    "ruff": "analyzers.ruff",
    "ast-grep": "analyzers.ast_grep",
    "secrets": "analyzers.secrets",
    "graph": "graph",
    "tests": "tests",
}
BUILT_IN = ("ruff", "ast-grep", "secrets", "graph")
MAX_CHANGED_LINES = 3_000_000  # reviewers keep about 600 bytes for each


def choose_reviewers(
    named: Sequence[str], *, by_default: bool = True, config: Config | None = None
) -> list[str]:
    """Naming a built-in reviewer picks among them; any other reviewer joins them."""
    tidy = [name.lower() if name.lower() in (*REVIEWERS, "builtin") else name for name in named]
    names = [each for name in tidy for each in (BUILT_IN if name == "builtin" else [name])]
    for spec in _model_specs(names):
        _require_known(spec, config.models.get("backends", {}) if config else {})
    joined = BUILT_IN if by_default and not set(names) & set(BUILT_IN) else ()
    return list(dict.fromkeys([*joined, *names]))


def _model_specs(names: Sequence[str]) -> list[str]:
    return [name for name in names if name not in REVIEWERS]


def _require_known(spec: str, configured: Collection[str]) -> None:
    from bug_hunter.agents.backends import ADAPTERS
    from bug_hunter.reviewers.models.panel import split_assignment

    backends = dict.fromkeys([*ADAPTERS, *configured])
    name = split_assignment(spec)[1].partition(":")[0].strip()
    if name not in backends and name.lower() not in backends:
        raise InputError(
            f"there is no reviewer named {name!r}",
            remedy=f"The reviewers are: builtin, {', '.join(REVIEWERS)}; "
            f"and the model back ends {', '.join(backends)}.",
        )


def session_for(
    request: ReviewRequest, names: Sequence[str], options: ModelOptions
) -> AbstractContextManager["Session | None"]:
    """None, and nothing imported, unless the run has to do with models or shards."""
    asks_models = bool(_model_specs(names) or options.prepared)
    earlier = open_findings(request, of_branch=asks_models)
    if not (asks_models or options.debates or options.shard or earlier):
        return nullcontext()
    from bug_hunter.reviewers.models.session import open_session

    return open_session(request, options, _model_specs(names), earlier)


def run_reviewers(
    request: ReviewRequest, names: Sequence[str], session: "Session | None" = None
) -> Findings:
    """`session` is what `session_for` gives for these names."""
    summary = request.change.summary()
    if summary["added"] + summary["removed"] > MAX_CHANGED_LINES:
        raise InputError(
            f"this change is over the limit of {MAX_CHANGED_LINES:,} changed lines",
            remedy="Review it in parts, or have git ignore its data files.",
        )
    # Imported here, because threads that import one package at once can see half of it.
    own = {name: _reviewer(name) for name in names if name in REVIEWERS}
    activity = redact_text(f"reviewing with {', '.join(names)}")  # a command may hold a key
    with progress(activity), ThreadPoolExecutor(len(own) or 1) as pool:
        running = pool.map(lambda name: _ask(name, own[name], request), own)
        # In this thread, because Ctrl-C reaches no other.
        of_models = list(_ask_models(_model_specs(names), session)) if session else []
        answers = list(running)
    result: Findings = {
        "change": summary,
        "reviewers": [r for answer in answers + of_models for r in answer.get("reviewers", [])],
        "findings": [finding for answer in answers for finding in answer["findings"]],
    }
    if session and (shard := session.options.shard):
        # Analyzers need the whole change, to tell moved code from new code.
        result["findings"] = [f for f in result["findings"] if session.is_ours(f["file"])]
        plan = f"{session.plan.identity}-{len(names)}"  # not a job that forgot --reviewer
        result["shard"] = ShardMark(number=shard.number, total=shard.total, plan=plan)
    if session:
        fresh = [finding for answer in of_models for finding in answer["findings"]]
        result["findings"] += session.standing.joined_with(fresh, session.is_ours)
    scrub([result["findings"], result["reviewers"]], request.secrets)
    return result


def _ask_models(specs: Sequence[str], session: "Session") -> Iterator[Findings]:
    from bug_hunter.reviewers.models.prepared import read_replies
    from bug_hunter.reviewers.models.review import review

    if session.options.prepared:
        yield read_replies(session.options.prepared, session)
    if specs:
        yield review(specs, session)


def _reviewer(name: str) -> ModuleType:
    return import_module(f"bug_hunter.reviewers.{REVIEWERS[name]}")


def _ask(name: str, reviewer: ModuleType, request: ReviewRequest) -> Findings:
    try:
        answer: Findings = reviewer.review(request)
    except (IncompleteError, OSError) as error:  # the others' findings are still worth having
        return {
            "findings": [],
            "reviewers": [{"name": name, "status": "failed", "detail": str(error)}],
        }
    return answer
