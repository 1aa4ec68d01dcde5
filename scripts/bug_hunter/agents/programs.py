"""Starting a program that talks to a model."""

import os
import re
from collections.abc import Mapping, Sequence

from bug_hunter.agents.protocol import AgentError, Task, Usage
from bug_hunter.core import processes

# What bug-hunter's own integrations use, and the variables that lead back to the checkout.
_OURS = re.compile(
    r"(?:GITHUB|GH|GITLAB|GL|CI|ACTIONS|JIRA|ATLASSIAN|GOOGLE|BUG_HUNTER|GIT|SSH)_|(?:OLD)?PWD$"
)
_SECRET = re.compile(
    r"TOKEN|SECRET|PASSW|CREDENTIAL|PRIVATE|COOKIE|WEBHOOK|(?:^|_)(?:\w*KEY|PASS|PWD|PAT|DSN|AUTH)(?:_|$)"
)
_PASSWORD_IN_URL = re.compile(r"://[^/@\s]*:[^/@\s]+@")


def environment(keep: Sequence[str]) -> dict[str, str]:
    """Ours without its credentials. `keep` has names, or prefixes that end in `_`."""
    prefixes = tuple(name for name in keep if name.endswith("_"))
    return {
        name: value
        for name, value in os.environ.items()
        if name in keep or name.startswith(prefixes) or not _is_private(name.upper(), value)
    }


def _is_private(name: str, value: str) -> bool:
    if name.endswith("_PROXY"):  # with or without a password, it is the way to the model
        return False
    return bool(_OURS.match(name) or _SECRET.search(name) or _PASSWORD_IN_URL.search(value))


def run(
    name: str,
    command: processes.Command,
    task: Task,
    *,
    env: Mapping[str, str],
    stdin: bytes,
    estimate: Usage,
) -> processes.Finished:
    """A program that is stopped reports nothing, so it is charged the `estimate`."""
    try:
        done = processes.run(
            command, cwd=task.files.folder, timeout=task.timeout, env=env, stdin=stdin
        )
    except OSError as error:
        raise AgentError("failed", f"cannot start {name}: {error.strerror}") from error
    if done.status is None:
        raise AgentError("timeout", f"{name} gave no answer in {task.timeout:.0f} s", estimate)
    return done
