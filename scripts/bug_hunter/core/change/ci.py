"""What a CI system says that a change should be compared with."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.core.artifacts import parse_json
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text

_TARGET_BRANCH_VARIABLES = (
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",  # Azure Pipelines
    "CHANGE_TARGET",  # Jenkins
)


class CiBase(NamedTuple):
    revisions: list[str]  # the first one that the clone has is used
    label: str
    is_push: bool


def ci_base(root: Path) -> CiBase | None:
    workspace = os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR")
    if workspace and not root.is_relative_to(Path(workspace).resolve()):
        return None  # the job's event is about another repository
    event = github_event()
    branch = next(filter(None, map(os.environ.get, _TARGET_BRANCH_VARIABLES)), "")
    branch = branch.removeprefix("refs/heads/")
    targets = [
        branch and f"refs/remotes/origin/{branch}",
        _text_at(event, "pull_request", "base", "sha"),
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
