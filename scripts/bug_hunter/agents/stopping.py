"""Ending as on Ctrl-C when a job is cancelled or its terminal closes."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_REQUESTS_TO_END = ("SIGTERM", "SIGHUP")


@contextmanager
def interruptible() -> Iterator[None]:
    """Clients run in process groups of their own, and would go on spending after we are killed."""
    with ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():  # no other may set a handler
            for number in filter(None, (getattr(signal, n, None) for n in _REQUESTS_TO_END)):
                if signal.getsignal(number) == signal.SIG_DFL:  # `nohup` is meant
                    signal.signal(number, signal.default_int_handler)
                    restoring.callback(signal.signal, number, signal.SIG_DFL)
        yield
