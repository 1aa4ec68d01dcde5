"""Have the reviewers read a change, side by side, and note who finished."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from bug_hunter.core.contracts import Findings
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.findings.scrubbing import scrub
from bug_hunter.core.terminal import progress
from bug_hunter.reviewers.request import ReviewRequest

REVIEWERS = {
    "ruff": "analyzers.ruff",
    "ast-grep": "analyzers.ast_grep",
    "secrets": "analyzers.secrets",
    "graph": "graph",
}
BUILT_IN = ("ruff", "ast-grep", "secrets", "graph")


def choose_reviewers(named: Sequence[str], *, by_default: bool = True) -> list[str]:
    """Naming a built-in reviewer picks among them; any other reviewer joins them."""
    names = [each for name in named for each in (BUILT_IN if name == "builtin" else [name])]
    if unknown := [name for name in names if name not in REVIEWERS]:
        raise InputError(
            f"there is no reviewer named {unknown[0]!r}",
            remedy=f"The reviewers are: builtin, {', '.join(REVIEWERS)}.",
        )
    joined = BUILT_IN if by_default and not set(names) & set(BUILT_IN) else ()
    return list(dict.fromkeys([*joined, *names]))


def run_reviewers(request: ReviewRequest, names: Sequence[str]) -> Findings:
    with progress(f"reviewing with {', '.join(names)}"), ThreadPoolExecutor(len(names)) as pool:
        answers = list(pool.map(lambda name: _ask(name, request), names))
    result: Findings = {
        "change": request.change.summary(),
        "reviewers": [record for answer in answers for record in answer.get("reviewers", [])],
        "findings": [finding for answer in answers for finding in answer["findings"]],
    }
    scrub([result["findings"], result["reviewers"]])
    return result


def _ask(name: str, request: ReviewRequest) -> Findings:
    try:
        answer: Findings = import_module(f"bug_hunter.reviewers.{REVIEWERS[name]}").review(request)
    except (IncompleteError, OSError) as error:  # the others' findings are still worth having
        return {
            "findings": [],
            "reviewers": [{"name": name, "status": "failed", "detail": str(error)}],
        }
    return answer
