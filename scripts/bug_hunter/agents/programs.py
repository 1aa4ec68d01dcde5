"""Starting a program that talks to a model."""

import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bug_hunter.agents.options import Options
from bug_hunter.agents.protocol import AgentError, Task
from bug_hunter.change.encryption import without_decryption
from bug_hunter.core import processes

if TYPE_CHECKING:
    from bug_hunter.testing.sandbox.platforms import Confinement

_MAX_OUTPUT_BYTES = 256 << 20
_NO_LOGIN = re.compile(r"\b401\b|unauthorized|not logged in|/login", re.IGNORECASE)


def require(program: str, remedy: str) -> None:
    if not shutil.which(program):
        raise AgentError("failed", f"cannot find the program `{program}`. {remedy}")


def login_remedy(reason: str, command: str, variable: str) -> str:
    return f" (run `{command}`, or set {variable})" if _NO_LOGIN.search(reason) else ""


@contextmanager
def confinement(task: Task) -> Iterator["Confinement | None"]:
    """The files and variables for the commands of a write task that has a sandbox."""
    if task.sandbox is None or task.access == "read":
        yield None
        return
    from bug_hunter.testing.environment import project_environment

    copy = task.files.root
    env = project_environment(task.sandbox.root, copy)
    with task.sandbox.confinement(copy, env, [copy]) as inside:
        yield inside


def uses_own_sandbox(task: Task, options: Options, missing: str = "") -> bool:
    """Raises AgentError if the task must be confined and the client cannot do it."""
    if task.sandbox is None:
        return options.sandbox
    obstacle = missing if options.sandbox else "is turned off by `sandbox: false`"
    if obstacle and not task.sandbox.disposable:
        raise AgentError(
            "failed",
            f"{options.name} would run the change's code, and its sandbox {obstacle}. If this "
            "machine is thrown away afterwards and holds no secrets, pass --disposable-machine.",
        )
    return task.sandbox.confines and not obstacle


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
