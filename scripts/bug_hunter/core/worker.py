"""Calling a function in another process, which ends when the call takes too much CPU time.

Nothing else stops a regular expression, or survives a crash in a parser's C code. A process starts
on first use and serves later calls. This module imports little, since each process loads it.
"""

import atexit
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TypeVar, cast

from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.terminal import PROGRESS_THREAD

_Result = TypeVar("_Result")
# With -I, and our own search path appended, no file of the project can replace a standard module.
_PROGRAM = f"import sys; sys.path += sys.argv[1:]; from {__name__} import serve; serve()"
_idle: list["subprocess.Popen[bytes] | _Fork"] = []


class GaveUpError(Exception):
    """The call ran out of time, or crashed its process. Later calls are not affected."""


def call(function: Callable[..., _Result], *arguments: object, seconds: float) -> _Result:
    """The function, its arguments and its result are pickled. It must catch its own exceptions."""
    request = pickle.dumps((function, arguments, seconds))
    process = _take()
    assert process.stdin and process.stdout
    try:
        process.stdin.write(request)
        process.stdin.flush()
        result = pickle.load(process.stdout)
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        last_line = process.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]
        if process.returncode >= 0 and sys.platform != "win32":
            raise IncompleteError(f"a worker process cannot run: {last_line}") from None
        if sys.platform != "win32" and process.returncode != -signal.SIGPROF:
            raise GaveUpError(f"its parser ended with signal {-process.returncode}") from None
        raise GaveUpError(f"it took over {seconds:.0f} s of CPU time") from None
    except BaseException:
        process.kill()
        process.communicate()
        raise
    _idle.append(process)
    return cast(_Result, result)


def _take() -> "subprocess.Popen[bytes] | _Fork":
    with suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:  # killed while it waited
            process.communicate()
        return process
    return _forked() or _start()


def _start() -> "subprocess.Popen[bytes]":
    from pathlib import Path

    import msgspec

    search_path = [str(Path(__file__).parents[2]), str(Path(msgspec.__file__).parents[1])]
    return subprocess.Popen(
        [sys.executable, "-I", "-c", _PROGRAM, *search_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd="/",
        start_new_session=True,  # or Ctrl-C would look like a crash
    )


def fork_early() -> None:
    """Call this before starting threads that may need a worker, since they rule out forking."""
    if not _idle and (process := _forked()):
        _idle.append(process)


def _forked() -> "_Fork | None":
    """A copy of this process, which is far cheaper than a new Python. None if that is unsafe.

    A copy could inherit a lock that another thread holds, and wait for it for ever. The thread that
    shows progress holds none that a worker uses. The libraries of macOS are never safe to fork.
    """
    others = (each for each in threading.enumerate() if each is not threading.current_thread())
    if sys.platform == "linux" and all(each.name == PROGRESS_THREAD for each in others):
        with suppress(OSError), warnings.catch_warnings(action="ignore"):  # Python warns of threads
            return _Fork()
    return None


class _Fork:
    """A forked worker, with the part of `Popen`'s interface that this module uses."""

    def __init__(self) -> None:
        # Some builds of Python close a range one by one, and the system's limit can be a billion.
        highest = max(int(name) for name in os.listdir("/proc/self/fd"))  # noqa: PTH208
        requests, answers, errors = os.pipe(), os.pipe(), os.pipe()
        child_ends = requests[0], answers[1], errors[1]
        self.pid = os.fork()
        if not self.pid:
            _serve_in_fork(child_ends, max(highest, *requests, *answers, *errors))
        for descriptor in child_ends:
            os.close(descriptor)
        self.stdin, self.stdout = os.fdopen(requests[1], "wb"), os.fdopen(answers[0], "rb")
        self._stderr = os.fdopen(errors[0], "rb")
        self.returncode = 0

    def poll(self) -> object | None:
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)

    def communicate(self) -> tuple[bytes, bytes]:
        with suppress(BrokenPipeError):
            self.stdin.close()
        with self.stdout, self._stderr:
            output = self.stdout.read(), self._stderr.read()
        self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return output


def _serve_in_fork(standard_streams: tuple[int, int, int], last_open: int) -> NoReturn:
    """Let go of the parent's files, locks and signal handlers, and never return into its code."""
    try:
        gc.freeze()  # collecting the parent's objects would run their finalizers twice
        gc.enable()
        os.setsid()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        for target, descriptor in enumerate(standard_streams):
            os.dup2(descriptor, target)
        os.closerange(3, last_open + 1)
        serve()
    except Exception as error:  # noqa: BLE001
        os.write(2, f"{type(error).__name__}: {error}".encode(errors="replace"))
    finally:
        os._exit(1)


@atexit.register
def stop_idle() -> None:
    with suppress(IndexError):
        while process := _idle.pop():
            process.kill()
            process.communicate()


def serve() -> None:
    """Answer each request on standard input, until that closes."""
    requests, answers = os.fdopen(0, "rb", closefd=False), os.fdopen(1, "wb", closefd=False)
    while requests.peek(1):
        function, arguments, seconds = pickle.load(requests)
        _end_after(seconds)
        answer = pickle.dumps(function(*arguments))
        _end_after(0)
        answers.write(answer)
        answers.flush()


def _end_after(seconds: float) -> None:
    """End this process, even within C code. 0 cancels the timer."""
    if sys.platform == "win32":  # it has no timer of CPU time
        import faulthandler

        faulthandler.cancel_dump_traceback_later()
        if seconds:
            faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)
