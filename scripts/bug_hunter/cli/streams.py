"""What the process inherits: standard streams in any state, and signals to end it."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def standard_streams() -> Iterator[None]:
    """Open and UTF-8, like our files. A write that fails does so in the block, not at exit."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by whoever started us
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        yield
    finally:
        sys.stdout.flush()


def drop_unwritable() -> None:
    """Python would try again as it exits, complain, and replace the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def children_ending_with_us() -> Iterator[None]:
    """Agents and tests run in process groups of their own, which no signal to ours reaches."""
    taken = []
    with suppress(ValueError):  # only the main thread may, and an embedding program has its own
        for number in _ENDINGS:
            if signal.getsignal(number) == signal.SIG_DFL:  # `nohup` is respected
                signal.signal(number, _end)
                taken.append(number)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _end(number: int, _frame: FrameType | None) -> None:
    from bug_hunter.core.processes import stop_all

    stop_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
