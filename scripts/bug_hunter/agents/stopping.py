"""Ending in good order on Ctrl-C, when a job is cancelled, or when its terminal closes."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

from bug_hunter.core import processes

_REQUESTS_TO_END = ("SIGINT", "SIGTERM", "SIGHUP")
_GRACE_SECONDS = 4.0  # a CI runner or Docker waits about 10 before it kills


@contextmanager
def interruptible(wind_down: Callable[[], None] | None = None) -> Iterator[None]:
    """The first request to end calls `wind_down`; without one, it raises KeyboardInterrupt.

    Shells and runners repeat their signal, so only another Ctrl-C cuts the winding down short.
    """
    asked: list[int] = []
    stragglers = threading.Timer(_GRACE_SECONDS, processes.stop_all)  # such as a test suite

    def handle(number: int, _frame: FrameType | None) -> None:
        asked.append(number)
        if len(asked) == 1 and wind_down:
            stragglers.start()
            wind_down()
        elif len(asked) == 1 or number == signal.SIGINT:
            raise KeyboardInterrupt

    with ExitStack() as restoring:
        restoring.callback(stragglers.cancel)
        if threading.current_thread() is threading.main_thread():  # no other may set a handler
            for number in filter(None, (getattr(signal, n, None) for n in _REQUESTS_TO_END)):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):  # `nohup` is meant
                    restoring.callback(signal.signal, number, signal.signal(number, handle))
        yield
