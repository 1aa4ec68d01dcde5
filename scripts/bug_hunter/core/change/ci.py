"""What a CI system says that its job is about, and what that should be compared with."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.core.artifacts import parse_json
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text

_TARGET_BRANCH_VARIABLES = (
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",  # Azure Pipelines
    "CHANGE_TARGET",  # Jenkins
)
_HEAD_VARIABLES = (
    "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA",
    "CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_SHA",
    "CI_COMMIT_SHA",
    "BITBUCKET_COMMIT",
    "SYSTEM_PULLREQUEST_SOURCECOMMITID",
)
# GitHub runs these on the default branch, though they are about another commit.
_RELAYED_EVENTS = ("workflow_run", "check_suite", "check_run")


class CiBase(NamedTuple):
    revisions: list[str]  # the first one that the clone has is used
    label: str
    is_push: bool


class CiRequest(NamedTuple):
    label: str
    heads: list[str]  # the checkout must hold one of them; empty if the job does not say
    default_head: str = ""  # what is checked out unless the job asks for more


def ci_request(root: Path) -> CiRequest | None:
    """The pull request, or other commit, that the job was started for."""
    if not _is_in_workspace(root):
        return None
    event, sha = github_event(), os.environ.get("GITHUB_SHA", "")
    pull = _pull_request(event)
    if _text_at(pull, "merged_at") or pull.get("merged"):  # a squash leaves its head behind
        return None
    relayed = (_text_at(event, name, "head_sha") for name in (*_RELAYED_EVENTS, "merge_group"))
    if head := next(filter(None, relayed), "") or _text_at(pull, "head", "sha"):
        is_merge = sha and os.environ.get("GITHUB_EVENT_NAME") == "pull_request"
        return CiRequest(f"commit {head[:8]}", [head, sha] if is_merge else [head])
    if isinstance(issue := event.get("issue"), dict) and "pull_request" in issue:
        return CiRequest("a pull request", [], sha)
    if not _target_branch():
        return None
    heads = list(filter(None, map(os.environ.get, _HEAD_VARIABLES)))
    # A merge train may have squashed the source branch's commits into its own.
    is_train = os.environ.get("CI_MERGE_REQUEST_EVENT_TYPE") in ("merge_train", "merged_result")
    return CiRequest("a pull request", heads if is_train else heads[:1])


def ci_base(root: Path) -> CiBase | None:
    if not _is_in_workspace(root):
        return None
    event = github_event()
    pull = _pull_request(event)
    branch = _target_branch() or _text_at(pull, "base", "ref")
    targets = [
        branch and f"refs/remotes/origin/{branch}",
        _text_at(pull, "base", "sha"),
        _text_at(event, "merge_group", "base_sha"),
        os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        branch and f"refs/heads/{branch}",
    ]
    if revisions := list(filter(None, targets)):
        return CiBase(revisions, f"the pull request's target {branch}".strip(), is_push=False)
    before = _text_at(event, "before") or os.environ.get("CI_COMMIT_BEFORE_SHA", "")
    if before.strip("0"):  # all zeros: the push created the branch
        return CiBase([before], "the head before this push", is_push=True)
    return None


def first_pushed(root: Path) -> str:
    """The oldest commit of the push that GitHub started this job for."""
    commits = github_event().get("commits") if _is_in_workspace(root) else None
    return _text_at(commits[0], "id") if isinstance(commits, list) and commits else ""


def _is_in_workspace(root: Path) -> bool:
    """Elsewhere, the job's event is about another repository."""
    workspace = os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR")
    return not workspace or root.is_relative_to(Path(workspace).resolve())


def _target_branch() -> str:
    branch = next(filter(None, map(os.environ.get, _TARGET_BRANCH_VARIABLES)), "")
    return branch.removeprefix("refs/heads/")


def _pull_request(event: dict[str, Any]) -> dict[str, Any]:
    relayed = (event[name] for name in _RELAYED_EVENTS if isinstance(event.get(name), dict))
    pulls = [event.get("pull_request"), *(p for r in relayed for p in r.get("pull_requests") or [])]
    return next((pull for pull in pulls if isinstance(pull, dict)), {})


def github_event() -> dict[str, Any]:
    path = os.environ.get("GITHUB_EVENT_PATH")
    event = parse_json(read_text(Path(path)), path) if path else {}
    if not isinstance(event, dict):
        raise InputError(f"{path} is not a GitHub event", remedy="Unset GITHUB_EVENT_PATH.")
    return event


def _text_at(value: object, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
