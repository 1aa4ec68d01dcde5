"""Running programs, and making sure that they end: on time, on a signal, and when we do."""

import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Timer
from types import FrameType
from typing import IO, Any, NamedTuple

from bug_hunter.core import json_text

MAX_OUTPUT_BYTES = 16 << 20
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 3.0
_TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_WIND_DOWN_SECONDS = 4.0  # a CI runner or Docker waits about 10 before it kills

Command = Sequence[str] | str  # a string is a line for the shell
Process = subprocess.Popen[bytes]

_running: set[Process] = set()


class Finished(NamedTuple):
    status: int | None  # None: it ran out of time
    stdout: str
    stderr: str
    seconds: float


class TooMuchOutputError(Exception):
    """The program printed more than `max_output` bytes, and was ended."""


def run(
    command: Command,
    *,
    cwd: Path,
    timeout: float | None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    max_output: int | None = None,
    max_memory: int | None = None,
    supervised: bool = False,
    watch: Callable[[bytes], None] | None = None,
) -> Finished:
    """Run a program to its end. Raises OSError if it cannot be started.

    With `max_output`, the output is whole or an error; without, long output keeps its end.
    `max_memory` holds on Linux only. `watch` is called ten times a second with the new complete
    lines of standard output, and may raise to end the program. For `supervised`, see `started`.
    """
    began = time.monotonic()
    with ExitStack() as stack:
        # Files, not pipes: a grandchild that keeps a pipe open would keep us waiting.
        source, err = stack.enter_context(TemporaryFile()), stack.enter_context(TemporaryFile())
        out, report = stack.enter_context(_output_file(watch))
        source.write(stdin)
        source.seek(0)

        def check_size() -> None:
            if max_output and sum(os.fstat(f.fileno()).st_size for f in (out, err)) > max_output:
                raise TooMuchOutputError(f"printed over {max_output >> 20} MiB")

        with started(
            command, cwd=cwd, env=env, stdin=source, stdout=out, stderr=err, supervised=supervised
        ) as process:
            if max_memory:
                _limit_memory(process, max_memory)
            status = _wait(process, timeout, check_size, report)
        check_size()
        kept = max_output or MAX_OUTPUT_BYTES
        return Finished(status, tail(out, kept), tail(err, kept), time.monotonic() - began)


@contextmanager
def _output_file(
    watch: Callable[[bytes], None] | None,
) -> Iterator[tuple[IO[bytes], Callable[[], None]]]:
    """A file for a program to write, and a function that passes its new lines to `watch`."""
    if watch is None:
        with TemporaryFile() as unnamed:
            yield unnamed, lambda: None
        return
    unread = b""

    def report() -> None:
        nonlocal unread
        lines, _, unread = (unread + reader.read()).rpartition(b"\n")
        watch(lines)

    # It needs a name, so that it can be read without moving the program's position in it.
    with (
        scratch_folder() as folder,
        (folder / "out").open("w+b") as named,
        (folder / "out").open("rb") as reader,
    ):
        yield named, report


def _wait(process: Process, timeout: float | None, *checks: Callable[[], None]) -> int | None:
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while (left := deadline - time.monotonic()) > 0:
        if (status := _status_within(process, min(left, _POLL_SECONDS))) is not None:
            return status
        for check in checks:
            check()
    return None


