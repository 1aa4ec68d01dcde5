"""Running a program that may hang, or leave children behind."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

MAX_OUTPUT_BYTES = 16 << 20

Command = Sequence[str] | str  # a string is a line for the shell

_running: set[subprocess.Popen[bytes]] = set()


class Finished(NamedTuple):
    status: int | None  # None: it ran out of time
    stdout: str
    stderr: str
    seconds: float


def run(
    command: Command,
    *,
    cwd: Path,
    timeout: float | None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
) -> Finished:
    """Raises OSError if the program cannot be started. Long output keeps its end."""
    began = time.monotonic()
    # Files, not pipes: a grandchild that keeps a pipe open would keep us waiting.
    with TemporaryFile() as source, TemporaryFile() as out, TemporaryFile() as err:
        source.write(stdin)
        source.seek(0)
        with started(command, cwd=cwd, env=env, stdin=source, stdout=out, stderr=err) as process:
            try:
                status = process.wait(timeout)
            except subprocess.TimeoutExpired:
                status = None
        return Finished(status, _end_of(out), _end_of(err), time.monotonic() - began)


@contextmanager
def started(
    command: Command,
    *,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    stdout: IO[bytes] | int = subprocess.DEVNULL,
    stderr: IO[bytes] | int = subprocess.STDOUT,
) -> Iterator[subprocess.Popen[bytes]]:
    """A process that ends with the block, along with all that it started."""
    if not isinstance(command, str) and os.name == "nt":  # npm installs `.cmd` files there
        command = [shutil.which(command[0]) or command[0], *command[1:]]
    process = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        cwd=cwd,
        env=env,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )
    _running.add(process)
    try:
        yield process
    finally:
        _running.discard(process)
        _kill_tree(process)
        process.wait()


def stop_all() -> None:
    """Ctrl-C reaches only the main thread; this ends what other threads are waiting for."""
    for process in list(_running):
        _kill_tree(process)


def _kill_tree(process: subprocess.Popen[bytes]) -> None:
    if os.name == "nt":
        command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        subprocess.run(command, capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):  # it has ended already
            os.killpg(process.pid, signal.SIGKILL)


def _end_of(stream: IO[bytes]) -> str:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES))
    return stream.read().decode(errors="replace")
