"""Calling a function in another process, which ends when the call takes too much CPU time.

Nothing else stops a regular expression, or survives a crash in a parser's C code. A process starts
on first use and serves later calls. This module imports little, since each process loads it.
"""

import atexit
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from bug_hunter.core.errors import IncompleteError

_Result = TypeVar("_Result")
# With -I, and our own search path appended, no file of the project can replace a standard module.
_PROGRAM = f"import sys; sys.path += sys.argv[1:]; from {__name__} import serve; serve()"
_idle: list["subprocess.Popen[bytes]"] = []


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
        complaint = process.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]
        if process.returncode >= 0 and sys.platform != "win32":
            raise IncompleteError(f"a worker process cannot run: {complaint}") from None
        if sys.platform != "win32" and process.returncode != -signal.SIGPROF:
            raise GaveUpError(f"its parser ended with signal {-process.returncode}") from None
        raise GaveUpError(f"it took over {seconds:.0f} s of CPU time") from None
    except BaseException:
        process.kill()
        process.communicate()
        raise
    _idle.append(process)
    return cast(_Result, result)


def _take() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:  # killed while it waited
            process.communicate()
        return process
    return _start()


def _start() -> "subprocess.Popen[bytes]":
    from pathlib import Path

    import orjson

    search_path = [str(Path(__file__).parents[2]), str(Path(orjson.__file__).parents[1])]
    return subprocess.Popen(
        [sys.executable, "-I", "-c", _PROGRAM, *search_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd="/",
        start_new_session=True,  # or Ctrl-C would look like a crash
    )


@atexit.register
def stop_idle() -> None:
    with suppress(IndexError):
        while process := _idle.pop():
            process.kill()
            process.communicate()


def serve() -> None:
    """Answer each request on standard input, until that closes."""
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments, seconds = pickle.load(sys.stdin.buffer)
        _end_after(seconds)
        answer = pickle.dumps(function(*arguments))
        _end_after(0)
        sys.stdout.buffer.write(answer)
        sys.stdout.buffer.flush()


def _end_after(seconds: float) -> None:
    """End this process, even within C code. 0 calls that off."""
    if sys.platform == "win32":  # it has no timer of CPU time
        import faulthandler

        faulthandler.cancel_dump_traceback_later()
        if seconds:
            faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)
