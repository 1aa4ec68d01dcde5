"""Keeps a fork's code out of CI jobs that can write to the repository."""

import os
from pathlib import Path
from typing import Any

from bug_hunter.core import json_text
from bug_hunter.core.errors import InputError

# These get the repository's secrets and a token that writes, whoever caused them.
_PRIVILEGED_EVENTS = ("pull_request_target", "workflow_run", "issue_comment")


def refuse_privileged_fork() -> None:
    event = os.environ.get("GITHUB_EVENT_NAME", "")
    if event in _PRIVILEGED_EVENTS and not _is_own_code(event):
        raise InputError(
            f"this {event} job can write to the repository, and the change may come from a fork, "
            "so its code is not run",
            remedy="Run proofs in a `pull_request` job, where a fork gets a read-only token.",
        )
    source = os.environ.get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID")
    if source and source != os.environ.get("CI_PROJECT_ID"):
        raise InputError(
            "this job has the parent project's tokens, and the merge request comes from a fork, "
            "so its code is not run",
            remedy="Run proofs in the fork's own pipeline.",
        )


def _is_own_code(event: str) -> bool:
    """In doubt it is not. A comment's event does not say where its pull request comes from."""
    try:
        payload: Any = json_text.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        if event == "issue_comment":
            return "pull_request" not in payload["issue"]
        if event == "pull_request_target":
            source = payload["pull_request"]["head"]["repo"]
        elif payload["workflow_run"]["event"] in _PRIVILEGED_EVENTS:
            return False  # such a run names this repository, whatever it checked out
        else:
            source = payload["workflow_run"]["head_repository"]
        return bool(source["full_name"] == payload["repository"]["full_name"])
    except (OSError, KeyError, TypeError, json_text.JsonError):
        return False
