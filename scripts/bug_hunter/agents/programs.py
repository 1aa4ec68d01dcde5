"""Starting a program that talks to a model."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

import orjson

from bug_hunter.agents.protocol import AgentError, Task
from bug_hunter.change.encryption import without_decryption
from bug_hunter.core import processes

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 3.0
_MAX_OUTPUT_BYTES = 256 << 20
# What bug-hunter's own integrations use, and the variables that lead back to the checkout.
_OURS = re.compile(
    r"(?:GITHUB|GH|GITLAB|GL|CI|ACTIONS|JIRA|ATLASSIAN|GOOGLE|BUG_HUNTER|GIT|SSH)_|(?:OLD)?PWD$"
)
_SECRET = re.compile(
    r"TOKEN(?![A-Z])|SECRET|PASSW|CREDENTIAL|PRIVATE|COOKIE|WEBHOOK"
    r"|KEY(?:_|$)|(?:^|_)(?:PASS|PWD|PAT|DSN|AUTH|JWT)(?:_|$)"
)
_NO_LOGIN = re.compile(r"\b401\b|unauthorized|not logged in|/login", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/@\s]*:[^/@\s]+@")

withheld: set[str] = set()  # variables that a config names as credentials


class Output(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def complaint(self) -> str:
        said = self.stderr.strip() or self.stdout.strip() or "it printed nothing"
        return f"exited with {self.status}: {said}"


def environment(keep: Sequence[str]) -> dict[str, str]:
    """Ours without its credentials. `keep` has names, or prefixes that end in `_`."""
    prefixes = tuple(name for name in keep if name.endswith("_"))
    env = {
        name: value
        for name, value in os.environ.items()
        if name in keep or name.startswith(prefixes) or not is_private(name, value)
    }
    # A relative entry would find programs among the reviewed files.
    return env | {"PATH": os.pathsep.join(str(Path(p).absolute()) for p in os.get_exec_path())}


def is_private(name: str, value: str) -> bool:
    if name in withheld:
        return True
    name = name.upper()
    if name.endswith("_PROXY"):  # with or without a password, it is the way to the model
        return False
    return bool(_OURS.match(name) or _SECRET.search(name) or _PASSWORD_IN_URL.search(value))


def python_command(module: str, *arguments: str) -> list[str]:
    """Calls `main(*arguments)` of our module, and imports nothing from the folder it runs in."""
    search = [entry for entry in sys.path if Path(entry).is_absolute()]
    code = f"import sys; sys.path[:] = {search!a}; from {module} import main; main(*sys.argv[1:])"
    return [sys.executable, "-I", "-c", code, *arguments]


def require(program: str, remedy: str) -> None:
    if not shutil.which(program):
        raise AgentError("failed", f"cannot find the program `{program}`. {remedy}")


def login_remedy(reason: str, command: str, variable: str) -> str:
    return f" (run `{command}`, or set {variable})" if _NO_LOGIN.search(reason) else ""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="bug-hunter-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def events(lines: str | bytes) -> list[dict[str, Any]]:
    """The JSON lines among a client's output, which may also hold a wrapper's chatter."""
    found = []
    for line in (lines.encode() if isinstance(lines, str) else lines).splitlines():
        if line.startswith(b"{"):
            with suppress(orjson.JSONDecodeError):
                found.append(orjson.loads(line))
    return found


def run(
    name: str,
    command: Sequence[str],
    task: Task,
    *,
    env: Mapping[str, str],
    stdin: bytes,
    watch: Callable[[bytes], None] = lambda lines: None,
) -> Output:
    """`watch` sees whole lines of output while the program runs, and may raise to end it."""
    cwd = task.files.folder
    if task.access == "write":
        env = {**env, **without_decryption(cwd)}
    with scratch_folder() as scratch:
        (scratch / "in").write_bytes(stdin)
        outputs = scratch / "out", scratch / "err"
        try:
            with _started(command, cwd, env, scratch) as child, outputs[0].open("rb") as tail:
                status = _follow(name, child, task, tail, outputs, watch)
        except OSError as error:
            raise AgentError("failed", f"cannot start {name}: {error.strerror}") from error
        return Output(status, *(path.read_bytes().decode(errors="replace") for path in outputs))


@contextmanager
def _started(
    command: Sequence[str], cwd: Path, env: Mapping[str, str], scratch: Path
) -> Iterator["subprocess.Popen[bytes]"]:
    with (
        (scratch / "in").open("rb") as source,
        (scratch / "out").open("wb") as out,
        (scratch / "err").open("wb") as err,
        processes.started(command, cwd=cwd, env=env, stdin=source, stdout=out, stderr=err) as child,
        _ending_with_us(child.pid, scratch),
    ):
        try:
            yield child
        finally:
            # Killed outright, a client leaves its commands running and its sandbox's files behind.
            if os.name != "nt":
                child.terminate()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_GRACE_SECONDS)


@contextmanager
def _ending_with_us(group: int, cwd: Path) -> Iterator[None]:
    """After a `kill -9` of ours it would go on spending, and editing beside its successor."""
    if os.name == "nt":
        yield
        return
    reading, writing = os.pipe()  # only our death ends the watcher's input
    watcher = f"read -r _; kill -s TERM -- -{group} && sleep 1 && kill -s KILL -- -{group}"
    try:
        with processes.started(watcher, cwd=cwd, stdin=reading):
            yield
    finally:
        os.close(reading)
        os.close(writing)


def _follow(
    name: str,
    child: "subprocess.Popen[bytes]",
    task: Task,
    tail: IO[bytes],
    outputs: Sequence[Path],
    watch: Callable[[bytes], None],
) -> int:
    deadline, unread = time.monotonic() + task.timeout, b""
    while True:
        with suppress(subprocess.TimeoutExpired):
            child.wait(_POLL_SECONDS)
        if sum(path.stat().st_size for path in outputs) > _MAX_OUTPUT_BYTES:
            raise AgentError("unusable", f"{name} printed over {_MAX_OUTPUT_BYTES >> 20} MiB")
        if child.returncode is not None:
            return child.returncode
        lines, _, unread = (unread + tail.read()).rpartition(b"\n")
        watch(lines)
        keep_waiting(name, task, deadline)


def keep_waiting(name: str, task: Task, deadline: float) -> None:
    if task.meter.cancelled.is_set():
        raise AgentError("failed", "interrupted")
    if time.monotonic() >= deadline:
        raise AgentError("timeout", f"{name} gave no answer in {round(task.timeout, 1):g} s")
