"""Starting a program that talks to a model."""

import re
import shutil
import time
from collections.abc import Callable, Mapping, Sequence

from bug_hunter.agents.protocol import AgentError, Task
from bug_hunter.change.encryption import without_decryption
from bug_hunter.core import processes

_MAX_OUTPUT_BYTES = 256 << 20
_NO_LOGIN = re.compile(r"\b401\b|unauthorized|not logged in|/login", re.IGNORECASE)


def require(program: str, remedy: str) -> None:
    if not shutil.which(program):
        raise AgentError("failed", f"cannot find the program `{program}`. {remedy}")


def login_remedy(reason: str, command: str, variable: str) -> str:
    return f" (run `{command}`, or set {variable})" if _NO_LOGIN.search(reason) else ""


def run(
    name: str,
    command: Sequence[str],
    task: Task,
    *,
    env: Mapping[str, str],
    stdin: bytes,
    watch: Callable[[bytes], None] = lambda lines: None,
) -> processes.Finished:
    """Run a program on the task's files. `watch` sees its output, and may raise to end it."""
    cwd = task.files.folder
    if task.access == "write":
        env = {**env, **without_decryption(cwd)}
    deadline = time.monotonic() + task.timeout

    def follow(lines: bytes) -> None:
        watch(lines)
        task.require_time_left(name, deadline)

    try:
        return processes.run(
            command,
            cwd=cwd,
            timeout=None,
            env=env,
            stdin=stdin,
            max_output=_MAX_OUTPUT_BYTES,
            supervised=True,  # or after a `kill -9` of ours it would go on spending and editing
            watch=follow,
        )
    except OSError as error:
        raise AgentError("failed", f"cannot start {name}: {error.strerror}") from error
    except processes.TooMuchOutputError as error:
        raise AgentError("unusable", f"{name} {error}") from error


def exit_message(done: processes.Finished) -> str:
    printed = done.stderr.strip() or done.stdout.strip() or "it printed nothing"
    return f"exited with {done.status}: {printed}"
