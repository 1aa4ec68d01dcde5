"""The table of reviewers, and having them read a change side by side."""

from collections.abc import Collection, Iterator, Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from bug_hunter.core import worker
from bug_hunter.core.config import Config
from bug_hunter.core.contracts import Findings, ShardMark
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.terminal import progress
from bug_hunter.redaction import redact_text
from bug_hunter.redaction.scrub import scrub
from bug_hunter.reviewers.analyzers.time_limit import side_by_side
from bug_hunter.reviewers.request import ReviewRequest

if TYPE_CHECKING:
    from bug_hunter.reviewers.models.session import Session


class Reviewer(NamedTuple):
    module: str  # in this package, with `review(request) -> Findings`
    summary: str
    is_default: bool = True


REVIEWERS = {
    "ruff": Reviewer("analyzers.ruff", "known bug patterns in Python"),
    "ast-grep": Reviewer(
        "analyzers.ast_grep", "known bug patterns in all languages, and your rules"
    ),
    "secrets": Reviewer("analyzers.secrets", "keys and passwords that the change adds"),
    "graph": Reviewer("graph", "callers that the change breaks"),
    "tests": Reviewer("tests", "runs the project's tests; not in builtin", is_default=False),
    "linters": Reviewer("linters", "the config's `linters`, if it has any", is_default=False),
}
BUILT_IN = tuple(name for name, reviewer in REVIEWERS.items() if reviewer.is_default)
MAX_CHANGED_LINES = 3_000_000  # reviewers keep about 600 bytes for each


def choose_reviewers(
    named: Sequence[str], *, by_default: bool = True, config: Config | None = None
) -> list[str]:
    """Naming a built-in reviewer picks among them; any other reviewer joins them."""
    tidy = [name.lower() if name.lower() in (*REVIEWERS, "builtin") else name for name in named]
    names = [each for name in tidy for each in (BUILT_IN if name == "builtin" else [name])]
    for spec in model_specs(names):
        _require_known(spec, config.models.get("backends", {}) if config else {})
    joined = BUILT_IN if by_default and not set(names) & set(BUILT_IN) else ()
    linters = ["linters"] if joined and config and config.linters else []
    return list(dict.fromkeys([*joined, *linters, *names]))


def model_specs(names: Sequence[str]) -> list[str]:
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


def run_reviewers(
    request: ReviewRequest, names: Sequence[str], session: "Session | None" = None
) -> Findings:
    """`session` is needed if a name is a model back end."""
    summary = request.change.summary()
    if summary["added"] + summary["removed"] > MAX_CHANGED_LINES:
        raise InputError(
            f"this change is over the limit of {MAX_CHANGED_LINES:,} changed lines",
            remedy="Review it in parts, or have git ignore its data files.",
        )
    # Imported here, because threads that import one package at once can see half of it.
    own = {name: _reviewer(name) for name in names if name in REVIEWERS}
    activity = redact_text(f"reviewing with {', '.join(names)}")  # a command may hold a key
    if "graph" in own and summary["source"]:
        worker.fork_early()
    with progress(activity), side_by_side(lambda n: _ask(n, own[n], request), own) as running:
        # In this thread, because Ctrl-C reaches no other.
        of_models = list(_ask_models(model_specs(names), session)) if session else []
    answers = [future.result() for future in running]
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

    if session.caller:
        yield read_replies(session.caller, session)
    if specs:
        yield review(specs, session)


def rule_ids_of(name: str) -> list[str]:
    return list(getattr(_reviewer(name), "rule_ids", list)())


def _reviewer(name: str) -> ModuleType:
    return import_module(f"bug_hunter.reviewers.{REVIEWERS[name].module}")


def _ask(name: str, reviewer: ModuleType, request: ReviewRequest) -> Findings:
    try:
        answer: Findings = reviewer.review(request)
    except (IncompleteError, OSError) as error:  # the others' findings are still worth having
        return {
            "findings": [],
            "reviewers": [{"name": name, "status": "failed", "detail": str(error)}],
        }
    return answer