def _status_within(process: Process, seconds: float) -> int | None:
    """`wait` sleeps between looks, and notices the end up to 50 ms late. Linux can wake us."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError), os.fdopen(os.pidfd_open(process.pid)) as handle:
            ending = select.poll()
            ending.register(handle, select.POLLIN)
            ending.poll(seconds * 1000)
            return process.poll()
    with suppress(subprocess.TimeoutExpired):
        return process.wait(seconds)
    return None


def _limit_memory(process: Process, size: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError):  # it has ended, or its limit is lower already
            resource.prlimit(process.pid, resource.RLIMIT_DATA, (size, size))


@contextmanager
def started(
    command: Command,
    *,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    stdout: IO[bytes] | int = subprocess.DEVNULL,
    stderr: IO[bytes] | int = subprocess.STDOUT,
    supervised: bool = False,
) -> Iterator[Process]:
    """A process that ends with the block, along with all that it started.

    A `supervised` one gets time to clean up first, and also ends if we are killed with `kill -9`.
    That takes one more process.
    """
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
        with ExitStack() as stack:
            if supervised:
                stack.enter_context(_orphan_watcher(process))
                stack.callback(_ask_to_end, process)
            yield process
    finally:
        _running.discard(process)
        _kill_tree(process)
        process.wait()


@contextmanager
def _orphan_watcher(process: Process) -> Iterator[None]:
    """A shell that ends the process when its own input closes, which only our death causes."""
    if os.name == "nt":
        watcher = f"more >NUL & taskkill /F /T /PID {process.pid}"
    else:
        group = f"-- -{process.pid}"
        watcher = f"read -r _; kill -s TERM {group} && sleep 1 && kill -s KILL {group}"
    with open_pipe() as never_written, started(watcher, cwd=Path("/"), stdin=never_written):
        yield


def _ask_to_end(process: Process) -> None:
    """Killed outright, an agent leaves its commands running and its sandbox's files behind."""
    if os.name != "nt":
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)


def stop_all() -> None:
    """Ctrl-C reaches only the main thread; this ends what other threads are waiting for."""
    for process in list(_running):
        _kill_tree(process)


def _kill_tree(process: Process) -> None:
    if os.name == "nt":
        command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        subprocess.run(command, capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):  # it has ended already
            os.killpg(process.pid, signal.SIGKILL)


def tail(stream: IO[bytes], size: int) -> str:
    """The text of a file's last `size` bytes."""
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - size))
    return stream.read().decode(errors="replace")


def json_lines(lines: str | bytes) -> list[dict[str, Any]]:
    """The JSON objects among the lines that a program printed. Other lines are skipped."""
    found = []
    for line in (lines.encode() if isinstance(lines, str) else lines).splitlines():
        if line.startswith(b"{"):
            with suppress(json_text.JsonError):
                found.append(json_text.loads(line))
    return found


@contextmanager
def open_pipe() -> Iterator[int]:
    """Standard input for a program: it stays empty, and open until the block ends."""
    reading, writing = os.pipe()
    try:
        yield reading
    finally:
        os.close(reading)
        os.close(writing)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="bug-hunter-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def python_command(module: str, *arguments: str) -> list[str]:
    """Calls `main(*arguments)` of our module, and imports nothing from the folder it runs in."""
    search = [entry for entry in sys.path if Path(entry).is_absolute()]
    code = f"import sys; sys.path[:] = {search!a}; from {module} import main; main(*sys.argv[1:])"
    return [sys.executable, "-I", "-c", code, *arguments]


def children_ending_with_us() -> AbstractContextManager[None]:
    """Kill our children before a signal ends us. They have process groups that it cannot reach."""

    def end(number: int, _frame: FrameType | None) -> None:
        stop_all()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # A program that embeds us keeps its own handlers.
    return _handling([n for n in _TERMINATING if signal.getsignal(n) == signal.SIG_DFL], end)


@contextmanager
def interruptible(wind_down: Callable[[], None] | None = None) -> Iterator[None]:
    """The first request to end calls `wind_down`; without one, it raises KeyboardInterrupt.

    Shells and runners repeat their signal, so only another Ctrl-C cuts the winding down short.
    """
    received: list[int] = []
    kill_later = Timer(_WIND_DOWN_SECONDS, stop_all)  # such as a test suite that still runs

    def handle(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1 and wind_down:
            kill_later.start()
            wind_down()
        elif len(received) == 1 or number == signal.SIGINT:
            raise KeyboardInterrupt

    try:
        with _handling([signal.SIGINT, *_TERMINATING], handle):
            yield
    finally:
        kill_later.cancel()


@contextmanager
def _handling(
    numbers: list[int], handler: Callable[[int, FrameType | None], None]
) -> Iterator[None]:
    with ExitStack() as restoring:
        with suppress(ValueError):  # only the main thread may set a handler
            for number in numbers:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):  # respects `nohup`
                    restoring.callback(signal.signal, number, signal.signal(number, handler))
        yield
